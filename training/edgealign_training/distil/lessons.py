"""States that walks really visit, each labelled with the regret of every move."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from edgealign import InputError, Scoring
from edgealign.engine.families import Dotplot, Family, Image, family_of
from edgealign.engine.pairs import Pair
from edgealign.stepping import Steps, walk

from ..networks.banded import banded
from ..networks.dqn import weights_digest
from ..pairs.simulator import random_profile, simulate_pair
from ..pairs.teacher import BAND, Teacher

_PAIR_BASES = 400
_PAIRS_AT_ONCE = 1024
_DETOURS = 0.02

# Past this a walk is lost, so all such moves are as bad.
WORST_REGRET = 5.0

# About what the second-best move loses, in mismatches, by the exact programme.
_RUNNER_UP_REGRET = 1.5

Scorer = Callable[[NDArray[np.uint8]], NDArray[np.float32]]


class Lessons(NamedTuple):
    packed: NDArray[np.uint8]
    regrets: NDArray[np.float32]

    def with_mirror_images(self) -> "Lessons":
        """These lessons, and the same with target and query swapped, which turns a dot plot upside down."""
        rows = self.packed.reshape(len(self.packed), self.regrets.shape[1], -1)
        return Lessons(
            np.concatenate([self.packed, rows[:, ::-1].reshape(self.packed.shape)]),
            np.concatenate([self.regrets, self.regrets[:, ::-1]]),
        )


def scorer(model: Any) -> Scorer:
    """A function that gives an aligner's outputs for a batch of packed states of any size."""
    family = family_of(model)
    quick = banded(model, family.pixels) if isinstance(family, Image) else model
    traced = tf.function(quick, input_signature=[tf.TensorSpec((None, *family.input_shape))])
    return lambda packed: np.asarray(traced(family.unpack(packed)), np.float32)


def costs(model: Any, pairs: list[Pair], scoring: Scoring, skip: bool, bridge: bool) -> NDArray[np.float64]:
    """For each pair, the score that the model's alignment loses against matching every base."""
    scores = scorer(model)
    alignments = walk(pairs, lambda steps: scores(steps.packed).argmax(axis=1), scoring, family_of(model), skip, bridge)
    best = np.array([scoring.match * (len(target) + len(query)) / 2 for target, query in pairs])
    return np.asarray(best - [alignment.score for alignment in alignments])


class NetworkTeacher:
    """A trained aligner as the teacher: a move's regret is how far its output falls short of the best."""

    def __init__(self, model: Any) -> None:
        self.model, self.family, self.scores = model, family_of(model), scorer(model)

        # Outputs may be in any unit, so a sample of them sets the scale.
        margins, rng = [], np.random.default_rng(0)

        def policy(steps: Steps) -> NDArray[np.intp]:
            scores = self.scores(steps.packed)
            margins.append(np.diff(np.sort(scores)[:, -2:]))
            return np.asarray(scores.argmax(axis=1))

        pairs = [simulate_pair(rng, 60, random_profile(rng)) for _ in range(8)]
        walk(pairs, policy, family=self.family, skip=isinstance(self.family, Dotplot), bridge=False)
        margin = float(np.concatenate(margins).mean())
        if not 0 < margin < np.inf:
            raise InputError("the teacher's outputs are all alike, or not finite. Has it been trained?")
        self._scale = _RUNNER_UP_REGRET / margin

    def __repr__(self) -> str:
        return f"weights {weights_digest(self.model)}"

    def regrets(self, packed: NDArray[np.uint8]) -> NDArray[np.float32]:
        scores = self.scores(packed)
        shortfall = scores.max(axis=1, keepdims=True) - scores
        return np.asarray(np.minimum(shortfall * self._scale, WORST_REGRET), np.float32)


@dataclass(frozen=True)
class Tutor:
    """Makes lessons for a dot-plot student, labelled by `network` or else by the exact programme."""

    family: Family
    scoring: Scoring
    network: NetworkTeacher | None = None

    STATES_A_PAIR = 20

    def collect(self, rng: np.random.Generator, count: int, student: Scorer | None) -> Lessons:
        """`count` lessons from simulated pairs."""
        return gather(count, self.STATES_A_PAIR, lambda pairs: self.label(rng, self.simulate(rng, pairs), student))

    def simulate(self, rng: np.random.Generator, count: int) -> list[Pair]:
        return [random_pair(rng, self.family.forward) for _ in range(count)]

    def label(self, rng: np.random.Generator, pairs: list[Pair], student: Scorer | None) -> list[Lessons]:
        """Labels the states of the student's walks, so that it meets its own mistakes. With none, the teacher walks."""
        max_gap = self.family.forward
        teacher, parts = self.network or Teacher(pairs, self.scoring, max_gap), []

        def policy(steps: Steps) -> NDArray[np.intp]:
            if isinstance(teacher, Teacher):
                regrets = teacher.regrets(steps.pair, steps.target_at, steps.query_at)
            else:
                regrets = teacher.regrets(steps.packed)
            # Left out: states at the band's edge, and those whose best move is a gap too long for the network.
            useful = (abs(regrets).max(axis=1) < 1000) & (regrets.min(axis=1) == 0) & ~steps.reverse
            parts.append(Lessons(steps.packed[useful], np.minimum(regrets[useful], WORST_REGRET)))
            moves = (-regrets if student is None else student(steps.packed)).argmax(axis=1)
            detours = max_gap + rng.integers(-min(3, max_gap), min(3, max_gap) + 1, len(moves))
            return np.where(rng.random(len(moves)) < _DETOURS, detours, moves)

        walk(pairs, policy, self.scoring, self.family)
        return parts


def gather(count: int, states_a_pair: int, label_new_pairs: Callable[[int], list[Lessons]]) -> Lessons:
    """Asks for the lessons of more pairs until there are `count`."""
    parts: list[Lessons] = []
    while (missing := count - sum(len(part.packed) for part in parts)) > 0:
        parts += label_new_pairs(min(_PAIRS_AT_ONCE, missing // states_a_pair + 1))
    packed, regrets = zip(*parts, strict=True)
    return Lessons(np.concatenate(packed)[:count], np.concatenate(regrets)[:count])


def random_pair(rng: np.random.Generator, max_gap: int) -> Pair:
    """A simulated pair whose lengths are near enough for the exact teacher's band."""
    while True:
        target, query = simulate_pair(rng, _PAIR_BASES, random_profile(rng))
        if abs(len(target) - len(query)) <= BAND - max_gap - 8:
            return target, query
