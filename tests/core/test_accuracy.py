import random
import statistics

import numpy as np
import pytest
from pairs import excess_cost, indel_pair, mutate, optimal_score, random_bases, rescore

from edgealign import Aligner, Scoring
from edgealign.engine.letters import reverse_complement
from edgealign.stepping import walk
from edgealign_training.pairs.simulator import PROFILES, simulate_pair


@pytest.fixture(scope="module")
def aligner():
    return Aligner()


def simulated(profile):
    rng = np.random.default_rng(31)
    return [simulate_pair(rng, 2000, PROFILES[profile]) for _ in range(60)]


def meets_the_targets(pairs, results):
    excess = statistics.mean(excess_cost(*pair, result.cigar) for pair, result in zip(pairs, results, strict=True))
    bridged = sum(result.bridged for result in results) / sum(len(query) for _, query in pairs)
    return excess <= 0.001 and bridged <= 0.15


@pytest.mark.parametrize("profile", PROFILES)
def test_the_default_model_is_near_the_optimum(aligner, profile):
    pairs = simulated(profile)
    assert meets_the_targets(pairs, aligner.align_many(pairs))


def test_it_is_the_network_that_aligns():
    pairs = simulated("noisy_reads")
    assert not meets_the_targets(pairs, walk(pairs, lambda steps: np.full(len(steps.pair), 12)))


@pytest.mark.parametrize("rate", [0, 0.02, 0.1])
@pytest.mark.parametrize("where", ["start", "middle", "end"])
@pytest.mark.parametrize("size", [50, 500, 5000])
def test_long_indels_are_crossed(aligner, size, where, rate):
    rng = random.Random(f"{size} {where} {rate}")
    for kind in ["insertion", "deletion"] * 3:
        target, query = indel_pair(rng, size, where, kind, rate)
        assert excess_cost(target, query, aligner.align(target, query).cigar) <= 0.02


def test_a_gap_far_longer_than_any_table_stays_whole(aligner):
    rng = random.Random(4)
    left, right = random_bases(rng, 3000) + "A", "C" + random_bases(rng, 3000)
    gap = "G" + random_bases(rng, 499_998) + "T"
    assert aligner.align(left + gap + right, left + right).cigar == "3001=500000D3001="


@pytest.mark.parametrize("scoring", ["2,3,5,2", "1,3,3,2", "0,1,0,1", "5,4,10,1", "40,40,200,40"])
def test_the_bridge_is_exact_on_short_pairs(scoring):
    rng, aligner = random.Random(scoring), Aligner(scoring=scoring)
    for _ in range(300):
        target, query = random_bases(rng, rng.randint(1, 11)), random_bases(rng, rng.randint(1, 200))
        for pair in (target, query), (query, target):
            result = aligner.align(*pair)
            forward = optimal_score(*pair, Scoring.of(scoring))
            reverse = optimal_score(pair[0], reverse_complement(pair[1]), Scoring.of(scoring))
            assert result.score == forward if result.strand == "+" else result.score == reverse > forward


@pytest.mark.parametrize("length", [40, 150, 3000, 100_000])
def test_the_strand_is_found(aligner, length):
    rng = random.Random(length)
    for _ in range(10):
        target = random_bases(rng, length)
        query = mutate(rng, target, min(0.1, length / 5000))
        forward = aligner.align(target, query)
        assert forward.strand == "+"
        assert aligner.align(target, reverse_complement(query)) == forward._replace(strand="-")


def test_unrelated_pairs_stay_on_their_strand(aligner):
    rng = random.Random(6)
    pairs = [(random_bases(rng, length), random_bases(rng, length)) for length in [30, 300, 3000] * 30]
    assert {result.strand for result in aligner.align_many(pairs)} == {"+"}


def test_scores_pass_32_bits():
    result = Aligner(scoring="40,40,200,40").align("ACGTTGCA" * 7_000_000, "ACGTTGCA" * 7_000_000)
    assert (result.cigar, result.score) == ("56000000=", 2_240_000_000)


def test_a_megabase_pair(aligner):
    rng = random.Random(7)
    target = random_bases(rng, 1_000_000)
    query = mutate(rng, target, 0.08)
    result = aligner.align(target, query)
    assert rescore(target, query, result.cigar) == result.score > 1_200_000
