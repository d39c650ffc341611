"""Drives the core's walker from Python, many pairs in step, for a policy that works on batches."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .alignment import Alignment
from .engine.families import DEFAULT_FAMILY, Family
from .engine.method import Method
from .engine.pairs import LIBRARY, Output, Pair, check_pairs, join_pairs, settings_bytes
from .scoring import DEFAULT_SCORING, Scoring

# Each walk holds about 35 KB.
_WALKS_AT_ONCE = 4096
_FACTS = 6
_ON_SOLVED = ctypes.CFUNCTYPE(None, ctypes.c_bool, ctypes.c_uint32, ctypes.c_uint32)


@dataclass(frozen=True)
class Steps:
    """The walks that wait for a move."""

    family: Family
    packed: NDArray[np.uint8]
    pair: NDArray[np.intp]
    target_at: NDArray[np.intp]
    query_at: NDArray[np.intp]
    decisions: NDArray[np.intp]
    """Moves since the walk started, or started again."""
    reverse: NDArray[np.bool_]
    """Whether the walk has started again on the query's reverse complement."""
    matched: NDArray[np.bool_]
    """Whether the two bases at hand match, as they can only with skipping off."""

    def __len__(self) -> int:
        return len(self.pair)

    @property
    def inputs(self) -> NDArray[np.float32]:
        return self.family.unpack(self.packed)


Policy = Callable[[Steps], ArrayLike]
OnSolved = Callable[[bool, int, int], object]
"""Is given the strand, the start and the end of each span of a query that dynamic programming placed."""


class Walks:
    """Walks that move together. `first` is the number that `steps` gives to the first pair."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        scoring: Scoring = DEFAULT_SCORING,
        family: Family = DEFAULT_FAMILY,
        skip: bool = True,
        bridge: bool = True,
        first: int = 0,
        free_ends: bool = False,
        on_solved: OnSolved | None = None,
    ) -> None:
        self._library, self._family, self._first = _library(family), family, first
        self._letters, lengths = join_pairs(pairs)
        self._output = Output(len(pairs), len(self._letters))
        self._walks = np.empty((len(pairs), ctypes.c_size_t.in_dll(self._library, "walk_bytes").value), np.uint8)
        self._rows = np.empty((len(pairs), _FACTS + -(-family.input_bytes // 4)), np.uint32)
        self._on_solved = on_solved and _ON_SOLVED(on_solved)
        job = self._letters, lengths, len(pairs), settings_bytes(scoring, Method(skip, bridge, free_ends=free_ends))
        memory = self._walks.ctypes.data, self._output.cigars, self._rows.ctypes.data
        self._read(self._library.start_walks(*job, *memory, self._on_solved))

    def move(self, moves: ArrayLike) -> None:
        """One for each of `steps`."""
        waiting, moves = len(self.steps), np.ascontiguousarray(moves, np.int32)
        if moves.shape != (waiting,) or (moves.view(np.uint32) >= self._family.moves).any():
            raise ValueError(f"a policy must return {waiting} moves, each from 0 to {self._family.moves - 1}")
        self._read(
            self._library.move_walks(self._walks.ctypes.data, self._rows.ctypes.data, waiting, moves.ctypes.data)
        )

    def alignments(self) -> list[Alignment]:
        """Once no walk waits."""
        if len(self.steps):
            raise ValueError(f"{len(self.steps)} walks still wait for a move")
        return list(self._alignments)

    @functools.cached_property
    def _alignments(self) -> list[Alignment]:
        count, output = len(self._walks), self._output
        size = self._library.close_walks(self._walks.ctypes.data, count, output.results, output.cigars)
        return output.alignments(count, size)

    def _read(self, waiting: int) -> None:
        pair, target_at, query_at, decisions, reverse, matched = self._rows[:waiting, :_FACTS].T.astype(np.intp)
        packed = self._rows.view(np.uint8)[:waiting, 4 * _FACTS :][:, : self._family.input_bytes].copy()
        places = pair + self._first, target_at, query_at, decisions
        self.steps = Steps(self._family, packed, *places, reverse > 0, matched > 0)


def walk(
    pairs: Sequence[Pair],
    policy: Policy,
    scoring: Scoring = DEFAULT_SCORING,
    family: Family = DEFAULT_FAMILY,
    skip: bool = True,
    bridge: bool = True,
    free_ends: bool = False,
    on_solved: OnSolved | None = None,
) -> list[Alignment]:
    """Aligns the pairs with the moves that `policy` gives: one for each waiting walk."""
    check_pairs(pairs)
    alignments = []
    for first in range(0, len(pairs), _WALKS_AT_ONCE):
        walks = Walks(pairs[first : first + _WALKS_AT_ONCE], scoring, family, skip, bridge, first, free_ends, on_solved)
        while len(walks.steps):
            walks.move(policy(walks.steps))
        alignments += walks.alignments()
    return alignments


def shape_only_model(family: Family) -> dict[str, str]:
    return {"ea_model.h": "".join(f"#define {name} {value}\n" for name, value in family.defines.items())}


@functools.cache
def _library(family: Family) -> ctypes.CDLL:
    return LIBRARY.load(shape_only_model(family))
