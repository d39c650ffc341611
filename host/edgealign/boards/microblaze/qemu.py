"""Runs the classic MicroBlaze firmware in QEMU, whose machine has a board's UART and timer at other addresses."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgealign.boards import Endpoint, elf, terminal, tools
from edgealign.boards.description import Region
from edgealign.errors import BoardError, InputError

_TITLE = "classic MicroBlaze firmware in QEMU, without the accelerator; a tick is an instruction, not a cycle"
_MEMORY_BASE = 0x9000_0000

_OPTIONS = (
    *("-machine", "petalogix-s3adsp1800", "-nodefaults", "-nic", "none", "-display", "none"),
    *("-chardev", "stdio,id=line,signal=off", "-serial", "chardev:line"),
    *("-icount", "shift=4"),  # 16 ns an instruction, so the machine's 62 MHz timer counts instructions within 1%.
)

# QEMU watches no pipe, so a shell stops it once the standard input closes.
_UNTIL_INPUT_CLOSES = ("sh", "-c", '"$@" <&1 & exec >&-; read -r _; kill -KILL $!', "sh")


def memory_map(memory_bytes: int) -> dict[str, Region]:
    return {
        "memory": Region(_MEMORY_BASE, memory_bytes),
        "uart": Region(0x8400_0000, 0x1_0000),
        "timer": Region(0x83C0_0000, 0x1_0000),
    }


@contextmanager
def run(image: elf.Program) -> Iterator[Endpoint]:
    if image.address != _MEMORY_BASE:
        raise InputError(
            f"{image.path} is for classic MicroBlaze at the board's addresses, which no twin has. "
            "`--cpu classic` in place of `--firmware` builds it for QEMU."
        )
    command: list[str | Path] = [*_UNTIL_INPUT_CLOSES, tools.require("qemu-system-microblazeel"), *_OPTIONS, "-kernel"]
    with tempfile.TemporaryFile() as errors:
        try:
            with terminal.behind([*command, image.path.absolute()], errors) as port:
                yield Endpoint(port, _TITLE)
        except BoardError as error:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            raise BoardError(f"{error} QEMU said: {said}") if said else error from None
