"""The functions and structures of mapping.c.in, as Python sees them."""

import ctypes
import functools

from .host_library import ADDRESS, SIZE, WORD, HostLibrary

_RESULT = {
    "read": "(int64_t)read",
    **{name: f"mapping->place.{name}" for name in ("record", "target_start", "target_end", "query_start", "query_end")},
    "kind": "mapping->kind",
    "quality": "mapping->quality",
    "score": "mapping->totals.score",
    "reverse": "mapping->place.reverse",
    "matches": "mapping->totals.matches",
    "edits": "mapping->totals.edits",
    "bridged": "mapping->place.bridged",
    "decisions": "mapping->place.decisions",
}
BAD_LETTER, OUT_OF_MEMORY, UNSOUND = -1, -2, -3

_SIGNATURES = {
    "pack": (ADDRESS, WORD, ADDRESS),
    "list_seeds": (ADDRESS, WORD, WORD, WORD, ADDRESS),
    "free_batch": (ADDRESS,),
    "report": (ADDRESS, ADDRESS, ADDRESS, SIZE, ADDRESS, WORD, ADDRESS, SIZE),
    "map_reads": (ADDRESS, ADDRESS, ADDRESS, WORD, ADDRESS, ADDRESS, SIZE),
}
LIBRARY = HostLibrary("mapping.c.in", _RESULT, _SIGNATURES)
RESULT_LAYOUT = LIBRARY.result_layout


class CReference(ctypes.Structure):
    _fields_ = (
        *((name, ADDRESS) for name in ("words", "starts", "buckets", "entries")),
        *((name, WORD) for name in ("records", "seed_length", "bucket_bits", "position_mask")),
    )


class Buffer(ctypes.Structure):
    _fields_ = (("start", ADDRESS), ("size", SIZE), ("capacity", SIZE))

    def content(self) -> bytes:
        return bytes((ctypes.c_char * self.size).from_address(self.start)) if self.size else b""


class Batch(ctypes.Structure):
    _fields_ = (*((name, Buffer) for name in ("results", "cigars", "words", "mappings")), ("full", ctypes.c_bool))


@functools.cache
def without_a_model() -> ctypes.CDLL:
    """It indexes and reports, but does not map."""
    return LIBRARY.load({"ea_model.h": "#define EA_DIAGONALS 3\n"})
