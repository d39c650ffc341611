"""`edgealign train dqn` and `edgealign train maml`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from edgealign import InputError
from edgealign.engine.families import DEFAULT_FAMILY, Image

from . import shared


def _options(command: Callable[..., None]) -> click.Command:
    networks = click.Choice(["teacher", "student", "separable", "dotplot"])
    for option in (
        shared.seed,
        shared.learning_rate(1e-3),
        click.option("--from", "start", type=shared.FILE, help="Go on from this model, whose window may be narrower."),
        click.option("--steps", default=500_000, type=click.IntRange(1, 10**9), help="Moves in the environment."),
        click.option("--window", type=int, help="An image's bases [default: 50], or a dot plot's diagonals [25]."),
        click.option("--network", default="teacher", type=networks, help="One of the papers', or the default model's."),
        shared.output,
    ):
        command = option(command)
    return click.command()(command)


@_options
def dqn(**settings: Any) -> None:
    """Train by Dueling Double DQN on simulated pairs. The same command resumes after an interruption."""
    _train(meta=False, **settings)


@_options
def maml(**settings: Any) -> None:
    """Meta-train a DQN over varied simulators, for `edgealign finetune --method dqn` to adapt."""
    _train(meta=True, **settings)


def _train(
    meta: bool,
    output: Path,
    network: str,
    window: int | None,
    steps: int,
    start: Path | None,
    learning_rate: float,
    seed: int,
) -> None:
    from edgealign_codegen.readers.keras.loading import load_keras

    from ..runs import Run, model_output, start_keras

    if window is None:
        window = DEFAULT_FAMILY.diagonals if network == "dotplot" else Image().window
    with model_output(output, [start] if start else []) as save:
        start_keras()
        from ..networks.dqn import new_network, weights_digest, widen
        from ..pairs.episodes import Simulator, varied_simulators
        from ..reinforce.dqn import LANES, Recipe, reinforce

        model = new_network(network, window, seed)
        if start:
            trained = load_keras(start)
            try:
                widen(trained, model)
            except InputError as error:
                raise InputError(f"{start}: {error}") from None
        recipe = Recipe(seed, steps, learning_rate, trained=start is not None, meta=meta)
        run = Run(output, (recipe, network, window, weights_digest(model)), recipe.rounds)
        reinforce(model, varied_simulators(seed, LANES) if meta else [Simulator()], recipe, run)
        save(model)
    run.finish()
    click.echo(f"{output}: {model.count_params():,} parameters")
