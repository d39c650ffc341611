"""Events planted in random DNA come back without mutations that are not there."""

import random

import pytest
from pairs import DEFAULT, random_bases, rescore
from planted import Planter, planted_score, sides

from edgealign import Aligner
from edgealign.engine.letters import reverse_complement

PAIR_KINDS = [
    "one_gap",
    "huge_gap",
    "ragged_ends",
    "short_inside_long",
    "neighbouring_gaps",
    "cancelling_gaps",
    "repeat_copies",
    "gap_before_a_repeat",
    "lost_first_copy",
    "dispersed_copy_in_a_gap",
    "gap_between_weak_flanks",
    "unknown_bases",
    "unknown_of_a_guessed_length",
    "unknown_ragged_ends",
    "inverted_repeats",
]
READ_KINDS = [
    "gap_in_a_short_read",
    "gap_near_a_reads_end",
    "gap_in_a_long_read",
    "unknown_in_a_read",
    "unknown_and_a_gap_in_a_read",
]
COUNTS = [120, pytest.param(3000, marks=pytest.mark.slow)]

# A result is wrong if it trails the planted alignment by more than one mismatch.
SLACK = DEFAULT.match + DEFAULT.mismatch
ALLOWED = 1 / 200


def cases_of(kind, count):
    rng = random.Random(f"{kind} {count}")
    return [getattr(Planter(rng, (0, 0.02, 0.05)[number % 3]), kind)() for number in range(count)]


def on_strand(query, strand):
    return reverse_complement(query) if strand == "-" else query


def wrong_pairs(aligner, cases):
    """Every second query is given as its reverse complement."""
    pairs = [(target, on_strand(query, "+-"[number % 2])) for number, (target, query) in enumerate(map(sides, cases))]
    return [
        (pieces, result)
        for pieces, (target, query), result in zip(cases, pairs, aligner.align_many(pairs), strict=True)
        if rescore(target, on_strand(query, result.strand), result.cigar) < planted_score(pieces) - SLACK
    ]


def wrong_reads(cases):
    rng = random.Random(0)
    records = [random_bases(rng, 200) + sides(pieces)[0] + random_bases(rng, 200) for pieces in cases]
    reads = [on_strand(sides(pieces)[1], "+-"[number % 2]) for number, pieces in enumerate(cases)]
    found = Aligner(reference={str(number): record for number, record in enumerate(records)}).map_many(reads)

    def is_right(pieces, read, mappings):
        if not mappings or mappings[0].query_end - mappings[0].query_start < len(read) - 20:
            return False
        best = mappings[0]
        target = records[best.target_index][best.target_start : best.target_end]
        query = on_strand(read[best.query_start : best.query_end], best.strand)
        return rescore(target, query, best.cigar) >= planted_score(pieces) - SLACK

    return [(case[0], case[2]) for case in zip(cases, reads, found, strict=True) if not is_right(*case)]


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("model", ["default", "small"])
@pytest.mark.parametrize("kind", PAIR_KINDS)
def test_events_planted_in_pairs(kind, model, count):
    assert len(wrong_pairs(Aligner(model), cases_of(kind, count))) <= ALLOWED * count


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("kind", READ_KINDS)
def test_events_planted_in_reads(kind, count):
    assert len(wrong_reads(cases_of(kind, count))) <= ALLOWED * count


def test_the_check_catches_a_walk_that_is_not_repaired():
    assert len(wrong_pairs(Aligner(bridge=False), cases_of("one_gap", 60)[::2])) > 20
