"""Alignment with free ends, around a core that returns the whole of both sequences."""

import re
from collections.abc import Callable

from ..alignment import Alignment
from ..scoring import Scoring
from .pairs import Pair, check_pairs

_FIRST_GAP = re.compile(r"(\d+)([ID])")
_PADDING = "Nn"


def aligned(align: Callable[[list[Pair]], list[Alignment]], pairs: list[Pair], scoring: Scoring) -> list[Alignment]:
    """Leaves out the Ns that pad a sequence's ends, and then a gap that starts or ends its alignment."""
    check_pairs(pairs)
    results = align([(target.strip(_PADDING), query.strip(_PADDING)) for target, query in pairs])
    return [_without_end_gaps(result, pair, scoring) for result, pair in zip(results, pairs, strict=True)]


def _without_end_gaps(whole: Alignment, pair: Pair, scoring: Scoring) -> Alignment:
    cigar, first, last = whole.cigar, {"I": 0, "D": 0}, {"I": 0, "D": 0}
    if gap := _FIRST_GAP.match(cigar):
        first[gap[2]], cigar = int(gap[1]), cigar[gap.end() :]
    if cigar.endswith(("I", "D")):
        before = cigar[:-1].rstrip("0123456789")
        last[cigar[-1]], cigar = int(cigar[len(before) : -1]), before
    gaps = [length for length in (*first.values(), *last.values()) if length]
    head, tail = (first["I"], last["I"]) if whole.strand == "+" else (last["I"], first["I"])
    target_at, query_at = (len(sequence) - len(sequence.lstrip(_PADDING)) for sequence in pair)
    return whole._replace(
        cigar=cigar,
        score=whole.score + len(gaps) * scoring.gap_open + sum(gaps) * scoring.gap_extend,
        edits=whole.edits - sum(gaps),
        bridged=max(whole.bridged - head - tail, 0),
        target_start=target_at + first["D"],
        target_end=target_at + whole.target_end - last["D"],
        query_start=query_at + head,
        query_end=query_at + whole.query_end - tail,
    )
