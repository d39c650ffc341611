import random

import pytest
from pairs import KNOWN_ALIGNMENTS, indel_pair, mutate, random_bases, rescore
from planted import Planter, sides

from edgealign import Aligner, Scoring
from edgealign.engine.letters import reverse_complement
from edgealign.engine.method import Method
from edgealign.engine.pairs import PairAligner


@pytest.mark.parametrize(("target", "query", "cigar", "score", "edits"), KNOWN_ALIGNMENTS)
def test_known_alignments(dut, target, query, cigar, score, edits):
    result = dut.align(target, query)
    assert (result.cigar, result.score, result.edits, result.strand) == (cigar, score, edits, "+")


def test_a_reverse_complement_is_aligned_on_the_other_strand(dut):
    target = random_bases(random.Random(1), 3000)
    result = dut.align(target, reverse_complement(target))
    assert (result.strand, result.cigar) == ("-", "3000=")


@pytest.mark.parametrize("scoring", ["2,3,5,2", "1,3,3,2", "0,1,0,1", "40,40,200,40"])
def test_noisy_pairs_come_back_as_on_the_host(dut, scoring):
    rng, host = random.Random(scoring), Aligner(scoring=scoring)
    for length in (31, 32, 33, 150, 1023, 1024, 1025, 2500):
        target = random_bases(rng, length)
        query = mutate(rng, target, rng.choice([0.02, 0.1, 0.2]))
        result = dut.align(target, query, scoring)
        assert result == host.align(target, query)
        assert rescore(target, query, result.cigar, Scoring.of(scoring)) == result.score


def test_hard_pairs_come_back_as_on_the_host(dut, host):
    rng = random.Random(2)
    left, right = random_bases(rng, 1500), random_bases(rng, 1500)
    pairs = [
        (left, right),
        (left + right, reverse_complement(mutate(rng, left + "NRY" + right, 0.1))),
        (left + "N" * 2500 + right, mutate(rng, left, 0.1) + "N" * 2400 + right),
        ("A" * 1200, "A" * 500 + "N" + "A" * 600),
        ("CAG" * 400, mutate(rng, "CAG" * 380, 0.05)),
        (left + random_bases(rng, 40_000) + right, left + right),  # Further ahead than the board's blocks reach.
    ]
    assert [dut.align(*pair) for pair in pairs] == host.align_many(pairs)


@pytest.mark.parametrize("kind", ["insertion", "deletion"])
@pytest.mark.parametrize("where", ["start", "middle", "end"])
@pytest.mark.parametrize("size", [50, 500, 5000])
def test_a_long_indel_is_crossed(dut, host, size, where, kind):
    pair = indel_pair(random.Random(f"{size}{where}{kind}"), size, where, kind)
    result = dut.align(*pair)
    assert result == host.align(*pair)
    assert result.edits < size + 0.1 * min(map(len, pair))


def test_a_megabase_pair_streams_through(dut, host):
    rng = random.Random(3)
    target = random_bases(rng, 1_000_000)
    query = mutate(rng, target, 0.01)
    result = dut.align(target, query)
    assert result == host.align(target, query)
    assert rescore(target, query, result.cigar) == result.score > 1_800_000


@pytest.mark.parametrize("ends", ["charged", "free"])
def test_planted_events_come_back_as_on_the_host(dut, ends):
    planter, method = Planter(random.Random(ends), 0.03), Method(free_ends=ends == "free")
    host = PairAligner(dut.model.sources, Scoring(), method)
    kinds = (
        "ragged_ends",
        "short_inside_long",
        "cancelling_gaps",
        "repeat_copies",
        "lost_first_copy",
        "inverted_repeats",
    )
    for kind in (*kinds, "unknown_of_a_guessed_length"):
        target, query = sides(getattr(planter, kind)())
        pair = target, reverse_complement(query)
        assert dut.align(*pair, method=method) == host.one(*pair)
