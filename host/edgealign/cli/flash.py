"""`edgealign flash`."""

import click

from ..boards.kind import BoardKind, Load
from .board_options import building_command
from .options import refuse_options


@building_command
@click.option("--port", metavar="PATH", help="Which of several attached boards. For an overlay, its [HOST:][FOLDER].")
def flash(board: BoardKind, load: Load, port: str | None) -> str:
    """Build what a board runs, and program the attached board with it.

    A bitstream that is up to date is not built again.
    """
    if (given := click.get_current_context().params)["bitstream"]:
        refuse_options(given.keys() - {"name", "port", "bitstream", "persist"}, "to a finished --bitstream")
    return f"{board.flash(load, port, click.echo)}. `edgealign verify` checks it against Keras."
