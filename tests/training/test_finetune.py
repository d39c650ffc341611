import re
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from untrained import random_model

from edgealign import Aligner, Scoring
from edgealign.cli import main
from edgealign.engine.letters import reverse_complement
from edgealign_training.networks.dotplot import Shape
from edgealign_training.networks.dqn import new_network
from edgealign_training.pairs.own_pairs import Pieces, related_pairs, split
from edgealign_training.pairs.simulator import Profile, simulate_pair

PAIRS = [simulate_pair(np.random.default_rng(seed), 300, Profile(0.03, 0.04, longest_indel=2)) for seed in range(40)]


@pytest.fixture
def finetune(tmp_path, monkeypatch):
    def run(*options, pairs=PAIRS):
        (tmp_path / "pairs.fa").write_text("".join(f">t\n{target}\n>q\n{query}\n" for target, query in pairs))
        arguments = ["finetune", "pairs.fa", "-o", "tuned.keras", "--no-bridge", *map(str, options)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    return run


def after_over_before(result):
    assert "40 pairs read: 32 to train on, 8 held out" in result.output
    before, after = re.search(r"([\d.]+) before ([\d.]+) after", result.output.replace(",", "")).groups()
    return float(after) / float(before)


def test_exact_labels_improve_a_model_and_keep_it_on_the_grid(finetune):
    random_model(0, Shape(max_gap=2)).save("start.keras")
    assert after_over_before(finetune("--model", "start.keras", "--steps", 25_000, "--learning-rate", 0.01)) < 0.4
    assert Aligner("tuned.keras").model.exact


def test_rewards_improve_a_model(finetune):
    new_network("dotplot", 3, 0).save("start.keras")
    options = "--model", "start.keras", "--method", "dqn", "--steps", 12_000, "--learning-rate", 0.01, "--no-skip"
    assert after_over_before(finetune(*options)) < 0.7


@pytest.mark.slow
def test_exact_labels_improve_an_image_model(finetune):
    new_network("student", 10, 0).save("start.keras")
    assert after_over_before(finetune("--model", "start.keras", "--steps", 6000, "--no-skip")) < 0.9


@pytest.mark.slow
def test_the_default_model_survives_a_step_too_small_to_change_it(finetune):
    result = finetune("--steps", 1, "--learning-rate", 1e-9)
    assert after_over_before(result) == 1
    assert "no better" in result.output


def test_what_cannot_be_learnt_from_is_refused(finetune, tmp_path):
    unrelated = [(one[0], other[0]) for one, other in pairwise(PAIRS[:10])]
    for result, cause in (
        (finetune(pairs=PAIRS[:1] * 9), "only 1 of 9 pairs are distinct"),
        (finetune(pairs=unrelated), "only 0 of 9 pairs"),
        (finetune(pairs=[(target, target) for target, _ in PAIRS]), "nothing to learn"),
        (finetune("--method", "dqn"), "Use --method exact"),
    ):
        assert (result.exit_code, cause in result.output) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["pairs.fa"]


def test_pieces_come_from_the_pairs_to_train_on_whatever_their_strand_and_case():
    given = [(target.lower().replace("t", "u"), reverse_complement(query)) for target, query in PAIRS[:10]]
    pairs, held_out = split(related_pairs(given + PAIRS[:3] * 2, Scoring())[0], seed=0)
    trained_on, held = ({pair.target for pair in side} for side in (pairs, held_out))
    assert not trained_on & held
    pieces, rng = Pieces(pairs, (12, 220)), np.random.default_rng(0)
    for target, query in (pieces(rng) for _ in range(300)):
        assert any(target in whole[0] and query in whole[1] for whole in PAIRS if whole[0] in trained_on)
        assert (target[0], target[-1]) == (query[0], query[-1])
