"""Dueling Double DQN and its first-order MAML, in rounds that can be resumed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from edgealign.engine.families import family_of

from ..environment import PairSource
from ..runs import Run, warm_cosine
from .agent import Agent
from .replay import Replay

LANES = 64
"""Episodes played side by side. Each update follows one step in every lane."""
HORIZON = 16
"""Episodes are cut short, or walks that are lost for good would crowd out all others."""

_ROUND_STEPS = 200 * LANES
_BATCH = 64
_REPLAY_DEPTH = 500
_DISCOUNT = 0.85
_TARGET_PERIOD = 25
_FIRST_PLAYS = 32
_EPSILON = 0.1
_EXPLORING = 0.1
_INNER_STEPS = 1


@dataclass(frozen=True)
class Recipe:
    seed: int
    steps: int  # Moves made in the environment, rounded up so that rounds are equal.
    learning_rate: float
    trained: bool = False  # Whether the model has been trained before. One that has not starts by moving at random.
    meta: bool = False  # MAML, with a task for each source of pairs.

    @property
    def rounds(self) -> int:
        return math.ceil(self.steps / _ROUND_STEPS)

    @property
    def updates_a_round(self) -> int:
        return math.ceil(self.steps / self.rounds / LANES)

    def schedule(self, updates: int) -> Any:
        return warm_cosine(self.learning_rate, updates, warm_share=0.05, last_share=0.03)


def reinforce(model: Any, sources: Sequence[PairSource], recipe: Recipe, run: Run) -> None:
    """Trains the model in place. The lanes share out the sources."""
    keras.utils.set_random_seed(recipe.seed)
    updates = recipe.rounds * recipe.updates_a_round
    agent = Agent(model, recipe.schedule(updates))
    lanes = [sources[lane % len(sources)] for lane in range(LANES)]
    replay = Replay(lanes, family_of(model), _REPLAY_DEPTH, HORIZON, _DISCOUNT)
    if saved := run.restore():
        for variable in agent.variables:
            variable.assign(saved.pop(0))
        for array in replay.arrays:
            array[...] = saved.pop(0)

    def epsilon(update: int) -> float:
        return _EPSILON if recipe.trained else max(_EPSILON, 1 - update / (_EXPLORING * updates))

    for done, rng in run.remaining(recipe.seed):
        replay.restart(rng)
        if not done:
            for _ in range(_FIRST_PLAYS):
                replay.play(rng, agent.greedy, epsilon(0))
            if recipe.trained:
                agent.fit_value([replay.sample(rng, _BATCH) for _ in range(2 * _FIRST_PLAYS)])
        rewards, losses = [], []
        for update in range(done * recipe.updates_a_round, (done + 1) * recipe.updates_a_round):
            rewards.append(replay.play(rng, agent.greedy, epsilon(update)))
            if recipe.meta:
                task = int(rng.integers(LANES))
                *support, query = (replay.sample(rng, _BATCH, task) for _ in range(_INNER_STEPS + 1))
                losses.append(agent.meta_learn(support, query))
            else:
                losses.append(agent.learn(replay.sample(rng, _BATCH)))
            if (update + 1) % _TARGET_PERIOD == 0:
                agent.update_target()
        figures = {"epsilon": epsilon(update), "reward": np.mean(rewards), "loss": np.mean(losses)}
        run.record([*agent.variables, *replay.arrays], steps=(update + 1) * LANES, **figures)
