"""Options that several commands share. Each decorator passes the argument of the same name."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from ..boards import folders
from ..engine.method import ENDS
from ..errors import InputError
from ..scoring import DEFAULT_SCORING, Scoring

_Command = TypeVar("_Command", bound=Callable[..., Any])


class BoardType(click.types.StringParamType):
    """A shipped board's name, or the path of a board's folder."""

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join(folders.shipped())}|FOLDER]"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            if "/" not in str(value):  # A mistyped name is a mistake of usage. A folder is judged when it is read.
                folders.find(value)
        except InputError as error:
            self.fail(str(error), param, ctx)
        return str(value)


board_argument = click.argument("name", type=BoardType())
model = click.option(
    "--model", default="default", metavar="NAME|FILE", help="A shipped model's name, or a .keras file."
)
precision = click.option(
    "--precision", type=click.Choice(["int8", "float32"]), default="int8", help="The arithmetic of the generated C."
)
scoring = click.option(
    "--scoring",
    default=str(DEFAULT_SCORING),
    metavar="M,X,O,E",
    callback=lambda _context, _option, value: Scoring.of(value),
    help="Match reward, then the costs of a mismatch, of opening a gap and of each base in a gap.",
)
ends = click.option(
    "--ends",
    type=click.Choice(ENDS),
    default=ENDS[0],
    help="Whether a gap at either end costs as any other, or nothing. Free ones are left out of the alignment.",
)
skip = click.option("--skip/--no-skip", default=True, help="Skip matches, or ask the network at every base.")
bridge = click.option("--bridge/--no-bridge", default=True, help="Repair the walk, or leave all to the network.")
PORT_HELP = "The board's serial port, or an overlay's [HOST:][FOLDER]. With it, the twin is never used."
port = click.option("--port", metavar="PATH", help=PORT_HELP)
twin = click.option("--twin", is_flag=True, help="Use the twin even if a board is attached.")
require_hardware = click.option("--require-hardware", is_flag=True, help="Fail rather than use the twin.")


def board_option(**settings: Any) -> Callable[[_Command], _Command]:
    """`--board` with a command's own `help`, `default` or `required`."""
    settings.setdefault("help", "Run on this board, or on its simulated twin if none is attached.")
    return click.option("--board", type=BoardType(), **settings)


def refuse_options(names: set[str], reason: str) -> None:
    """Fails if the command line gave an option with one of these names, rather than ignore it."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{'/'.join(option.opts[-1:] + option.secondary_opts)} does not apply {reason}. Drop it.")
