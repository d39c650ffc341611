"""`edgealign flash`."""

from typing import Any

import click

from . import options
from .board_options import chosen_board, kind_options, load, report_baud
from .model_options import model_options, reference_option


@kind_options
@click.command(short_help="Build what a board runs, and program the attached board with it.")
@options.board_argument
@model_options
@reference_option
@click.option(
    "--port",
    metavar="PATH",
    help="The board's serial port, to choose among several boards. For an overlay, the [HOST:][FOLDER] to install in.",
)
def flash(name: str, reference: str | None, port: str | None, **values: Any) -> None:
    """Build a board's firmware, bitstream or overlay, and program the attached board with it.

    A bitstream that is up to date is not built again.
    """
    if values["bitstream"]:
        options.refuse_options({*values, "reference"} - {"bitstream", "persist"}, "to a finished --bitstream")
    board = chosen_board(name, "flash", values)
    done = board.flash(lambda: load(board, reference, values), port, click.echo)
    report_baud(board, "flash")
    click.echo(f"{done}. `edgealign verify` checks it against Keras.")
