"""The exact teacher: what each move adds to the cost of the best alignment that is still possible."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgealign import Scoring
from edgealign.engine.pairs import Pair

BAND = 48
"""Diagonals to each side of the one on which a pair ends."""

_UNREACHABLE = 1 << 28
_PAIRS_IN_CACHE = 256


class Teacher:
    """Solves pairs of A, C, G and T backwards from their ends."""

    def __init__(self, pairs: Sequence[Pair], scoring: Scoring, max_gap: int) -> None:
        self.mismatch, self._open, self._extend = whole_costs(scoring)
        self._target_length, self._query_length = np.array([list(map(len, pair)) for pair in pairs]).T

        gaps = np.arange(-max_gap, max_gap + 1)
        self._move_cost = np.where(gaps == 0, self.mismatch, self._open + self._extend * abs(gaps))
        self._target_step = np.where(gaps == 0, 1, np.maximum(gaps, 0))
        self._query_step = np.where(gaps == 0, 1, np.maximum(-gaps, 0))

        rows = int(self._query_length.max())
        self._costs = np.empty((len(pairs), rows + 1, 2 * BAND + 1), np.int32)
        for first in range(0, len(pairs), _PAIRS_IN_CACHE):
            self._solve(pairs[first : first + _PAIRS_IN_CACHE], self._costs[first : first + _PAIRS_IN_CACHE])

    def remaining_cost(
        self, pair: NDArray[np.intp], target_at: NDArray[np.intp], query_at: NDArray[np.intp]
    ) -> NDArray[np.int32]:
        """The least cost from each place to the pair's end; huge outside the band."""
        query_left = self._query_length[pair] - query_at
        lane = self._target_length[pair] - target_at - query_left + BAND
        inside = (lane >= 0) & (lane <= 2 * BAND) & (query_left >= 0)
        cell = (pair * self._costs.shape[1] + query_left) * self._costs.shape[2] + lane
        return np.where(inside, self._costs.take(cell, mode="clip"), _UNREACHABLE)

    def regrets(
        self, pair: NDArray[np.intp], target_at: NDArray[np.intp], query_at: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """For walks that stand at a mismatch, a row each: what each move loses, in mismatches."""
        after = self.remaining_cost(
            pair[:, None], target_at[:, None] + self._target_step, query_at[:, None] + self._query_step
        )
        lost = after + self._move_cost - self.remaining_cost(pair, target_at, query_at)[:, None]
        return np.asarray(lost / self.mismatch, np.float32)

    def _solve(self, pairs: Sequence[Pair], costs: NDArray[np.int32]) -> None:
        rows, lanes = costs.shape[1] - 1, costs.shape[2]
        targets = _backwards([target for target, _ in pairs], BAND, rows + lanes)
        queries = _backwards([query for _, query in pairs], 0, rows)
        ramp = (np.arange(lanes, dtype=np.int32) * self._extend)[:, None]

        best = np.full((lanes, len(pairs)), _UNREACHABLE, np.int32)
        insertion = best.copy()
        best[BAND] = 0
        for row in range(rows + 1):
            if row:
                insertion[:-1] = np.minimum(insertion[1:], best[1:] + self._open) + self._extend
                best += (targets[row - 1 : row - 1 + lanes] != queries[row - 1]) * np.int32(self.mismatch)
                np.minimum(best, insertion, out=best)
            # A running minimum by doubling, which is several times faster than np.minimum.accumulate.
            deletion = best - ramp
            for reach in 1 << np.arange((lanes - 1).bit_length()):
                deletion[reach:] = np.minimum(deletion[reach:], deletion[:-reach])
            np.minimum(best, deletion + (ramp + self._open), out=best)
            costs[:, row] = best.T


def window_regrets(
    query: NDArray[np.uint8], target: NDArray[np.uint8], last_move: NDArray[np.intp], scoring: Scoring, reach: int
) -> NDArray[np.float32]:
    """For windows of letters, a row each: what forward, an insertion and a deletion of one base lose, in mismatches.

    Exact over the paths that stay within `reach` diagonals, and end freely where the window does.
    To repeat `last_move` goes on with a gap, and opens none.
    """
    mismatch, opening, extend = whole_costs(scoring)
    query, target, lanes = query.T.copy(), target.T.copy(), np.arange(-reach, reach + 1)
    # Wavefronts of equal query_at + target_at, each with an unreachable lane on either side.
    best, beyond, insertion, deletion = np.full((4, len(lanes) + 2, len(last_move)), _UNREACHABLE, np.int32)
    best[1:-1] = beyond[1:-1] = 0
    for front in reversed(range(2 * len(query) - reach)):
        forward = beyond[1:-1] + np.int32(mismatch) * (query[(front - lanes) // 2] != target[(front + lanes) // 2])
        insertion[1:-1] = np.minimum(best[:-2], insertion[:-2]) + extend
        deletion[1:-1] = np.minimum(best[2:], deletion[2:]) + extend
        best, beyond = beyond, best
        best[1:-1] = np.minimum(forward, np.minimum(insertion, deletion)[1:-1] + opening)
    gaps = [gap[reach + 1] + opening * (last_move != move) for move, gap in enumerate((insertion, deletion), 1)]
    costs = np.stack([forward[reach], *gaps], axis=1)
    return np.asarray((costs - costs.min(axis=1, keepdims=True)) / mismatch, np.float32)


def whole_costs(scoring: Scoring) -> tuple[int, int, int]:
    """The costs of a mismatch, a gap and a base in it: twice the score lost against matching every base, so whole."""
    return 2 * (scoring.match + scoring.mismatch), 2 * scoring.gap_open, 2 * scoring.gap_extend + scoring.match


def _backwards(sequences: Sequence[str], padding: int, length: int) -> NDArray[np.uint8]:
    """The sequences as columns of bytes: `padding` blanks, then the letters from the last."""
    text = "".join((" " * padding + sequence[::-1]).ljust(length)[:length] for sequence in sequences)
    return np.ascontiguousarray(np.frombuffer(text.encode(), np.uint8).reshape(len(sequences), length).T)
