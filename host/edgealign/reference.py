"""A reference and its index of seeds, laid out as core/map/ea_seeds.h describes."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .engine.binding import ffi, without_a_model
from .engine.letters import check_sequence
from .errors import InputError

MAX_BASES = 4_000_000_000

# By the most bases that each serves. A seed then hits a reference by chance about once in 30.
_SEED_LENGTHS = {300_000: 12, 30_000_000: 14, MAX_BASES: 16}
_WORDS_AT_ONCE = 1 << 16

# As EA_MOST_COPIES: a seed with more is only marked as common. Of the others, the mapper chooses which to follow.
_MOST_COPIES = 2000

Words = NDArray[np.uint32]


class Reference:
    """Sequences to map reads to, indexed. Made from (name, sequence) pairs. `path` names their file in messages."""

    def __init__(self, records: Iterable[tuple[str, str]], path: str | None = None) -> None:
        self.path = path
        self.names: list[str] = []
        self.lengths: list[int] = []
        letters = bytearray()
        for name, sequence in records:
            letters += check_sequence(sequence, f"reference record {name!r}") + b"N"
            self.names.append(name)
            self.lengths.append(len(sequence))
            if len(letters) > MAX_BASES:
                raise InputError(f"the reference has over {MAX_BASES:,} bases, which is the limit.")
        if not any(self.lengths):
            raise InputError("the reference has no bases.")

        size = len(letters)
        self.starts: Words = np.cumsum([0, *(length + 1 for length in self.lengths)]).astype(np.uint32)
        self.words: Words = np.zeros((size // 32 + 2, 3), np.uint32)
        without_a_model().pack_blocks(ffi().from_buffer(letters), size, False, 0, size, ffi().from_buffer(self.words))
        del letters
        self.seed_length = next(length for most, length in _SEED_LENGTHS.items() if size <= most)
        self.position_mask = (1 << size.bit_length()) - 1
        # The shortest seeds need fewer bits of hash, and their references are the ones that must fit a small board.
        self.bucket_bits = max(size.bit_length() - (7 if self.seed_length == min(_SEED_LENGTHS.values()) else 5), 1)
        self.buckets, self.entries = self._index(self._seeds())

    def _seeds(self) -> NDArray[np.uint64]:
        """Every seed, as its hash and then its position."""
        words, scratch, parts = ffi().from_buffer(self.words), np.empty(32 * _WORDS_AT_ONCE, np.uint64), []
        for first in range(0, len(self.words) - 1, _WORDS_AT_ONCE):
            end = min(first + _WORDS_AT_ONCE, len(self.words) - 1)
            count = without_a_model().list_seeds(words, first, end, self.seed_length, ffi().from_buffer(scratch))
            parts.append(scratch[:count].copy())
        return np.concatenate(parts)

    def _index(self, seeds: NDArray[np.uint64]) -> tuple[Words, Words]:
        # Only the bits that the index keeps can tell seeds apart.
        dropped = max(self.position_mask.bit_length() - self.bucket_bits, 0)
        seeds &= ~np.uint64(((1 << dropped) - 1) << 32)
        seeds.sort()
        positions, hashes = seeds.view("<u4").reshape(-1, 2).T

        firsts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]])[: len(seeds)])
        copies = np.diff(firsts, append=len(seeds))
        common = copies > _MOST_COPIES
        listed = np.repeat(~common, copies)
        listed[firsts[common]], positions[firsts[common]] = True, self.position_mask
        hashes, positions = hashes[listed], positions[listed]

        sizes = np.bincount(hashes >> (32 - self.bucket_bits), minlength=1 << self.bucket_bits)
        return np.concatenate([[0], sizes.cumsum()]).astype(np.uint32), hashes << self.bucket_bits | positions

    @property
    def arrays(self) -> dict[str, Words]:
        """The arrays of an ea_reference, in its order. `scalars` are its other members."""
        return {"words": self.words, "starts": self.starts, "buckets": self.buckets, "entries": self.entries}

    @property
    def scalars(self) -> dict[str, int]:
        names = ("seed_length", "bucket_bits", "position_mask")
        return {"records": len(self.names), **{name: getattr(self, name) for name in names}}

    @cached_property
    def hash(self) -> int:
        """64 bits that cover the bases and their index, and none of the names."""
        whole = hashlib.sha256(repr(self.scalars).encode())
        for array in self.arrays.values():
            whole.update(array.data)
        return int.from_bytes(whole.digest()[:8], "little")

    @cached_property
    def pointer(self) -> Any:
        """The core's ea_reference, which is good for as long as this object lives."""
        library, arrays = without_a_model(), map(ffi().from_buffer, self.arrays.values())
        if not (opened := library.open_reference(*arrays, *self.scalars.values())):
            raise MemoryError
        return ffi().gc(opened, library.close_reference)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pointer"}
