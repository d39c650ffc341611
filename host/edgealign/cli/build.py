"""`edgealign build`."""

import shutil
from pathlib import Path
from typing import Any

import click

from ..boards import export
from . import options
from .board_options import chosen_board, kind_options, load, report_baud
from .model_options import model_options, reference_option


@kind_options
@click.command()
@options.board_argument
@model_options
@reference_option
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    show_default="build/BOARD",
    help="Where the image and its project go.",
)
def build(name: str, reference: str | None, output: Path | None, **values: Any) -> None:
    """Build a board's firmware, with a model in it: an aligner's, or any other."""
    board = chosen_board(name, "build", values)
    model, held = load(board, reference, values)
    image = board.build(model, held)
    click.echo("\n".join(board.report(image, model)))
    report_baud(board, "build")
    written = export.export_image(image, output or Path("build", board.name))
    shutil.copymode(image, written)
    click.echo(f"Wrote {written}, and the files beside it.")
