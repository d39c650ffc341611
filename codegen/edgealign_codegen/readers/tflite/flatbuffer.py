"""Reads FlatBuffers tables. Unlike generated readers, it checks every offset and length against the file's size."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Array

_LONGEST_TEXT = 256


def damaged(cause: str) -> InputError:
    return InputError(f"the file is damaged: {cause}. Copy or export it again.")


@dataclass(frozen=True)
class Table:
    """A table, whose fields are numbered by their order in the schema. One that is absent gives only defaults."""

    content: bytes
    start: int | None
    subject: str  # What messages call it.

    @classmethod
    def root(cls, content: bytes, subject: str) -> "Table":
        return cls(content, cls(content, None, subject)._follow(0), subject)

    @property
    def present(self) -> bool:
        return self.start is not None

    def number(self, field: int, code: str, default: float = 0) -> Any:
        """A scalar field, whose type is `code` in the notation of `struct`."""
        place = self._place(field)
        return default if place is None else self._read(place, code)

    def array(self, field: int, dtype: str) -> Array:
        """A vector of scalars, as a view of the file."""
        start, count = self._vector(field, np.dtype(dtype).itemsize)
        return np.frombuffer(self.content, dtype, count, start)

    def integers(self, field: int, what: str, most: int) -> tuple[int, ...]:
        values = self.array(field, "<i4")
        self._limit(len(values), what, most)
        return tuple(values.tolist())

    def text(self, field: int) -> str:
        """The start of a string."""
        return self.array(field, "u1")[:_LONGEST_TEXT].tobytes().decode(errors="replace")

    def table(self, field: int) -> "Table":
        place = self._place(field)
        return Table(self.content, None if place is None else self._follow(place), self.subject)

    def tables(self, field: int, noun: str, most: int) -> list["Table"]:
        start, count = self._vector(field, 4)
        self._limit(count, f"{noun}s", most)
        return [Table(self.content, self._follow(start + 4 * i), f"{noun} {i}") for i in range(count)]

    def _limit(self, count: int, what: str, most: int) -> None:
        if count > most:
            raise InputError(f"{self.subject} has {count:,} {what}, and the limit is {most:,}. Is the file damaged?")

    def _place(self, field: int) -> int | None:
        if self.start is None:
            return None
        directory, entry = self.start - self._read(self.start, "i"), 4 + 2 * field
        offset = self._read(directory + entry, "H") if entry < self._read(directory, "H") else 0
        return self.start + offset if offset else None

    def _vector(self, field: int, item_bytes: int) -> tuple[int, int]:
        place = self._place(field)
        if place is None:
            return 0, 0
        start = self._follow(place)
        count = self._read(start, "I")
        self._require_inside(start + 4, count * item_bytes)
        return start + 4, count

    def _follow(self, place: int) -> int:
        return place + int(self._read(place, "I"))

    def _read(self, place: int, code: str) -> Any:
        self._require_inside(place, struct.calcsize(f"<{code}"))
        return struct.unpack_from(f"<{code}", self.content, place)[0]

    def _require_inside(self, start: int, length: int) -> None:
        if start < 0 or start + length > len(self.content):
            raise damaged(f"{self.subject} reaches outside its {len(self.content):,} bytes, so it may be cut short")
