"""The options that say what goes into a board's image."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from .. import models
from . import options

_Command = TypeVar("_Command", bound=Callable[..., Any])

array_file = click.Path(exists=True, dir_okay=False, path_type=Path)
calibration_option = click.option(
    "--calibration", type=array_file, metavar="X.npy", help="Typical inputs, from numpy.save, for int8's ranges."
)
steps_option = click.option(
    "--steps", type=click.IntRange(min=1), help="The longest sequence, if the model leaves its length open."
)
reference_option = click.option(
    "--reference", metavar="FASTA", help="Put this reference and its index in the image, for the board to map reads to."
)


def model_options(command: _Command) -> _Command:
    """The options that say which model a board runs. They reach the command as the fields of `ModelChoice`."""
    precision = click.option(
        "--precision",
        type=click.Choice(models.PRECISIONS),
        show_default="int8 for an aligner or with --calibration, else float32",
        help="The arithmetic of the generated C.",
    )
    return options.model(precision(calibration_option(steps_option(command))))


class ModelChoice(NamedTuple):
    model: str
    precision: str | None
    calibration: Path | None
    steps: int | None

    def load(self) -> models.AnyModel:
        return models.load_any(*self)
