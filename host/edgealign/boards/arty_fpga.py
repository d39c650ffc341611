"""The Arty A7's FPGA: the Vivado project of its system, and its programming through openFPGALoader."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign.boards import arty, description, firmware, tools, vivado
from edgealign.errors import BoardError, InputError
from edgealign.models import AnyModel
from edgealign.resources import ASSETS

if TYPE_CHECKING:
    from edgealign.reference import Reference

_BRIDGE_CLOCK_HZ = 12_000_000
_SLOWEST_BAUD = 9600
_FASTEST_BAUD = _BRIDGE_CLOCK_HZ // 2  # Up to here, the UART can match each of the bridge's rates within 2%.

_CHIP_ID = 0x0363_1093
_CHIP_ID_MASK = 0x0FFF_FFFF  # The other bits are the silicon's revision.
_PART_IN_HEADER = b"7a100tcsg324"
_HEADER_BYTES = 512


def project(
    model: AnyModel,
    accel: str = "hls",
    cpu: str = arty.DEFAULT_CPU,
    baud: int | None = None,
    reference: "Reference | None" = None,
) -> vivado.Project:
    """`accel` is hls, rtl or none."""
    from edgealign.boards import accelerator  # Slow to import, and flashing does without it.

    board = description.load("arty")
    divisor = clocks_per_bit(board.baud if baud is None else baud)
    network = None if accel == "none" or arty.needs_processor(model) else accelerator.of_model(model, board)
    files = firmware.files_under(ASSETS / "boards" / "arty" / "vivado")
    files |= {f"rtl/{path.name}": path.read_bytes() for path in (ASSETS / "boards" / "arty" / "rtl").glob("*.v")}
    files["firmware.elf"] = arty.build(model, cpu, network is not None, reference).read_bytes()
    return vivado.project(board, files, ("edgealign.bit",), network, accel == "hls", cpu=cpu, clocks_per_bit=divisor)


def clocks_per_bit(baud: int) -> int:
    """For the UART to match the FT2232H when the host asks it for `baud`. The FT2232H divides in eighths."""
    if not _SLOWEST_BAUD <= baud <= _FASTEST_BAUD:
        raise InputError(f"the Arty cannot run at {baud:,} baud. Choose {_SLOWEST_BAUD:,} to {_FASTEST_BAUD:,}.")
    bridge_baud = 8 * _BRIDGE_CLOCK_HZ / ((8 * _BRIDGE_CLOCK_HZ + baud // 2) // baud)
    return round(description.load("arty").clock_hz / bridge_baud)


def flash(bitstream: Path, serial_number: str | None, persist: bool) -> None:
    """Configures the FPGA behind the USB bridge with this serial number, or with `persist` writes its SPI flash."""
    with bitstream.open("rb") as file:
        if _PART_IN_HEADER not in file.read(_HEADER_BYTES):
            raise InputError(f"{bitstream} is not a .bit file for the XC7A100T. `edgealign bitstream arty` makes one.")
    board = ["--board", "arty_a7_100t", *([f"--ftdi-serial={serial_number}"] if serial_number else [])]
    chips = [int(chip, 16) for chip in re.findall(r"idcode\s+(0x[0-9a-fA-F]+)", _load([*board, "--detect"]))]
    if [chip & _CHIP_ID_MASK for chip in chips] != [_CHIP_ID]:
        found = ", ".join(f"{chip:#010x}" for chip in chips) or "no chip"
        raise BoardError(f"wrong chip: JTAG shows {found}, and an XC7A100T is {_CHIP_ID:#010x}. Nothing was written.")
    where = ["--write-flash", "--verify"] if persist else ["--write-sram"]
    _load([*board, *where, "--file-type", "bit", "--bitstream", str(bitstream.absolute())])


def _load(arguments: list[str]) -> str:
    done = tools.run([tools.require("openFPGALoader"), *arguments])
    if done.returncode:
        said = done.stdout.strip()
        raise BoardError(f"openFPGALoader did not program the board (see docs/boards.md). It said:\n{said}")
    return done.stdout
