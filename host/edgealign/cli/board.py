"""`edgealign board`."""

import importlib.util
import os
import sys
from pathlib import Path

import click

from ..boards import catalog, folders
from ..errors import EdgeAlignError
from ..resources import ASSETS
from . import options


@click.group()
def board() -> None:
    """List the shipped boards, add one of your own, or test one."""


@board.command("list")
def list_boards() -> None:
    """Show each shipped board's name, its kind, whether it has a twin, and what it is."""
    for each in map(catalog.load, folders.shipped()):
        click.echo(f"{each.name:16} {each.kind:12} {'twin' if each.has_twin else '-':6} {each.title}")


@board.command()
@click.argument("name")
@click.option("--like", required=True, type=options.BoardType(), help="The board to copy.")
def new(name: str, like: str) -> None:
    """Write ./NAME, a working copy of a board's folder to edit."""
    catalog.copy(catalog.load(like), Path(name))
    click.echo(f"Wrote {Path(name).absolute()}. Edit its {folders.DESCRIPTION}, and give that folder to --board.")


@board.command(context_settings={"ignore_unknown_options": True})
@options.board_argument
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def test(name: str, arguments: tuple[str, ...]) -> None:
    """Run the board suite on a board or its twin.

    ARGUMENTS are --port, --twin and --require-hardware, as for `verify`, and any of pytest's.
    """
    if not importlib.util.find_spec("pytest"):
        raise EdgeAlignError("the board suite runs under pytest, which is missing. Run `pip install pytest`.")
    suite = ASSETS / "hil_tests"
    command = [sys.executable, "-m", "pytest", f"--config-file={suite / 'pytest.ini'}", str(suite), f"--board={name}"]
    os.execv(sys.executable, [*command, *arguments])
