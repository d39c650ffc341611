"""What `build`, `bitstream`, `flash` and `verify` share: a board, with the options that its kind declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from ..boards import catalog, held_reference
from ..boards.held_reference import MaybeReference
from ..boards.kind import BAUD, BoardKind
from ..models import AnyModel
from . import options
from .model_options import ModelChoice, model_options, reference_option


def chosen_board(name: str, command: str, values: dict[str, Any]) -> BoardKind:
    """The board with its kind's options set. It takes every kind's out of `values`, and refuses another kind's."""
    board, given = catalog.load(name), {str(each.name): values.pop(str(each.name)) for each in catalog.options(command)}
    own = {str(option.name) for option in board.options.get(command, ())}
    options.refuse_options(given.keys() - own, f"to the {board.title} in this command")
    return replace(board, **{option: given[option] for option in own if given[option] is not None})


def building_command(function: Callable[..., str]) -> click.Command:
    """A command that builds a model into a board. `function` takes the board and a `Load`, and says what it did."""

    @click.command(params=catalog.options(command := function.__name__))
    @options.board_argument
    @model_options
    @reference_option
    @wraps(function)
    def run(name: str, reference: str | None, **values: Any) -> None:
        board = chosen_board(name, command, values)
        choice = ModelChoice(*map(values.pop, ModelChoice._fields))

        def load() -> tuple[AnyModel, MaybeReference]:
            if (held := held_reference.read(reference, board)) is not None:
                click.echo(f"holds  a reference of {held_reference.describe(held)}")
            return choice.load(), held

        done = function(board, load, **values)
        if BAUD in board.options.get(command, ()) and board.baud != catalog.described(board.folders[-1]).baud:
            click.echo(f"To talk to a board that runs this build, set {catalog.BAUD_VARIABLE}={board.baud}.")
        click.echo(done)

    return run
