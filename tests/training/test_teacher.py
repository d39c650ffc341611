import functools

import numpy as np
import pytest
from pairs import optimal_score

from edgealign import Scoring
from edgealign.engine.families import Dotplot
from edgealign_training.distil.lessons import Tutor
from edgealign_training.pairs.simulator import PROFILES, Profile, simulate_pair
from edgealign_training.pairs.teacher import Teacher, window_regrets


@pytest.mark.parametrize("scoring", [Scoring(), Scoring(1, 3, 3, 2), Scoring(0, 1, 0, 1)])
def test_regrets_are_what_parasail_loses_by_each_move(scoring):
    rng = np.random.default_rng(0)
    pairs = [simulate_pair(rng, 90, Profile(0.1, 0.08, longest_indel=4)) for _ in range(20)]
    pairs = [("A" + target, "C" + query) for target, query in pairs]
    start = np.zeros(len(pairs), int)
    regrets = Teacher(pairs, scoring, 3).regrets(np.arange(len(pairs)), start, start)
    for (target, query), row in zip(pairs, regrets, strict=True):
        scores = [
            optimal_score(target[max(gap, 0) :], query[max(-gap, 0) :], scoring)
            - (scoring.gap_open + abs(gap) * scoring.gap_extend)
            if gap
            else optimal_score(target[1:], query[1:], scoring) - scoring.mismatch
            for gap in range(-3, 4)
        ]
        lost = optimal_score(target, query, scoring) - np.array(scores)
        assert row * (scoring.match + scoring.mismatch) == pytest.approx(lost, abs=1e-4)


@pytest.mark.parametrize("scoring", [Scoring(), Scoring(1, 3, 3, 2), Scoring(0, 1, 0, 1)])
def test_window_regrets_are_those_of_a_plain_recursion(scoring):
    rng, window, reach = np.random.default_rng(0), 12, 3
    queries, targets = rng.integers(0, 3, (2, 60, window), np.uint8)
    last_moves = rng.integers(0, 3, 60)
    regrets = window_regrets(queries, targets, last_moves, scoring, reach)

    @functools.cache
    def scores(row, query_at, target_at, last):
        """After each move, less what matching every base would score."""
        if abs(query_at - target_at) > reach:
            return [-np.inf]
        if query_at + target_at >= 2 * window - reach:
            return [0]
        forward = (queries[row, query_at] != targets[row, target_at]) * (scoring.match + scoring.mismatch)
        gap = scoring.gap_extend + scoring.match / 2
        return [
            max(scores(row, query_at + 1, target_at + 1, 0)) - forward,
            max(scores(row, query_at + 1, target_at, 1)) - gap - scoring.gap_open * (last != 1),
            max(scores(row, query_at, target_at + 1, 2)) - gap - scoring.gap_open * (last != 2),
        ]

    expected = np.array([scores(row, 0, 0, last) for row, last in enumerate(last_moves)])
    lost = expected.max(axis=1, keepdims=True) - expected
    assert regrets * (scoring.match + scoring.mismatch) == pytest.approx(lost, abs=1e-4)


def test_lessons_stand_at_mismatches_and_mirror():
    lessons = Tutor(Dotplot(), Scoring()).collect(np.random.default_rng(0), 2000, None).with_mirror_images()
    rows = lessons.packed.view("<u4")
    assert rows.shape == (4000, 25)
    assert not (rows[:, 12] & 1).any()
    # A long clean diagonal is the best move far more often than chance, in both halves.
    for half in slice(0, 2000), slice(2000, None):
        state, move = np.nonzero(rows[half] == 0xFFFFFFFF)
        assert (lessons.regrets[half][state, move] == 0).mean() > 0.5


def test_substitutions_are_jc69():
    target, query = simulate_pair(np.random.default_rng(0), 100_000, Profile(0.12, 0, skew=0, repeats=0))
    changes = np.unique([a + b for a, b in zip(target, query, strict=True) if a != b], return_counts=True)[1]
    assert changes == pytest.approx([1000] * 12, rel=0.15)


def test_indel_lengths_follow_zipf():
    rng, profile = np.random.default_rng(0), Profile(0, 0.002, insertion_share=1, zipf=2)
    extra = np.bincount([len(simulate_pair(rng, 50, profile)[1]) - 50 for _ in range(8000)])
    assert extra[1] / extra[2] == pytest.approx(4, rel=0.3)


def test_slippage_only_changes_the_length_of_repeats():
    target, query = simulate_pair(np.random.default_rng(0), 5000, Profile(0, 0, 1, slippage=0.3, repeats=0))
    squeezed = ["".join(a for a, b in zip(s, s[1:] + " ", strict=True) if a != b) for s in (target, query)]
    assert len(query) > len(target)
    assert squeezed[0] == squeezed[1]


@pytest.mark.parametrize("length", [0, 1, 2, 500])
def test_pairs_are_seeded(length):
    first, second = (simulate_pair(np.random.default_rng(1), length, PROFILES["noisy_reads"]) for _ in range(2))
    assert first == second
    assert len(first[0]) == length
