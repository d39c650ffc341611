import csv
from dataclasses import replace

import keras
import numpy as np
import pytest
from click.testing import CliRunner

from edgealign import Aligner, InputError, Scoring
from edgealign.cli import main
from edgealign.engine.families import Image, family_of
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_training.distil.lessons import costs
from edgealign_training.networks.banded import banded
from edgealign_training.networks.dqn import new_network, widen
from edgealign_training.pairs.episodes import Simulator
from edgealign_training.pairs.simulator import Profile, simulate_pair
from edgealign_training.reinforce import dqn
from edgealign_training.reinforce.agent import Agent
from edgealign_training.reinforce.replay import Transitions
from edgealign_training.runs import Run

READS = Profile(0.03, 0.04, longest_indel=2)
PAIRS = [simulate_pair(np.random.default_rng(seed), 200, READS) for seed in range(30)]


def edgealign(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def share_of_always_forwards_cost(model):
    forward = sum(
        5 * sum(map(str.__ne__, *pair)) + (5 + 3 * gap if (gap := abs(len(pair[0]) - len(pair[1]))) else 0)
        for pair in PAIRS
    )
    return costs(model, PAIRS, Scoring(), skip=False, bridge=False).sum() / forward


def images(family, count=5):
    squares = np.random.default_rng(0).integers(0, 2, (count, *np.array(family.input_shape[:2]) // family.pixels, 3))
    return squares.repeat(family.pixels, 1).repeat(family.pixels, 2).astype(np.float32)


@pytest.mark.parametrize(("name", "parameters"), [("teacher", 1_364_739), ("student", 98_563)])
def test_the_networks_are_the_papers_size(name, parameters):
    assert new_network(name, 50, 0).count_params() == parameters


@pytest.mark.parametrize(("name", "window"), [("teacher", 10), ("teacher", 12), ("separable", 11), ("student", 11)])
def test_the_banded_form_equals_the_model(name, window):
    model = new_network(name, window, 0)
    model.set_weights([weights + np.float32(0.05 * (weights.ndim == 1)) for weights in model.get_weights()])
    family = family_of(model)
    np.testing.assert_allclose(banded(model, family.pixels)(images(family)), model(images(family)), atol=1e-5)


def test_a_widened_model_ignores_the_further_bases_at_first():
    narrow, wide = new_network("separable", 10, 0), new_network("separable", 30, 1)
    widen(narrow, wide)
    states = images(Image(30, 3, bordered=True))
    before = wide(states).numpy()
    states[:, 60:] = 1
    assert before.any()
    assert np.array_equal(wide(states), before)
    for trained, model in (wide, narrow), (narrow, new_network("student", 10, 0)):
        with pytest.raises(InputError, match="another network, or has a wider window"):
            widen(trained, model)


@pytest.mark.parametrize("trainer", ["dqn", "maml"])
def test_it_learns_from_random_weights(trainer, tmp_path):
    options = "--network", "dotplot", "--window", 3, "--steps", 38_400, "--learning-rate", 0.01
    assert edgealign("train", trainer, "-o", tmp_path / "mine.keras", *options).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.curve.csv", "mine.keras"]
    curve = list(csv.DictReader((tmp_path / "mine.curve.csv").read_text().splitlines()))
    assert [row["steps"] for row in curve] == ["12800", "25600", "38400"]
    assert share_of_always_forwards_cost(load_keras(tmp_path / "mine.keras")) < 0.7


@pytest.mark.slow
def test_an_image_network_learns_and_compiles(tmp_path):
    path = tmp_path / "mine.keras"
    assert edgealign("train", "dqn", "-o", path, "--window", 11, "--steps", 200_000).exit_code == 0
    assert share_of_always_forwards_cost(load_keras(path)) < 0.8
    assert Aligner(path, skip=False, bridge=False).align(PAIRS[0][0], PAIRS[0][0]).cigar == "200="


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    class Interrupted(Run):
        def record(self, arrays, **figures):
            super().record(arrays, **figures)
            raise KeyboardInterrupt

    def train(kind, name, recipe):
        model = tiny_model()
        dqn.reinforce(model, [Simulator()], recipe, kind(tmp_path / name, recipe, recipe.rounds))
        return model.get_weights()

    monkeypatch.setattr(dqn, "_ROUND_STEPS", 15 * dqn.LANES)
    monkeypatch.setattr(dqn, "_FIRST_PLAYS", 2)
    recipe = dqn.Recipe(1, 30 * dqn.LANES, 1e-2, trained=True)
    with pytest.raises(KeyboardInterrupt):
        train(Interrupted, "twice", recipe)
    with pytest.raises(InputError, match="other options"):
        train(Run, "twice", replace(recipe, seed=2))
    assert all(map(np.array_equal, train(Run, "twice", recipe), train(Run, "once", recipe)))


def tiny_model():
    keras.utils.set_random_seed(0)
    dotplot = keras.Input((3, 32, 1), name="dotplot")
    return keras.Model(dotplot, keras.layers.Dense(3)(keras.layers.Flatten()(dotplot)))


def test_maml_moves_the_weights_from_before_it_adapted():
    """Adam's first step is the learning rate, so any more would be left over from the inner loop."""
    model = tiny_model()
    states = np.ones((1, 3, 32, 1), np.float32)
    batch = Transitions(states, np.int32([1]), np.float32([50]), np.float32([0]), states)
    before = model.get_weights()[1]
    agent = Agent(model, 1e-5)  # A tf.function holds its object weakly.
    agent.meta_learn([batch], batch)
    np.testing.assert_allclose(model.get_weights()[1] - before, [-1e-5, 1e-5, -1e-5], rtol=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "mine.h5"], "must end in .keras"),
        (["-o", "no/mine.keras"], "cannot write"),
        (["-o", "mine.keras", "--window", 9], "10 to 100"),
        (["-o", "mine.keras", "--network", "dotplot", "--window", 4], "odd number"),
        (["-o", "mine.keras", "--learning-rate", "nan"], "above 0"),
        (["-o", "mine.keras", "--window", 10, "--from", "none.keras"], "none.keras: No such file"),
    ],
)
def test_bad_options_are_refused(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = edgealign("train", "dqn", *arguments)
    assert (result.exit_code > 0, list(tmp_path.iterdir())) == (True, [])
    assert cause in result.output


def test_options_before_the_trainers_name_are_not_ignored():
    assert "Options go after dqn" in edgealign("train", "--seed", 3, "dqn", "-o", "mine.keras").output
