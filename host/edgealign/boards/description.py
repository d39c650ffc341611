"""What boards/<name>/board.toml says about a board."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from edgealign.errors import InputError
from edgealign.resources import ASSETS

if TYPE_CHECKING:
    from serial.tools.list_ports_common import ListPortInfo

    from edgealign_codegen.c.footprint import Footprint

BAUD_VARIABLE = "EDGEALIGN_BAUD"

_BOARDS = ASSETS / "boards"


class Region(NamedTuple):
    base: int
    bytes: int


class Fabric(TypedDict):
    """An FPGA's part number and all that it holds. Block RAMs are BRAM36s."""

    part: str
    luts: int
    flip_flops: int
    dsps: int
    brams: int
    reserved_brams: int
    """What the design takes besides the accelerator."""


@dataclass(frozen=True)
class Description:
    name: str
    title: str
    clock_hz: int
    baud: int
    model_flash_bytes: int
    """What the firmware leaves for a model's weights and code."""
    model_ram_bytes: int
    """What the firmware leaves for a model's scratch memory."""
    standalone_ram_bytes: int
    """What firmware without the aligner leaves for a model's input, scratch and output."""
    reference_bytes: int
    """The most that a reference and its index may take. A large model leaves less."""
    has_flash: bool = True
    """If not, a standalone model's weights and code come out of `standalone_ram_bytes` too."""
    twin_counts_instructions: bool = False
    """On the twin, the firmware's cycle counter takes one step for each instruction."""
    usb_id: tuple[int, int] | None = None
    """The vendor and product of the board's serial port."""
    usb_interface: int | None = None
    """Which one is the serial port, if the USB device has several."""
    memory_map: dict[str, Region] = field(default_factory=dict)
    """Of a system that is built in an FPGA."""
    fabric: Fabric | None = None

    def check_fit(self, costs: "Footprint", aligns: bool, precision: str) -> None:
        """Of a model that runs on the processor."""
        ram = self.model_ram_bytes if aligns else self.standalone_ram_bytes
        budgets = [("flash", costs.flash_bytes, self.model_flash_bytes), ("RAM", costs.ram_bytes, ram)]
        if not aligns and not self.has_flash:
            budgets = [("memory", costs.flash_bytes + costs.ram_bytes, ram)]
        excess = [f"{need:,} bytes of {kind} where {left:,} are left" for kind, need, left in budgets if need > left]
        if excess:
            advice = "Use --precision int8, or smaller layers" if precision == "float32" else "Make its layers smaller"
            raise InputError(f"it will not fit the {self.title}: it needs {', and '.join(excess)}. {advice}.")

    def attached(self) -> list["ListPortInfo"]:
        """The serial ports that have this board's USB id. Other boards may share it."""
        from serial.tools import list_ports

        matching = (port for port in list_ports.comports() if (port.vid, port.pid) == self.usb_id)
        return sorted(filter(self._is_serial_interface, matching), key=lambda port: port.device)

    def _is_serial_interface(self, port: "ListPortInfo") -> bool:
        """A location such as 1-2:1.0 ends in the interface's number, on the systems that tell it."""
        interface = self.usb_interface is not None and re.search(r":\w+\.(\d+)$", port.location or "")
        return not interface or int(interface[1]) == self.usb_interface


def _files() -> dict[str, Path]:
    """A folder's name may go on after the board's, as in pynq_z2."""
    return {path.parent.name.partition("_")[0]: path for path in _BOARDS.glob("*/board.toml")}


def names() -> list[str]:
    return sorted(_files())


def load(name: str) -> Description:
    """The environment variable EDGEALIGN_BAUD overrides the rate, for firmware that was built with another."""
    if name not in names():
        raise InputError(f'there is no board called "{name}". Choose from: {", ".join(names())}.')
    fields = tomllib.loads(_files()[name].read_text(encoding="utf-8"))
    if "usb_id" in fields:
        fields["usb_id"] = tuple(fields["usb_id"])
    fields["memory_map"] = {part: Region(**region) for part, region in fields.get("memory_map", {}).items()}
    if baud := os.environ.get(BAUD_VARIABLE):
        if not baud.isdecimal() or not 0 < float(baud) < 2**31:
            raise InputError(f'{BAUD_VARIABLE} is "{baud}", which is not a baud rate. Set it to one such as 115200.')
        fields["baud"] = int(baud)
    return Description(name=name, **fields)


def address_constants(memory_map: Mapping[str, Region]) -> dict[str, str]:
    """UART_BASE, UART_BYTES and so on, as C and make read them."""
    return {
        f"{part}_{what}".upper(): f"{value:#010x}"
        for part, region in memory_map.items()
        for what, value in region._asdict().items()
    }
