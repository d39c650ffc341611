"""The core's walker as a Gymnasium environment, with the papers' rewards."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from edgealign.engine.families import Family
from edgealign.engine.pairs import Pair
from edgealign.scoring import DEFAULT_SCORING
from edgealign.stepping import Walks

MATCH, MISMATCH, GAP_OPEN, GAP_EXTEND = 1.0, -0.6, -1.0, -0.4

PairSource = Callable[[np.random.Generator], Pair]
Observation = NDArray[Any]


class AlignmentEnv(gymnasium.Env[Observation, int]):
    """An episode aligns one pair from `pairs`, with skipping and bridging off, so every base is the agent's choice.

    Observations are the family's input, or with `packed` the bytes that `family.unpack` takes. A step's info holds
    `columns`, by how many the alignment grew. The gap that remains when one sequence ends is charged to the last step.
    """

    def __init__(self, pairs: PairSource, family: Family, packed: bool = False) -> None:
        self._pairs, self._family, self._packed = pairs, family, packed
        self.action_space = gymnasium.spaces.Discrete(family.moves)  # type: ignore[assignment]
        example = self._start(("A", "C"))
        self.observation_space = gymnasium.spaces.Box(0, 255 if packed else 1, example.shape, example.dtype.type)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self._start(self._pairs(self.np_random)), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not len(steps := self._walk.steps):
            raise gymnasium.error.ResetNeeded("the pair has ended")
        matched = steps.matched[0]
        self._walk.move([action])
        if gap := max(-self._query_left, min(self._family.gaps[action], self._target_left)):
            reward = self._gap(gap)
        else:
            reward, self._last_gap = MATCH if matched else MISMATCH, 0
            self._target_left -= 1
            self._query_left -= 1
        if not (ended := not len(self._walk.steps)):
            self._observe()
        elif rest := self._target_left - self._query_left:
            reward += self._gap(rest)
        return self._observation.copy(), reward, ended, False, {"columns": abs(gap) or 1}

    def _start(self, pair: Pair) -> Observation:
        if not all(pair):
            raise ValueError("an episode needs two sequences of at least one base")
        self._walk = Walks([pair], DEFAULT_SCORING, self._family, skip=False, bridge=False)
        self._target_left, self._query_left = map(len, pair)
        self._last_gap = 0
        self._observe()
        return self._observation

    def _observe(self) -> None:
        steps = self._walk.steps
        self._observation: Observation = (steps.packed if self._packed else steps.inputs)[0]

    def _gap(self, gap: int) -> float:
        """Makes a gap and gives its reward. A deletion is positive, an insertion negative."""
        first = GAP_EXTEND if gap * self._last_gap > 0 else GAP_OPEN
        self._target_left -= max(gap, 0)
        self._query_left -= max(-gap, 0)
        self._last_gap = gap
        return first + GAP_EXTEND * (abs(gap) - 1)
