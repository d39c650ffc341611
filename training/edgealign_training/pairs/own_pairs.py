"""A user's pairs, cut into pieces that are related from end to end."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgealign import Aligner, InputError, Scoring
from edgealign.engine.letters import reverse_complement
from edgealign.engine.pairs import Pair

FEWEST_PAIRS = 5
MOST_BASES = 10_000_000

_FEWEST_MATCHES = 30
_LEAST_IDENTITY = 0.6
_HELD_OUT_SHARE = 0.2

# The exact programme's band must hold a piece and the longest move.
_MOST_DRIFT = 16


class Related(NamedTuple):
    target: str
    query: str
    matches: NDArray[np.int32]  # The target's place and the query's, a row for each match of an alignment.

    def piece(self, first: int, count: int) -> Pair:
        """The part of the pair from match number `first` on, with `count` matches in all."""
        (target_from, query_from), (target_to, query_to) = self.matches[first : first + count][[0, -1]]
        return self.target[target_from : target_to + 1], self.query[query_from : query_to + 1]


class Pieces:
    """A source of pairs. Each piece holds a number of matches drawn from `lengths`, unless its pair ends first."""

    def __init__(self, pairs: list[Related], lengths: tuple[int, int]) -> None:
        self._pairs, self._lengths = pairs, lengths
        self._starts = np.cumsum([0, *(len(pair.matches) for pair in pairs)])

    def __call__(self, rng: np.random.Generator) -> Pair:
        place = rng.integers(self._starts[-1])
        index = np.searchsorted(self._starts, place, side="right") - 1
        pair, first = self._pairs[int(index)], int(place - self._starts[index])
        diagonals = np.diff(pair.matches[first : first + rng.integers(*self._lengths)])[:, 0]
        return pair.piece(first, 1 + int(np.flatnonzero(abs(diagonals - diagonals[0]) <= _MOST_DRIFT)[-1]))


def related_pairs(pairs: Iterable[Pair], scoring: Scoring) -> tuple[list[Related], int]:
    """The distinct, related pairs in the first MOST_BASES, on the target's strand, and how many pairs were read."""
    aligner, related, read, bases = Aligner(scoring=scoring), {}, 0, 0
    for pair in pairs:
        read += 1
        target, query = (sequence.upper().replace("U", "T") for sequence in pair)
        alignment = aligner.align(target, query)
        if alignment.matches >= max(_FEWEST_MATCHES, _LEAST_IDENTITY * (alignment.matches + alignment.edits)):
            query = reverse_complement(query) if alignment.strand == "-" else query
            lengths, operations = zip(*alignment.runs, strict=True)
            columns = np.repeat(operations, lengths)
            places = np.cumsum([columns != "I", columns != "D"], axis=1, dtype=np.int32).T - 1
            related[target, query] = Related(target, query, places[columns == "="])
        if (bases := bases + len(query)) >= MOST_BASES:
            break
    if len(related) < FEWEST_PAIRS:
        raise InputError(
            f"only {len(related)} of {read} pairs are distinct, {_LEAST_IDENTITY:.0%} identical from end to end and "
            f"hold {_FEWEST_MATCHES} matches. Fine-tuning needs {FEWEST_PAIRS}. Cut the references of raw reads to "
            "where `edgealign map` puts them."
        )
    return list(related.values()), read


def split(pairs: list[Related], seed: int) -> tuple[list[Related], list[Related]]:
    """The pairs to train on, and those held out."""
    shuffled = [pairs[index] for index in np.random.default_rng(seed).permutation(len(pairs))]
    held = round(len(pairs) * _HELD_OUT_SHARE)
    return shuffled[held:], shuffled[:held]
