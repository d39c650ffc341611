"""Carries pairs to the core on this processor, and results back."""

import ctypes
import mmap
import threading
from array import array
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import astuple
from itertools import chain

from ..alignment import Alignment
from ..errors import InputError
from ..scoring import Scoring
from .host_library import ADDRESS, SIZE, HostLibrary
from .letters import MAX_LENGTH, check_sequence
from .method import Method
from .threads import BATCH_ITEMS, BATCH_LETTERS

Pair = tuple[str, str]

# These can hold two strings without being a target and then a query.
_NOT_PAIRS = (str, Set, Mapping)

_RESULT = {
    "score": "pair->walker.totals.score",
    "reverse": "pair->query.reverse",
    "matches": "pair->walker.totals.matches",
    "edits": "pair->walker.totals.edits",
    "bridged": "pair->walker.totals.bridged",
    "decisions": "pair->walker.totals.decisions",
    "target_end": "pair->target.length",
    "query_end": "pair->query.length",
}
_SIGNATURES = {
    "align_pairs": (ADDRESS, ADDRESS, SIZE, ADDRESS, ADDRESS, ADDRESS),
    "start_walks": (ADDRESS, ADDRESS, SIZE, ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS),
    "move_walks": (ADDRESS, ADDRESS, SIZE, ADDRESS),
    "close_walks": (ADDRESS, SIZE, ADDRESS, ADDRESS),
}
LIBRARY = HostLibrary("binding.c.in", _RESULT, _SIGNATURES)
_RESULT_LAYOUT = LIBRARY.result_layout

_BAD_LETTER = "a sequence holds a letter that is not a nucleotide."


def scoring_bytes(scoring: Scoring) -> bytes:
    return bytes(astuple(scoring))


def settings_bytes(scoring: Scoring, method: Method) -> bytes:
    return scoring_bytes(scoring) + bytes([method.without])


def join_pairs(pairs: Sequence[Pair]) -> tuple[bytes, bytes]:
    """All the letters end to end, and each sequence's length. After an error, `check_pairs` finds the cause."""
    sequences = list(chain.from_iterable(pairs))
    if set(map(len, pairs)) - {2} or any(issubclass(kind, _NOT_PAIRS) for kind in set(map(type, pairs))):
        raise TypeError
    lengths = list(map(len, sequences))
    if max(lengths, default=0) > MAX_LENGTH:
        raise ValueError
    return "".join(sequences).encode("ascii", "replace"), array("I", lengths).tobytes()


def check_pairs(pairs: Sequence[Pair]) -> None:
    for number, pair in enumerate(pairs, 1):
        is_sequence = isinstance(pair, Collection) and not isinstance(pair, _NOT_PAIRS)
        if not is_sequence or [isinstance(sequence, str) for sequence in pair] != [True, True]:
            raise InputError(f"pair {number:,} is not two strings in a tuple, a target and then a query.")
        check_sequence(pair[0], f"pair {number:,}: target")
        check_sequence(pair[1], f"pair {number:,}: query")


class Output:
    """Room for the results of up to `pairs` pairs of `letters` letters in all. Only what is written takes memory."""

    def __init__(self, pairs: int, letters: int) -> None:
        self._cigars_at = pairs * _RESULT_LAYOUT.size
        self.memory = mmap.mmap(-1, self._cigars_at + 2 * letters + pairs + 1, mmap.MAP_PRIVATE)
        self.results = ctypes.byref(ctypes.c_char.from_buffer(self.memory))
        self.cigars = ctypes.byref(ctypes.c_char.from_buffer(self.memory, self._cigars_at))

    def alignments(self, count: int, cigar_bytes: int) -> list[Alignment]:
        cigars = self.memory[self._cigars_at : self._cigars_at + cigar_bytes].decode().split("\n")
        results = _RESULT_LAYOUT.iter_unpack(self.memory[: count * _RESULT_LAYOUT.size])
        make = tuple.__new__
        return [
            make(Alignment, (cigar, score, "+-"[reverse], matches, edits, bridged, decisions, 0, target, 0, query))
            for cigar, (score, reverse, matches, edits, bridged, decisions, target, query) in zip(
                cigars, results, strict=False
            )
        ]


class _ThreadMemory(threading.local):
    def __init__(self) -> None:
        self.output = Output(BATCH_ITEMS, BATCH_LETTERS)


_memory = _ThreadMemory()


class PairAligner:
    """Aligns on this machine. Threads may share one. Bad input raises a TypeError or a ValueError, with no cause."""

    def __init__(self, model_sources: Mapping[str, str], scoring: Scoring, method: Method) -> None:
        library = LIBRARY.load(model_sources)
        self._align_pairs, self._align_pair = library.align_pairs, library.align_pair
        self._settings = settings_bytes(scoring, method)

    def batch(self, pairs: Sequence[Pair]) -> list[Alignment]:
        letters, lengths = join_pairs(pairs)
        output = _memory.output if len(letters) <= BATCH_LETTERS else Output(len(pairs), len(letters))
        size = self._align_pairs(letters, lengths, len(pairs), self._settings, output.results, output.cigars)
        if size < 0:
            raise ValueError(_BAD_LETTER)
        return output.alignments(len(pairs), size)

    def one(self, target: str, query: str) -> Alignment:
        """A batch of one would take longer in Python than a short pair takes in C."""
        if len(target) + len(query) > BATCH_LETTERS:
            return self.batch([(target, query)])[0]
        letters, output = "".join((target, query)).encode("ascii"), _memory.output
        size = self._align_pair(letters, len(target), len(query), self._settings, output.results)
        if size < 0:
            raise ValueError(_BAD_LETTER)
        score, reverse, matches, edits, bridged, decisions, end, query_end = _RESULT_LAYOUT.unpack_from(output.memory)
        cigar, strand = output.memory[_RESULT_LAYOUT.size : size].decode(), "+-"[reverse]
        return tuple.__new__(
            Alignment, (cigar, score, strand, matches, edits, bridged, decisions, 0, end, 0, query_end)
        )
