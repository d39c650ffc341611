"""What `build`, `bitstream`, `flash` and `verify` share: a board, with the options that its kind declares."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ..boards import catalog, held_reference
from ..boards.kind import BAUD, BoardKind
from ..models import AnyModel
from .model_options import ModelChoice
from .options import refuse_options

if TYPE_CHECKING:
    from ..reference import Reference


def kind_options(command: click.Command) -> click.Command:
    """Adds the options that the kinds of board declare for this command."""
    command.params += catalog.options(str(command.name)).values()
    return command


def chosen_board(name: str, command: str, values: dict[str, Any]) -> BoardKind:
    """The board with its kind's options set. It takes every kind's out of `values`, and refuses another kind's."""
    board, given = catalog.load(name), {option: values.pop(option) for option in catalog.options(command)}
    own = {str(option.name) for option in board.options.get(command, ())}
    refuse_options(given.keys() - own, f"to the {board.title} in this command")
    return replace(board, **{option: given[option] for option in own if given[option] is not None})


def load(board: BoardKind, reference: str | None, choice: dict[str, Any]) -> tuple[AnyModel, "Reference | None"]:
    """The model and the reference to build into a board."""
    held = held_reference.read(reference, board)
    if held is not None:
        click.echo(f"holds  a reference of {held_reference.describe(held)}")
    return ModelChoice(**choice).load(), held


def report_baud(board: BoardKind, command: str) -> None:
    """Says how to reach a board that `command` has given another rate than its description's."""
    if BAUD in board.options.get(command, ()) and board.baud != catalog.described(board.folders[-1]).baud:
        click.echo(f"To talk to a board that runs this build, set {catalog.BAUD_VARIABLE}={board.baud}.")
