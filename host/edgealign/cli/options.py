"""Options that several commands share. Each decorator passes the argument of the same name."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from ..boards import description
from ..engine.method import ENDS
from ..errors import InputError
from ..scoring import DEFAULT_SCORING, Scoring

_Command = TypeVar("_Command", bound=Callable[..., Any])

BOARDS = description.names()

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
PORT_HELP = "The board's serial port, or for pynq its overlay's [HOST:][FOLDER]. With it, the twin is never used."
port = click.option("--port", metavar="PATH", help=PORT_HELP)
twin = click.option("--twin", is_flag=True, help="Use the twin even if a board is attached.")
require_hardware = click.option("--require-hardware", is_flag=True, help="Fail rather than use the twin.")


def board_option(**settings: Any) -> Callable[[_Command], _Command]:
    """`--board` with a command's own `help`, `default` or `required`."""
    settings.setdefault("help", "Run on this board, or on its simulated twin if none is attached.")
    return click.option("--board", type=click.Choice(BOARDS), **settings)


def board(command: _Command) -> _Command:
    return board_option()(command)


def refuse_options(names: set[str], reason: str) -> None:
    """Fails if the command line gave one of these, rather than ignore it."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{'/'.join(option.opts[-1:] + option.secondary_opts)} does not apply {reason}. Drop it.")
