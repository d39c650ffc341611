"""Pseudo-terminals, which stand for a twin's serial port."""

import os
import signal
import subprocess
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def opened(held: ExitStack) -> Iterator[tuple[int, str]]:
    """Yields the board's side, for a child process to inherit within the block, and the path of the host's side.

    The host's side stays open as long as `held`, so that hosts can come and go.
    """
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
    """Yields the terminal's path. The program's standard output is its other side, in both directions.

    The program must exit when its standard input closes, which happens however this process ends.
    """
    with ExitStack() as held:
        with opened(held) as (board_side, port):
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=board_side,
                stderr=errors,
                pass_fds=descriptors,
                start_new_session=True,
            )
        held.enter_context(process)
        held.callback(os.killpg, process.pid, signal.SIGKILL)
        yield port
