"""The result of placing a read on a reference, and the limits on the settings for it."""

from numbers import Integral
from typing import NamedTuple

from .alignment import Alignment
from .errors import InputError
from .scoring import Scoring

DEFAULT_XDROP, MAX_XDROP = 400, 1_000_000


class Mapping(NamedTuple):
    """Where part of a read lies. Spans count from 0 and leave out their end; the query's is on the read as given."""

    target: str
    target_index: int
    target_start: int
    target_end: int
    query_start: int
    query_end: int
    kind: str
    """Is "primary", "supplementary" for another part of the read, or "secondary" for another place of the same part."""
    quality: int
    """From 0, where another place is as good, to 60."""
    cigar: str
    """Without clips. This and the rest are as in `Alignment`."""
    score: int
    strand: str
    matches: int
    edits: int
    bridged: int
    decisions: int

    @property
    def alignment(self) -> Alignment:
        return Alignment(*self[8:], *self[2:6])


def check_settings(scoring: Scoring, xdrop: int) -> None:
    if not isinstance(xdrop, Integral) or not 1 <= xdrop <= MAX_XDROP:
        raise InputError(f"xdrop is {xdrop!r}, but must be a whole number from 1 to {MAX_XDROP:,}.")
    if not scoring.match:
        raise InputError("local alignment needs a scoring in which a match scores above 0.")
