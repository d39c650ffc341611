"""`edgealign bitstream`."""

from pathlib import Path
from typing import Any

import click

from ..boards import arty_fpga, held_reference, pynq, vivado
from ..errors import InputError
from .build import baud_option, cpu_option, output_option, report_baud, report_engine
from .model_options import ModelChoice, model_options, reference_option
from .options import refuse_options

accel_option = click.option(
    "--accel",
    type=click.Choice(["hls", "rtl", "none"]),
    default="hls",
    help="The accelerator: the Vitis HLS kernel, the Verilog, or none, for the Arty's processor to run the model.",
)
project_option = output_option("build/BOARD/vivado", "the Vivado project and the bitstream")


def build_bitstream(
    board: str,
    choice: ModelChoice,
    reference: str | None,
    accel: str,
    cpu: str,
    baud: int | None,
    output: Path | None,
) -> tuple[vivado.Project, Path]:
    """The project, and the folder in which it has been built."""
    held = held_reference.read(reference, board)
    if board == "pynq":
        refuse_options({"baud", "cpu"}, "to the PYNQ")
        if accel == "none":
            raise InputError("the PYNQ's overlay is only the accelerator. Choose --accel hls or rtl.")
        project = pynq.project(choice.load(), accel, held)
    else:
        if baud is not None:
            arty_fpga.clocks_per_bit(baud)  # Before the model, which can take seconds to load.
        model = choice.load()
        project = arty_fpga.project(model, accel, cpu, baud, held)
        report_engine(model, accel != "none")
    folder = output or Path("build", board, "vivado")
    click.echo(vivado.build(project, folder, click.echo))
    report_baud(board, baud)
    return project, folder


@click.command(short_help="Build an FPGA board's bitstream with Vitis HLS and Vivado.")
@click.argument("board", type=click.Choice(["arty", "pynq"]))
@model_options
@reference_option
@accel_option
@cpu_option
@baud_option
@project_option
def bitstream(
    board: str,
    reference: str | None,
    accel: str,
    cpu: str,
    baud: int | None,
    output: Path | None,
    **chosen: Any,
) -> None:
    """Build the Arty's bitstream or the PYNQ's overlay, with a model in it.

    It fails if timing is not met. If Vitis HLS or Vivado is missing, it still writes the whole project.
    """
    project, folder = build_bitstream(board, ModelChoice(**chosen), reference, accel, cpu, baud, output)
    click.echo(f"The bitstream is {folder / project.products[0]}.")
