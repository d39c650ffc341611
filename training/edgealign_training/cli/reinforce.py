"""`edgealign train dqn` and `edgealign train maml`."""

from pathlib import Path
from typing import Any

import click

from edgealign.engine.families import DEFAULT_FAMILY, Image
from edgealign_codegen.errors import naming
from edgealign_codegen.readers.keras.loading import load_keras

from . import shared


def _trainer(name: str, summary: str) -> click.Command:
    networks = click.Choice(["teacher", "student", "separable", "dotplot"])

    @click.command(name, help=summary)
    @shared.output
    @click.option("--network", default="teacher", type=networks, help="One of the papers', or the default model's.")
    @click.option("--window", type=int, help="An image's bases [default: 50], or a dot plot's diagonals [25].")
    @click.option("--steps", default=500_000, type=click.IntRange(1, 10**9), help="Moves in the environment.")
    @click.option("--from", "start", type=shared.FILE, help="Go on from this model, whose window may be narrower.")
    @shared.learning_rate(1e-3)
    @shared.seed
    def command(output: Path, network: str, window: int | None, start: Path | None, **settings: Any) -> None:
        from ..runs import Run, model_output

        if window is None:
            window = DEFAULT_FAMILY.diagonals if network == "dotplot" else Image().window
        with model_output(output, [start] if start else []) as save:
            from ..networks.dqn import new_network, weights_digest, widen
            from ..pairs.episodes import Simulator, varied_simulators
            from ..reinforce.dqn import LANES, Recipe, reinforce

            recipe = Recipe(**settings, trained=start is not None, meta=name == "maml")
            model = new_network(network, window, recipe.seed)
            if start:
                trained = load_keras(start)
                with naming(start):
                    widen(trained, model)
            run = Run(output, (recipe, network, window, weights_digest(model)), recipe.rounds)
            reinforce(model, varied_simulators(recipe.seed, LANES) if recipe.meta else [Simulator()], recipe, run)
            save(model, run)
        click.echo(f"{output}: {model.count_params():,} parameters")

    return command


dqn = _trainer("dqn", "Train by Dueling Double DQN on simulated pairs. The same command resumes after an interruption.")
maml = _trainer("maml", "Meta-train a DQN over varied simulators, for `edgealign finetune --method dqn` to adapt.")
