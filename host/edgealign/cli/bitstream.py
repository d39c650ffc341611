"""`edgealign bitstream`."""

from typing import Any

import click

from . import options
from .board_options import chosen_board, kind_options, load, report_baud
from .model_options import model_options, reference_option


@kind_options
@click.command(short_help="Build an FPGA board's bitstream with Vitis HLS and Vivado.")
@options.board_argument
@model_options
@reference_option
def bitstream(name: str, reference: str | None, **values: Any) -> None:
    """Build an FPGA board's bitstream or overlay, with a model in it.

    It fails if timing is not met. If Vitis HLS or Vivado is missing, it still writes the whole project.
    """
    board = chosen_board(name, "bitstream", values)
    built = board.build_bitstream(*load(board, reference, values), click.echo)
    report_baud(board, "bitstream")
    click.echo(f"The bitstream is {built}.")
