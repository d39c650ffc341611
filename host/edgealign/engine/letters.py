"""Letters, packed bases and CIGARs, by the core's own code."""

import ctypes
import functools
from array import array
from collections.abc import Sequence

from edgealign_codegen.toolchain.compiler import build_library

from ..errors import InputError
from ..resources import aligner_sources

MAX_LENGTH = 1_000_000_000
BLOCK_BASES = 1024

_WORD_BYTES = 12
_LONGEST_RUN_TEXT = 11
_COMPLEMENT = str.maketrans("ACGTURYKMBDHVacgturykmbdhv", "TGCAAYRMKVHDBtgcaayrmkvhdb")


class _Text(ctypes.Structure):
    _fields_ = (("letters", ctypes.c_char_p), ("length", ctypes.c_uint32), ("reverse", ctypes.c_bool))


class _Cigar(ctypes.Structure):
    _fields_ = (
        ("text", ctypes.c_void_p),
        ("capacity", ctypes.c_size_t),
        ("length", ctypes.c_size_t),
        ("overflowed", ctypes.c_bool),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    sources = {name: text for name, text in aligner_sources().items() if name == "ea_text.c" or name.endswith(".h")}
    library = ctypes.CDLL(str(build_library(sources)))
    library.ea_first_bad_letter.argtypes = (ctypes.c_char_p, ctypes.c_size_t)
    library.ea_first_bad_letter.restype = ctypes.c_size_t
    library.ea_cigar_write.argtypes = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)
    return library


def first_bad_letter(text: str) -> int | None:
    """The index of the first character that is no IUPAC nucleotide code."""
    at: int = _library().ea_first_bad_letter(text.encode("ascii", "replace"), len(text))
    return at if at < len(text) else None


def check_sequence(text: str, role: str) -> bytes:
    """The sequence as the core takes it. `role` names it in errors."""
    if not isinstance(text, str):
        raise InputError(f"{role} is a {type(text).__name__}, not a string. Convert it with str() or .decode().")
    if len(text) > MAX_LENGTH:
        raise InputError(f"{role} has {len(text):,} bases; the limit is {MAX_LENGTH:,}.")
    if (at := first_bad_letter(text)) is not None:
        raise InputError(f"{role}: {text[at]!r} at base {at + 1:,} is not a nucleotide.")
    return text.encode("ascii")


def pack_block(sequence: bytes, block: int, reverse: bool) -> bytes:
    """The block's ea_words, as far as they hold a base."""
    bases = min(len(sequence) - block * BLOCK_BASES, BLOCK_BASES)
    if block < 0 or bases <= 0:
        raise IndexError(f"a sequence of {len(sequence)} bases has no block {block}")
    words = ctypes.create_string_buffer((bases + 31) // 32 * _WORD_BYTES)
    _library().ea_text_read(ctypes.byref(_Text(sequence, len(sequence), reverse)), block, words)
    return words.raw


def cigar(runs: Sequence[int]) -> str:
    """The text of ea_runs."""
    text = ctypes.create_string_buffer(len(runs) * _LONGEST_RUN_TEXT)
    sink = _Cigar(ctypes.addressof(text), len(text), 0, False)
    _library().ea_cigar_write(ctypes.byref(sink), array("I", runs).tobytes(), len(runs))
    return text.raw[: sink.length].decode()


def reverse_complement(text: str) -> str:
    return text.translate(_COMPLEMENT)[::-1]
