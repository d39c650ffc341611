"""Places buffers in one arena, so that those never needed together share it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Buffer:
    name: str
    size: int
    first: int  # The steps at which it is written, and last read.
    last: int


def plan(buffers: Iterable[Buffer]) -> tuple[dict[str, int], int]:
    """Each buffer's offset, and the arena's size. The largest go first, each into the lowest gap that holds it."""
    placed: list[tuple[int, Buffer]] = []
    for buffer in sorted(buffers, key=lambda buffer: -buffer.size):
        offset = 0
        for start, other in sorted(placed, key=lambda item: item[0]):
            if other.first <= buffer.last and buffer.first <= other.last and start < offset + buffer.size:
                offset = max(offset, start + other.size)
        placed.append((offset, buffer))
    size = max((start + buffer.size for start, buffer in placed), default=0)
    return {buffer.name: start for start, buffer in placed}, size
