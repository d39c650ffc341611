"""`edgealign flash`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..boards import arty_fpga, description, pynq, stm32
from ..errors import BoardError
from .bitstream import accel_option, build_bitstream, project_option
from .build import baud_option, build_stm32, cpu_option
from .model_options import ModelChoice, model_options, reference_option
from .options import refuse_options

if TYPE_CHECKING:
    from serial.tools.list_ports_common import ListPortInfo

_SOCKETS = {"stm32": "ST-LINK USB socket", "arty": "micro-USB socket"}


@click.command(short_help="Build what a board runs, and program the attached board with it.")
@click.argument("board", type=click.Choice(["stm32", "arty", "pynq"]))
@model_options
@reference_option
@baud_option
@click.option(
    "--port",
    metavar="PATH",
    help="The board's serial port, to choose among several boards. For pynq, the [HOST:][FOLDER] to install in.",
)
@accel_option
@cpu_option
@project_option
@click.option(
    "--bitstream",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Program the Arty with this .bit file, and build nothing.",
)
@click.option("--persist", is_flag=True, help="Write the Arty's SPI flash, so that the design survives a power cut.")
def flash(
    board: str,
    reference: str | None,
    baud: int | None,
    port: str | None,
    accel: str,
    cpu: str,
    output: Path | None,
    bitstream: Path | None,
    persist: bool,
    **fields: Any,
) -> None:
    """Build a board's firmware, bitstream or overlay, and program the attached board with it.

    A bitstream that is up to date is not built again.
    """
    choice = ModelChoice(**fields)
    if board == "stm32":
        refuse_options({"accel", "cpu", "output", "bitstream", "persist"}, "to the STM32")
        chosen = _choose(description.load(board), port)
        stm32.flash(build_stm32(choice, baud, reference), chosen.serial_number)
        done = f"Programmed the board on {chosen.device}"
    elif board == "arty":
        if bitstream:
            refuse_options(
                {*ModelChoice._fields, "reference", "baud", "accel", "cpu", "output"}, "to a finished --bitstream"
            )
        chosen = _choose(description.load(board), port)
        if not bitstream:
            project, folder = build_bitstream(board, choice, reference, accel, cpu, baud, output)
            bitstream = folder / project.products[0]
        arty_fpga.flash(bitstream, chosen.serial_number, persist)
        done = f"Programmed the board on {chosen.device}{'' if persist else ', until it loses power'}"
    else:
        refuse_options({"bitstream", "persist"}, "to the PYNQ")
        place = pynq.Place.of(port)
        pynq.install(*build_bitstream(board, choice, reference, accel, cpu, baud, output), place)
        done = f"Installed the overlay in {place}"
    click.echo(f"{done}. `edgealign verify` checks it against Keras.")


def _choose(board: description.Description, port: str | None) -> "ListPortInfo":
    attached = board.attached()
    if not attached:
        raise BoardError(f"no {board.title} is attached, so nothing was flashed. Plug in its {_SOCKETS[board.name]}.")
    matching = [info for info in attached if port is None or Path(info.device) == Path(port).resolve()]
    devices = ", ".join(info.device for info in attached)
    if not matching:
        raise BoardError(f"{port} is not the port of an attached {board.title}. Choose from: {devices}.")
    if len(matching) > 1:
        raise BoardError(f"several boards are attached: {devices}. Choose one with --port.")
    if len(attached) > 1 and not matching[0].serial_number:
        raise BoardError(f"{port} has no serial number to tell it from the others by. Unplug the others.")
    return matching[0]
