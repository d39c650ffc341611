"""Every item lands in one batch, in order, and batches keep to their limits."""

import random

import pytest

from edgealign.sharing import BATCH_ITEMS, BATCH_LETTERS, in_batches


def batches_of(lengths, threads):
    return in_batches(lambda batch: [batch], lengths, lengths, threads)


@pytest.mark.parametrize("seed", range(30))
def test_batches_cover_the_items_within_their_limits(seed):
    rng = random.Random(seed)
    sizes = rng.sample([0, 1, 300, 20_000, 5 * BATCH_LETTERS], 2)
    lengths = rng.choices(sizes, [20, 1], k=rng.choice([0, 1, 50, 3000]))
    batches = batches_of(lengths, rng.randint(1, 5))
    assert [length for batch in batches for length in batch] == lengths
    assert all(0 < len(batch) <= BATCH_ITEMS and sum(batch[:-1]) < BATCH_LETTERS for batch in batches)


def test_a_small_job_is_cut_up_only_for_threads():
    assert len(batches_of([40_000] * 5, threads=1)) == 1
    assert len(batches_of([40_000] * 5, threads=2)) >= 4
