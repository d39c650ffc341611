"""`edgealign train labeller`."""

from pathlib import Path

import click

from edgealign import InputError
from edgealign_codegen.toolchain.cache import digest

from ..labeller.loop_table import read_loops, split_loops
from .shared import output, seed

_MOST_CLASSES = 1000


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@output
@click.option("--classes", "column", metavar="COLUMN", help="Learn one class a loop from this column, not angles.")
@seed
@click.option("--rounds", default=16, type=click.IntRange(1), help="Each goes over the loops five times.")
@click.option("--units", default=32, type=click.IntRange(4, 512), help="In each direction of the first layer.")
@click.option("--dropout", default=0.1, type=click.FloatRange(0, 0.9), help="Between the LSTM layers.")
@click.option(
    "--validation",
    default=0.2,
    type=click.FloatRange(0, 0.9),
    help="The share of the train split's groups to hold out, if the table has no validation split.",
)
def labeller(
    table: Path, output: Path, column: str | None, seed: int, rounds: int, units: int, dropout: float, validation: float
) -> None:
    """Train a model for `edgealign label`.

    TABLE is TSV or CSV, plain or compressed, with the columns sequence, phi and psi, and optionally id, split, group
    and cdr. Every round is saved beside the output, so the same command resumes after an interruption.
    """
    if units % 4:
        raise click.BadParameter("it is halved twice, so it must be a multiple of 4.", param_hint="--units")
    if not dropout + validation >= 0:
        raise click.UsageError("--dropout and --validation must be numbers.")
    splits = split_loops(read_loops(table, column), validation)
    train = splits["train"]
    classes = sorted({loop.label for loop in train}) if column else []
    if column and not 2 <= len(classes) <= _MOST_CLASSES:
        raise InputError(f'{table}: "{column}" needs 2 to {_MOST_CLASSES:,} classes to train on, not {len(classes):,}.')
    for side in ("sequence", "group"):
        seen = {getattr(loop, side) for loop in train}
        if shared := sum(getattr(loop, side) in seen for loop in splits["test"]):
            click.echo(
                f"Warning: {shared:,} test loops share a {side} with the train split, so they flatter.", err=True
            )
            break

    from ..runs import Run, model_output

    with model_output(output, [table]) as save:
        from ..labeller.fitting import Labeller, Recipe

        recipe = Recipe(seed, rounds, units, dropout, digest([repr((train, splits["validation"]))])[:16])
        trained, run = Labeller(recipe, classes), Run(output, recipe, rounds)
        trained.fit(train, splits["validation"], run)
        save(trained, run)
    click.echo(f"{output}: {trained.model.count_params():,} parameters, from {len(train):,} loops")
    for name in ("validation", "test"):
        kinds = sorted({loop.cdr for loop in splits[name]} - {""})
        parts = {name: splits[name]} | {f"{name} {k}": [loop for loop in splits[name] if loop.cdr == k] for k in kinds}
        for title, loops in parts.items():
            if score := trained.score(loops):
                error = f"mean angle error {score['error']:.1f} degrees, " if "error" in score else ""
                click.echo(f"{title}: {len(loops):,} loops, {error}accuracy {score['accuracy']:.1%}")
