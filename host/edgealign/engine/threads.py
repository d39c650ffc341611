"""Cuts sequences into batches, and shares them between threads."""

import functools
import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from numbers import Integral
from typing import TYPE_CHECKING, TypeVar

from ..errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A batch stays in the processor's cache.
BATCH_LETTERS, BATCH_ITEMS = 1 << 18, 1024
# Fewer would not pay for handing them over.
_LEAST_LETTERS = 1 << 14
_MOST_THREADS = 1024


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
    """The caller's thread is one of them, since waking a thread takes as long as aligning several kilobases."""
    if (threads := min(int(threads), len(items))) <= 1:
        return list(map(work, items))
    from concurrent.futures import wait

    results, turns = dict[int, _Result](), iter(range(len(items)))

    def take_turns() -> None:
        try:
            for turn in turns:
                results[turn] = work(items[turn])
        finally:
            deque(turns, maxlen=0)  # After a failure or Ctrl-C, the others stop too.

    others = [_pool().submit(take_turns) for _ in range(threads - 1)]
    try:
        take_turns()
    finally:
        wait(others)
    for other in others:
        other.result()
    return [results[turn] for turn in range(len(items))]


@functools.cache
def _pool() -> "Executor":
    """It starts a thread only when none is idle."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_MOST_THREADS, "edgealign")


os.register_at_fork(after_in_child=_pool.cache_clear)


def in_batches(
    work: Callable[[list[_Item]], list[_Result]], items: list[_Item], lengths: Iterable[int], threads: int
) -> list[_Result]:
    """Towards the end the batches shrink, so that the threads finish together."""
    before, parts, start = [0, *accumulate(lengths)], [], 0
    while start < len(items):
        share = (before[-1] - before[start]) // (4 * int(threads) - 3)
        letters = min(max(share, _LEAST_LETTERS), BATCH_LETTERS)
        fitting = bisect_right(before, before[start] + letters, start) - 1
        end = min(max(fitting, start + 1), start + BATCH_ITEMS)
        parts.append(items[start:end])
        start = end
    return list(chain.from_iterable(in_order(work, parts, threads)))
