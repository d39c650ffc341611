"""Options that several trainers share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(dir_okay=False, path_type=Path)

output = click.option("-o", "--output", required=True, type=FILE, help="A .keras file.")
seed = click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1), help="The same seed gives the same model.")


def learning_rate(default: float) -> Callable[[Any], Any]:
    def check(_context: click.Context, _option: click.Parameter, value: float) -> float:
        if not 0 < value <= 0.1:  # click's own range lets NaN through.
            raise click.BadParameter("it must be above 0 and at most 0.1.")
        return value

    return click.option("--learning-rate", default=default, callback=check, help="Adam's, at its peak.")
