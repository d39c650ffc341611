"""Lessons for the papers' algorithm: a move at every base, with no bridge to fall back on."""

import numpy as np
from numpy.typing import NDArray

from edgealign.engine.families import Image
from edgealign.engine.pairs import Pair
from edgealign.stepping import Walks

from ..pairs.simulator import random_profile, simulate_pair
from ..pairs.teacher import window_regrets
from .lessons import WORST_REGRET, Lessons, Scorer, Tutor

REACH = 6
"""How far apart the paper's student can compare bases. A teacher that saw further would have it leap at random."""

COLOUR_NUMBERS = np.array([1, 2, 4], np.float32)
"""Weights for red, green and blue that turn each letter's colour into its own number."""

# Walks are short, or those that are lost for good would crowd out all others. A quarter meet their pair's end.
_MOVES = 80
_PAIR_BASES = (20, 260)

# Most states start with a run of matches, and teach little.
_PLAIN_RUN = 3
_PLAIN_SHARE = 0.12

_DETOURS = 0.02
_MEAN_DETOUR = 3


class ImageTutor(Tutor):
    """Makes lessons for an image student."""

    family: Image

    STATES_A_PAIR = _MOVES // 3

    def simulate(self, rng: np.random.Generator, count: int) -> list[Pair]:
        return [simulate_pair(rng, length, random_profile(rng)) for length in rng.integers(*_PAIR_BASES, count)]

    def label(self, rng: np.random.Generator, pairs: list[Pair], student: Scorer | None) -> list[Lessons]:
        """Labels the states of the student's walks, or of the teacher's if there is no student yet.

        An image does not show whether a gap is open, but the exact labels allow for it. So the student learns the
        move that is best on average, which opens a gap as early as it can and does not break it at a chance match.
        """
        family, scoring, network = self.family, self.scoring, self.network
        walks = Walks(pairs, scoring, family, skip=False, bridge=False)
        # A network may draw its images otherwise, so it walks alongside.
        alongside = Walks(pairs if network else [], scoring, network.family if network else family, False, False)
        last_move, detour_left = np.zeros((2, len(pairs)), np.intp)
        parts = []
        for _ in range(_MOVES):
            if not len(steps := walks.steps):
                break
            query, target = _letters(steps.inputs, family)
            kept = (query != target)[:, :_PLAIN_RUN].any(axis=1) | (rng.random(len(steps)) < _PLAIN_SHARE)
            moves = np.full(len(steps), family.forward)
            if kept.any():
                if network:
                    regrets = network.regrets(alongside.steps.packed[kept])
                else:
                    regrets = window_regrets(query[kept], target[kept], last_move[steps.pair[kept]], scoring, REACH)
                parts.append(Lessons(steps.packed[kept], np.minimum(regrets, WORST_REGRET)))
                moves[kept] = (-regrets if student is None else student(steps.packed[kept])).argmax(axis=1)

            going_on = detour_left[steps.pair] > 0
            starting = ~going_on & (rng.random(len(steps)) < _DETOURS)
            moves[going_on] = last_move[steps.pair[going_on]]
            moves[starting] = rng.integers(1, family.moves, starting.sum())
            detour_left[steps.pair[starting]] = rng.geometric(1 / _MEAN_DETOUR, starting.sum())
            detour_left[steps.pair] -= going_on | starting
            last_move[steps.pair] = moves
            walks.move(moves)
            if network:
                alongside.move(moves)
        return parts


def _letters(images: NDArray[np.float32], family: Image) -> NDArray[np.uint8]:
    """The query's windows and the target's, as a number for each colour. White matching white steers to the end."""
    colours = images[:, :: family.pixels, :: family.pixels] @ COLOUR_NUMBERS
    return np.moveaxis(colours.astype(np.uint8), 2, 0)
