"""`edgealign finetune`."""

from pathlib import Path

import click

from edgealign import Scoring, models
from edgealign.cli import options
from edgealign.formats.pairing import read_pairs
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_codegen.toolchain.cache import digest

from . import shared


@click.command()
@click.argument("target")
@click.argument("query", required=False)
@shared.output
@options.model
@click.option(
    "--method",
    default="exact",
    type=click.Choice(["exact", "dqn"]),
    help="Learn from the exact programme, or from rewards as `train dqn` and `train maml` do.",
)
@click.option("--steps", default=200_000, type=click.IntRange(1, 10**9), help="States to learn from.")
@shared.learning_rate(3e-4)
@shared.seed
@options.scoring
@options.skip
@options.bridge
def finetune(
    target: str,
    query: str | None,
    output: Path,
    model: str,
    method: str,
    steps: int,
    learning_rate: float,
    seed: int,
    scoring: Scoring,
    skip: bool,
    bridge: bool,
) -> None:
    """Adapt a model to your own pairs, given as for `align`.

    A fifth of them are held out, and aligned before and after; --no-skip and --no-bridge apply to that report.
    The same command resumes after an interruption.
    """
    from ..pairs.own_pairs import related_pairs, split
    from ..runs import Run, model_output

    path = models.resolve(model)
    records = read_pairs(target, query)
    related, read = related_pairs(((first.sequence, second.sequence) for first, second in records), scoring)
    pairs, held_out = split(related, seed)
    click.echo(f"{read:,} pairs read: {len(pairs):,} to train on, {len(held_out):,} held out")

    with model_output(output, [path, target, query or target]) as save:
        from ..distil.lessons import costs
        from ..finetune import by_dqn, by_exact_labels, graded_pieces
        from ..networks.dqn import weights_digest
        from ..reinforce.dqn import Recipe

        network, graded = load_keras(path), graded_pieces(held_out)
        recipe = Recipe(seed, steps, learning_rate, trained=True)
        letters = digest(sequence for pair in pairs for sequence in (pair.target, pair.query))[:16]
        run = Run(output, (recipe, method, scoring, weights_digest(network), letters), recipe.rounds)
        before = costs(network, graded, scoring, skip, bridge)
        if method == "dqn":
            network = by_dqn(network, pairs, recipe, run)
        else:
            network = by_exact_labels(network, pairs, recipe, scoring, run)
        after = costs(network, graded, scoring, skip, bridge)
        save(network, run)

    kilobases = sum(len(piece) for _, piece in graded) / 1000
    click.echo(
        f"held out, score lost in 1,000 bases: {before.sum() / kilobases:,.1f} before, {after.sum() / kilobases:,.1f} "
        f"after; of {len(graded)} pairs, {(after < before).sum()} better and {(after > before).sum()} worse"
    )
    if after.sum() >= before.sum():
        click.echo(f"{output} is no better on these pairs. Keep using {model}.")
