"""Local alignment of reads to a reference."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from collections.abc import Mapping as Table
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from .alignment import Alignment
from .engine import mapping_library
from .engine.letters import MAX_LENGTH
from .engine.pairs import scoring_bytes
from .errors import BoardError, InputError
from .scoring import Scoring

if TYPE_CHECKING:
    from .reference import Reference

DEFAULT_XDROP, MAX_XDROP = 400, 1_000_000

_KINDS = ("primary", "supplementary", "secondary")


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


class Mapper:
    """Maps on this machine. Threads may share one."""

    def __init__(self, model_sources: Table[str, str], reference: "Reference", scoring: Scoring, xdrop: int) -> None:
        check_settings(scoring, xdrop)
        self._reference = reference
        self._map_reads = mapping_library.LIBRARY.load(model_sources).map_reads
        self._settings = reference.as_c(), scoring_bytes(scoring), int(xdrop)

    def map_reads(self, reads: Sequence[str]) -> list[list[Mapping]]:
        """A read that is no string of nucleotides raises a TypeError or a ValueError, which does not name it."""
        lengths = list(map(len, reads))
        if max(lengths, default=0) > MAX_LENGTH:
            raise ValueError("a read is too long.")
        batch = "".join(reads).encode("ascii", "replace"), array("I", lengths).tobytes(), len(reads)
        return _collect(lambda out: self._map_reads(out, *self._settings, *batch), self._reference, len(reads))


def from_words(words: Sequence[int], reference: "Reference", read: bytes, scoring: Scoring) -> list[Mapping]:
    """The mappings in what `ea_map` wrote on a board."""
    arguments = reference.as_c(), scoring_bytes(scoring), 0, read, len(read), array("I", words).tobytes(), len(words)
    return _collect(lambda out: mapping_library.without_a_model().report(out, *arguments), reference, 1)[0]


def _collect(call: Callable[[object], int], reference: "Reference", reads: int) -> list[list[Mapping]]:
    batch = mapping_library.Batch()
    try:
        status = call(ctypes.byref(batch))
        results, cigars = batch.results.content(), batch.cigars.content().decode().split("\n")
    finally:
        mapping_library.without_a_model().free_batch(ctypes.byref(batch))
    if status == mapping_library.BAD_LETTER:
        raise ValueError("a read holds a letter that is not a nucleotide.")
    if status == mapping_library.OUT_OF_MEMORY:
        raise MemoryError
    if status == mapping_library.UNSOUND:
        raise BoardError("the alignments that came back do not fit the read and the reference.")

    mappings: list[list[Mapping]] = [[] for _ in range(reads)]
    make, names = tuple.__new__, reference.names
    for cigar, row in zip(cigars, mapping_library.RESULT_LAYOUT.iter_unpack(results), strict=False):
        read, record, start, end, first, last, kind, quality, score, reverse, matches, edits, bridged, decisions = row
        place = names[record], record, start, end, first, last, _KINDS[kind], quality
        alignment = cigar, score, "+-"[reverse], matches, edits, bridged, decisions
        mappings[read].append(make(Mapping, place + alignment))
    return mappings
