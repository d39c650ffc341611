"""Works through a stream of any length in order, in bounded memory, with progress on a terminal."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_in_order(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Generator[_Result, None, None]:
    """Unlike Executor.map, it reads only a little ahead. The caller reads and writes while the threads work."""
    if threads == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Batches make many tuples and no cycles, and searching them for cycles takes a sixth of a run on short reads."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def with_progress(
    done: Iterable[tuple[int, _Result]], total: Callable[[], int | None], unit: str
) -> Generator[_Result, None, None]:
    """Passes results on, and adds the count of each to a bar. `total` may change as more of the input is seen."""
    if not (sys.stderr and sys.stderr.isatty()):  # It is None if it was closed.
        yield from (result for _, result in done)
        return
    from tqdm import tqdm

    with tqdm(unit=f" {unit}", leave=False, dynamic_ncols=True, total=total()) as bar:
        for count, result in done:
            if sys.stdout.isatty():
                bar.clear()  # The results may be about to go to the same screen.
            yield result
            bar.total = total()
            bar.update(count)
