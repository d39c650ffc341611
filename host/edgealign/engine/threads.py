"""Cuts sequences into batches, and shares them between threads."""

import functools
import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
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


def check_threads(threads: int) -> None:
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads is {threads!r}, but must be a whole number, at least 1.")


def batches(items: Iterable[_Item], weigh: Callable[[_Item], int], weight: int) -> Iterator[list[_Item]]:
    """Cuts a stream into lists. Each ends with the item that brings it to `weight`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += weigh(item)
        if total >= weight:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_order(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int, streaming: bool = False
) -> Generator[_Result, None, None]:
    """The results of `work` on each item, in order, from several threads.

    The caller's thread is one of them, since waking a thread takes as long as aligning several kilobases. If
    `streaming`, it reads and writes instead, and reads only a little ahead.
    """
    if threads == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, wait

    pool, pending = _pool(int(threads) - (not streaming), os.getpid()), deque[tuple[_Item, Future[_Result]]]()
    try:
        for item in items:
            pending.append((item, pool.submit(work, item)))
            if streaming and len(pending) > 2 * threads:
                yield pending.popleft()[1].result()
        own = {} if streaming else {future: work(item) for item, future in pending if future.cancel()}
        while pending:
            future = pending.popleft()[1]
            yield own[future] if future in own else future.result()
    finally:
        wait([future for _, future in pending if not future.cancel()])


@functools.cache
def _pool(workers: int, _process: int) -> "Executor":
    """Threads that are kept between calls. A forked process inherits none, so each process has its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(workers, "edgealign")


def in_batches(
    work: Callable[[list[_Item]], list[_Result]], items: list[_Item], lengths: Iterable[int], threads: int
) -> list[_Result]:
    """Runs `work` on batches of the items. Towards the end they shrink, so that the threads finish together."""
    before, parts, start = [0, *accumulate(lengths)], [], 0
    while start < len(items):
        share = (before[-1] - before[start]) // (4 * int(threads) - 3)
        letters = min(max(share, _LEAST_LETTERS), BATCH_LETTERS)
        fitting = bisect_right(before, before[start] + letters, start) - 1
        end = min(max(fitting, start + 1), start + BATCH_ITEMS)
        parts.append(items[start:end])
        start = end
    return list(chain.from_iterable(in_order(work, parts, min(threads, len(parts) or 1))))
