"""`edgealign build`."""

import shutil
from pathlib import Path

import click

from ..boards import export
from ..boards.kind import FOLDER, BoardKind, Load
from .board_options import building_command


@building_command
@click.option("-o", "--output", type=FOLDER, metavar="DIR", show_default="build/BOARD", help="Where the project goes.")
def build(board: BoardKind, load: Load, output: Path | None) -> str:
    """Build a board's firmware, with a model in it: an aligner's, or any other."""
    image = board.build_and_report(*load(), click.echo)
    shutil.copymode(image, written := export.export_image(image, output or Path("build", board.name)))
    return f"Wrote {written}, and the files beside it."
