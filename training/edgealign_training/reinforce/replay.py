"""Playing many episodes side by side, and remembering their steps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from edgealign.engine.families import Family

from ..environment import AlignmentEnv, PairSource


class Transitions(NamedTuple):
    states: NDArray[Any]
    moves: NDArray[np.int32]
    rewards: NDArray[np.float32]
    discounts: NDArray[np.float32]  # What the next state's value counts for: 0 at a pair's end.
    next_states: NDArray[Any]


class Replay:
    """The memory of past steps. Each source of pairs has a lane, which plays its episodes and keeps `depth` steps."""

    def __init__(
        self, sources: Sequence[PairSource], family: Family, depth: int, horizon: int, discount: float
    ) -> None:
        self._family, self._depth, self._discount = family, depth, discount
        self._lanes = [gymnasium.wrappers.TimeLimit(AlignmentEnv(pairs, family, True), horizon) for pairs in sources]
        size = depth, len(sources)
        states = np.zeros((*size, family.input_bytes), np.uint8)
        rewards, discounts = np.zeros((2, *size), np.float32)
        self._kept = Transitions(states, np.zeros(size, np.int32), rewards, discounts, states.copy())
        self._played = np.zeros((), np.int64)
        self.arrays: list[NDArray[Any]] = [*self._kept, self._played]
        """All that a resumed run needs, to read or to overwrite, if it then calls `restart`."""

    def restart(self, rng: np.random.Generator) -> None:
        self._states = np.array([lane.reset(seed=int(rng.integers(2**63)))[0] for lane in self._lanes])

    def play(self, rng: np.random.Generator, greedy: Callable[[Any], Any], epsilon: float) -> float:
        """One epsilon-greedy step in every lane. Returns the mean reward."""
        now = self._played % self._depth
        states, moves, rewards, discounts, next_states = Transitions._make(kept[now] for kept in self._kept)
        states[:] = self._states
        explores = rng.random(len(moves)) < epsilon
        moves[:] = np.where(
            explores, rng.integers(0, self._family.moves, len(moves)), greedy(self._family.unpack(states))
        )
        for index, (lane, move) in enumerate(zip(self._lanes, moves.tolist(), strict=True)):
            state, reward, ended, cut_short, info = lane.step(move)
            rewards[index] = float(reward)
            next_states[index], discounts[index] = state, 0 if ended else self._discount ** info["columns"]
            self._states[index] = lane.reset()[0] if ended or cut_short else state
        self._played += 1
        return float(rewards.mean())

    def sample(self, rng: np.random.Generator, count: int, lane: int | None = None) -> Transitions:
        """Random steps, from every lane or from one, with their states unpacked."""
        times = rng.integers(0, min(int(self._played), self._depth), count)
        lanes = rng.integers(0, len(self._lanes), count) if lane is None else lane
        states, *middle, next_states = (kept[times, lanes] for kept in self._kept)
        return Transitions._make([self._family.unpack(states), *middle, self._family.unpack(next_states)])
