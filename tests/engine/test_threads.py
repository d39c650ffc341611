"""Every item lands in one batch, in order, and batches keep to their limits."""

import multiprocessing
import random
import threading

import pytest

from edgealign.engine.threads import BATCH_ITEMS, BATCH_LETTERS, in_batches, in_order


def batches_of(lengths, threads):
    return in_batches(lambda batch: [batch], lengths, lengths, threads)


@pytest.mark.parametrize("seed", range(30))
def test_batches_cover_the_items_within_their_limits(seed):
    rng = random.Random(seed)
    sizes = rng.sample([0, 1, 300, 20_000, 5 * BATCH_LETTERS], 2)
    lengths = rng.choices(sizes, [20, 1], k=rng.choice([0, 1, 50, 3000]))
    batches = batches_of(lengths, rng.randint(1, 5))
    assert [length for batch in batches for length in batch] == lengths
    assert all(0 < len(batch) <= BATCH_ITEMS and (len(batch) == 1 or sum(batch) <= BATCH_LETTERS) for batch in batches)


def test_a_small_job_is_cut_up_only_for_threads():
    assert len(batches_of([40_000] * 5, threads=1)) == 1
    assert len(batches_of([40_000] * 5, threads=2)) >= 4


def meet(threads):
    """Ends only if that many threads work at once."""
    barrier = threading.Barrier(threads, timeout=60)
    assert list(in_order(lambda item: barrier.wait() * 0 + item, range(threads), threads)) == list(range(threads))


def test_threads_work_together_in_a_forked_child_too():
    meet(3)
    child = multiprocessing.get_context("fork").Process(target=meet, args=[3])
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("in_the_caller", [True, False])
def test_a_failure_in_any_thread_is_raised(in_the_caller):
    barrier, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(_):
        barrier.wait()
        if (threading.current_thread() is caller) == in_the_caller:
            raise KeyError

    with pytest.raises(KeyError):
        list(in_order(work, range(2), 2))
