import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from edgealign_codegen.ir.memory import Buffer, plan


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 50), st.integers(0, 6), st.integers(0, 3)), max_size=10))
def test_buffers_in_use_together_never_overlap(sizes):
    buffers = [Buffer(str(n), size, first, first + life) for n, (size, first, life) in enumerate(sizes)]
    offsets, total = plan(buffers)
    for step in range(10):
        spans = sorted((offsets[b.name], offsets[b.name] + b.size) for b in buffers if b.first <= step <= b.last)
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise([(0, 0), *spans, (total, total)]))


def test_a_chain_reuses_its_memory():
    assert plan(Buffer(str(n), 100, n, n + 1) for n in range(8))[1] == 200
