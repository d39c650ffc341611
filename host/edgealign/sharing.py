"""Cuts sequences into batches, and shares them between threads."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from numbers import Integral
from typing import TypeVar

from .errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A batch stays in the processor's cache.
BATCH_LETTERS, BATCH_ITEMS = 1 << 18, 1024
# Fewer would not pay for handing them over.
_LEAST_LETTERS = 1 << 14


def check_threads(threads: int) -> None:
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads is {threads!r}, but must be a whole number, at least 1.")


def batches(items: Iterable[_Item], weigh: Callable[[_Item], int], weight: int) -> Iterator[list[_Item]]:
    """Each batch ends with the item that brings it to `weight`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += weigh(item)
        if total >= weight:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_order(work: Callable[[_Item], _Result], items: Sequence[_Item], threads: int) -> list[_Result]:
    if min(threads, len(items)) <= 1:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def in_batches(
    work: Callable[[list[_Item]], list[_Result]], items: list[_Item], lengths: Iterable[int], threads: int
) -> list[_Result]:
    """Towards the end the batches shrink, so that the threads finish together."""
    before, parts, start = [0, *accumulate(lengths)], [], 0
    while start < len(items):
        share = (before[-1] - before[start]) // (2 * threads - 1)
        letters = min(max(share, _LEAST_LETTERS), BATCH_LETTERS)
        end = min(bisect_left(before, before[start] + letters, start), start + BATCH_ITEMS)
        parts.append(items[start:end])
        start = end
    return list(chain.from_iterable(in_order(work, parts, threads)))
