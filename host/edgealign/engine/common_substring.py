"""The papers' start: align outwards, both ways, from the longest common substring."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ..alignment import Alignment
from ..scoring import Scoring
from .pairs import Pair

_Ranks = NDArray[np.int64]


def longest_common_substring(target: str, query: str) -> tuple[int, int, int]:
    """Finds the longest substring of both, in n log n for each bit of its length: its start in each, and that length.

    Equal substrings get equal ranks, and two ranks that cover a longer substring give its rank.
    """
    letters = np.frombuffer(f"{target}N{query}N".upper().replace("U", "T").encode(), np.uint8)
    known = np.isin(letters, list(b"ACGT"))
    ranks, split = np.where(known, letters, 256 + np.arange(len(letters))), len(target) + 1
    if not _shared(ranks, split).any():
        return 0, 0, 0

    length = step = 1
    growing = True
    while step:
        longer = _extended(ranks, step)
        if fits := bool(_shared(longer, split).any()):
            ranks, length = longer, length + step
        growing &= fits
        step = length if growing else step // 2
    query_at = int(_shared(ranks, split).argmax())
    return int((ranks[:split] == ranks[split + query_at]).argmax()), query_at, length


def _extended(ranks: _Ranks, step: int) -> _Ranks:
    """The ranks of substrings that are `step` longer. Those that run off the end hold the last N, so stay unique."""
    following = np.pad(ranks, (0, step))[step:]
    return np.unique(ranks * (ranks.max() + 1) + following, return_inverse=True)[1]


def _shared(ranks: _Ranks, split: int) -> NDArray[np.bool_]:
    """For each place in the query, whether the target has its rank."""
    in_target = np.zeros(ranks.max() + 1, bool)
    in_target[ranks[:split]] = True
    return in_target[ranks[split:]]


def halves(pair: Pair) -> tuple[int, Pair, Pair]:
    """Cuts a pair at that substring: its length, the bases before it read backwards, and those after it."""
    target, query = pair
    target_at, query_at, length = longest_common_substring(target, query)
    before = target[:target_at][::-1], query[:query_at][::-1]
    return length, before, (target[target_at + length :], query[query_at + length :])


def joined(length: int, sides: Sequence[Alignment], scoring: Scoring) -> Alignment:
    before, after = sides
    runs = groupby([*before.runs[::-1], *[(length, "=")][:length], *after.runs], key=lambda run: run[1])
    cigar = "".join(f"{sum(size for size, _ in parts)}{operation}" for operation, parts in runs)
    score, matches = before.score + after.score + length * scoring.match, before.matches + after.matches + length
    edits, bridged, decisions = (
        getattr(before, name) + getattr(after, name) for name in ("edits", "bridged", "decisions")
    )
    spans = 0, before.target_end + length + after.target_end, 0, before.query_end + length + after.query_end
    return Alignment(cigar, score, "+", matches, edits, bridged, decisions, *spans)
