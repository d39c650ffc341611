"""Pseudo-terminals, which stand for a twin's serial port."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import PIPE
from typing import IO

from edgealign.boards import tools


def is_pseudo(path: str) -> bool:
    """Whether a port is a pseudo-terminal, by the names that Linux, macOS and the BSDs give them."""
    return bool(re.fullmatch(r"/dev/(pts/\d+|tty[p-w][0-9a-f]+)", os.path.realpath(path)))


@contextmanager
def opened(held: ExitStack) -> Iterator[tuple[int, str]]:
    """Opens a pseudo-terminal, and yields the board's side, for a child to inherit, and the path of the host's.

    The host's side stays open as long as `held`, so that hosts can come and go.
    """
    import tty  # Only POSIX has it, and only a twin needs it.

    board_side, host_side = os.openpty()
    held.callback(os.close, host_side)
    try:
        tty.setraw(host_side)
        yield board_side, os.ttyname(host_side)
    finally:
        os.close(board_side)


@contextmanager
def behind(
    command: Sequence[str | Path], errors: IO[bytes] | None = None, descriptors: Sequence[int] = ()
) -> Iterator[str]:
    """Runs a program with a pseudo-terminal for its standard output, in both directions, and yields the port.

    The program must exit when its standard input closes, which happens however this process ends.
    """
    with ExitStack() as held:
        with opened(held) as (board_side, port):
            program = tools.session(command, stdin=PIPE, stdout=board_side, stderr=errors, pass_fds=descriptors)
            held.enter_context(program)
        yield port
