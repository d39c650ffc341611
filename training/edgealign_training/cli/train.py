"""`edgealign train`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from edgealign import Scoring
from edgealign.cli import options

from . import shared
from .labeller import labeller
from .reinforce import dqn, maml


@click.group(commands=[dqn, maml, labeller], invoke_without_command=True)
@click.option("-o", "--output", type=shared.FILE, help="A .keras file.")
@shared.seed
@click.option("--rounds", default=60, type=click.IntRange(1), help="Each walks new pairs with the student so far.")
@click.option("--states", default=400_000, type=click.IntRange(1024, 10_000_000), help="New states in each round.")
@click.option("--longest-gap", "max_gap", default=12, type=click.IntRange(1, 31), help="That one move can make.")
@click.option("--patterns", default=16, type=click.IntRange(1, 256), help="Channels for 8 cells of a diagonal.")
@click.option("--features", default=8, type=click.IntRange(1, 64), help="Channels that describe a diagonal.")
@click.option(
    "--hidden",
    default=(32, 32),
    multiple=True,
    type=click.IntRange(1, 512),
    help="Units in a hidden layer. Repeat it for each layer.",
)
@options.scoring
def train(output: Path | None, seed: int, rounds: int, states: int, scoring: Scoring, **shape: Any) -> None:
    """Train an aligner's model on simulated pairs.

    Every round is saved beside the output, so the same command resumes after an interruption.
    """
    context = click.get_current_context()
    if command := context.invoked_subcommand:
        if any(context.get_parameter_source(name) is not ParameterSource.DEFAULT for name in context.params):
            raise click.UsageError(f"Options go after {command}.")
        return
    if output is None:
        raise click.UsageError("Missing option '-o' / '--output'.")

    from ..runs import Run, model_output

    with model_output(output) as save:
        from ..distil.rounds import Recipe, distil
        from ..networks.dotplot import Shape

        recipe = Recipe(seed, rounds, states, scoring, Shape(**shape))
        run = Run(output, recipe, rounds)
        save(model := distil(recipe, run), run)
    click.echo(f"{output}: {model.count_params():,} parameters")
