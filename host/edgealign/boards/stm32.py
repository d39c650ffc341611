"""The STM32F746G-DISCO: its firmware, its twin in Renode, and its programming through OpenOCD."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign.boards import Twin, description, firmware, held_reference, renode, terminal, tools
from edgealign.errors import BoardError, InputError
from edgealign.models import AnyModel
from edgealign.resources import ASSETS

if TYPE_CHECKING:
    from edgealign.reference import Reference

FLASH_BYTES = 1024 * 1024
RAM_BYTES = 320 * 1024

_UART_CLOCK_HZ = 108_000_000
_SLOWEST_BAUD = 9600  # The send queue must empty long before the watchdog bites.
_FASTEST_BAUD = _UART_CLOCK_HZ // 16
_BAUD_TOLERANCE = 0.02


def build(model: AnyModel, baud: int | None = None, reference: "Reference | None" = None) -> Path:
    """The ELF image. Its folder is a whole PlatformIO project."""
    baud = description.load("stm32").baud if baud is None else baud
    check_baud(baud)
    firmware.check_fit(model, "stm32")
    files = firmware.files_under(ASSETS / "firmware_stm32")
    files["settings.ini"] = f"[settings]\nbaud = {baud}\n".encode()
    core = held_reference.core_sources(model, reference, "stm32")
    for library, sources in (("ea_core", core), ("ea_model", model.sources)):
        files |= {f"lib/{library}/{name}": text.encode() for name, text in sources.items()}
    try:
        return firmware.build_project(files, "arm-none-eabi-gcc")
    except firmware.TooLargeError as error:
        if reference is not None:
            raise held_reference.overflow(model, reference, "the STM32", error) from None
        raise InputError(f"{model.name}: the model does not fit the STM32 ({error}). Use a smaller one.") from None


def check_baud(baud: int) -> None:
    if not _SLOWEST_BAUD <= baud <= _FASTEST_BAUD:
        raise InputError(f"the STM32 cannot run at {baud:,} baud. Choose {_SLOWEST_BAUD:,} to {_FASTEST_BAUD:,}.")
    nearest = _UART_CLOCK_HZ / ((_UART_CLOCK_HZ + baud // 2) // baud)
    if abs(nearest / baud - 1) > _BAUD_TOLERANCE:
        raise InputError(f"the STM32 cannot make {baud:,} baud within 2%. The nearest rate is {nearest:,.0f}.")


@dataclass(frozen=True)
class Emulation(Twin):
    monitor: renode.Monitor

    def instructions(self) -> int:
        return self.monitor.number("line Instructions")


@contextmanager
def twin(image: Path) -> Iterator[Emulation]:
    """Runs `image`, and yields once it has started up and waits for the host."""
    with powered_off_twin(image) as emulation:
        emulation.monitor.ask("start")
        emulation.instructions()
        yield emulation


@contextmanager
def powered_off_twin(image: Path) -> Iterator[Emulation]:
    """The twin with `image` in its flash. The monitor's `start` runs it."""
    board = firmware.files_under(ASSETS / "boards" / "stm32")
    content = image.read_bytes()
    if content[:6] != b"\x7fELF\x01\x01" or content[18:20] != b"\x28\x00":
        raise InputError(f"{image} is not an ELF image for the STM32. `edgealign build stm32` makes one.")
    with ExitStack() as stack:
        with terminal.opened(stack) as (board_side, port):
            files = {"twin.repl": board["twin.repl"], firmware.IMAGE: content}
            monitor = stack.enter_context(renode.start(files, [board_side]))
        monitor.load_peripherals({name: source for name, source in board.items() if name.endswith(".cs")})
        monitor.tell("mach create")
        monitor.tell("machine LoadPlatformDescription @twin.repl")
        monitor.tell(f"sysbus LoadELF @{firmware.IMAGE}")
        monitor.tell('emulation SetGlobalQuantum "0.01"')  # One processor has nothing to keep in step with.
        monitor.tell("emulation SetGlobalAdvanceImmediately true")  # line.cs does the waiting.
        monitor.tell(f"line Attach {board_side}")
        yield Emulation(port, "the firmware image in Renode", monitor)


def flash(image: Path, serial_number: str | None) -> None:
    """Programs the board whose ST-LINK has this serial number, with the script that lies beside `image`."""
    environment = {**os.environ, **({"STLINK_SERIAL": serial_number} if serial_number else {})}
    done = tools.run([tools.require("openocd"), "-f", "flash.cfg"], image.parent, environment)
    if done.returncode:
        raise BoardError(f"OpenOCD did not program the board (see docs/boards.md). It said:\n{done.stdout.strip()}")
