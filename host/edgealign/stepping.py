"""Drives the core's walker from Python, many pairs in step, for a policy that works on batches."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .alignment import Alignment
from .engine import binding
from .engine.families import DEFAULT_FAMILY, Family
from .engine.method import Method
from .engine.pairs import Output, Pair, check_pairs, join_pairs
from .scoring import DEFAULT_SCORING, Scoring

# Each walk holds about 35 KB.
_WALKS_AT_ONCE = 4096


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
        ffi = binding.ffi()
        self._count, self._walks = (
            len(pairs),
            ffi.from_buffer(np.empty((len(pairs), self._library.walk_bytes()), np.uint8)),
        )
        self._facts = [name for name, _ in ffi.typeof("step").fields]
        self._rows = np.empty((len(pairs), len(self._facts) + -(-family.input_bytes // 4)), np.uint32)
        self._on_solved = ffi.callback("span_callback", on_solved) if on_solved else ffi.NULL
        settings = binding.settings(scoring, without=Method(skip, bridge, free_ends=free_ends).without)
        memory = self._walks, self._output.cigars, ffi.from_buffer(self._rows)
        self._read(self._library.start_walks(self._letters, lengths, len(pairs), settings, *memory, self._on_solved))

    def move(self, moves: ArrayLike) -> None:
        """Makes a move in each of the walks in `steps`."""
        waiting, moves = len(self.steps), np.ascontiguousarray(moves, np.int32)
        if moves.shape != (waiting,) or (moves.view(np.uint32) >= self._family.moves).any():
            raise ValueError(f"a policy must return {waiting} moves, each from 0 to {self._family.moves - 1}")
        self._read(
            self._library.move_walks(self._walks, binding.ffi().from_buffer(self._rows), waiting, moves.tobytes())
        )

    def alignments(self) -> list[Alignment]:
        """The pairs' results, once no walk waits."""
        if len(self.steps):
            raise ValueError(f"{len(self.steps)} walks still wait for a move")
        return list(self._alignments)

    @functools.cached_property
    def _alignments(self) -> list[Alignment]:
        size = self._library.close_walks(self._walks, self._count, self._output.results, self._output.cigars)
        return self._output.alignments(self._count, size)

    def _read(self, waiting: int) -> None:
        facts = dict(zip(self._facts, self._rows[:waiting, : len(self._facts)].T.astype(np.intp), strict=True))
        facts |= {"pair": facts["pair"] + self._first, "reverse": facts["reverse"] > 0, "matched": facts["matched"] > 0}
        packed = self._rows.view(np.uint8)[:waiting, 4 * len(self._facts) :][:, : self._family.input_bytes].copy()
        self.steps = Steps(self._family, packed, **facts)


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


@functools.cache
def _library(family: Family) -> Any:
    """The walker for a family's observations, without a model."""
    header = "".join(f"#define {name} {value}\n" for name, value in family.defines.items())
    return binding.load({"ea_model.h": header}, "pairs.c")
