import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from click.testing import CliRunner

from edgealign.cli import main
from edgealign.labeller.torsions import BIN_CENTRES, angles_of, apart, tokens_of
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_training.labeller.fitting import Labeller, Recipe
from edgealign_training.labeller.loop_table import Loop
from edgealign_training.labeller.network import training_logits
from edgealign_training.runs import Run

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* destroy the mask")

PHI, PSI = {"G": 85, "P": -65, "A": -175}, {"G": 5, "P": 145, "A": -45, "": 175}


def made_up(sequence):
    """phi follows the residue before and psi the one after, so both directions are needed."""
    phi, psi = [PHI[residue] for residue in "A" + sequence[:-1]], [PSI[residue] for residue in [*sequence[1:], ""]]
    return Loop(sequence, "train", sequence, "", (phi, psi), "rigid" if sequence[0] == "P" else "lose Schleife é")


def edgealign(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    sequences = dict.fromkeys("".join(rng.choice(list(PHI), rng.integers(4, 9))) for _ in range(500))
    rows = ["sequence\tphi\tpsi\tkind\tsplit"]
    for number, loop in enumerate(map(made_up, sequences)):
        angles = (",".join(map(str, values)) for values in loop.angles)
        rows.append("\t".join([loop.sequence, *angles, loop.label, "train" if number % 8 else "test"]))
    Path("t.tsv").write_text("\n".join(rows), encoding="utf-8")
    Path("loops.fa").write_text(">one\nPGAPG\n>two\nGGPA\n")


TRAIN = ("train", "labeller", "t.tsv", "--rounds", 3)


@pytest.mark.usefixtures("_table")
def test_it_learns_angles_that_depend_on_both_neighbours():
    said = edgealign(*TRAIN, "-o", "mine.keras")
    assert float(re.search(r"test: \d+ loops, mean angle error ([\d.]+)", said)[1]) < 15
    assert sorted(path.name for path in Path().glob("mine.*")) == ["mine.curve.csv", "mine.keras"]
    bins = load_keras("mine.keras")(tokens_of(["PGAPG"])).numpy().argmax(axis=-1)[0, :5]
    assert apart(angles_of(bins).T, np.array(made_up("PGAPG").angles)).mean() < 15


@pytest.mark.slow
@pytest.mark.usefixtures("_table")
def test_it_learns_classes_and_a_resumed_run_gives_the_same_model(monkeypatch):
    record = Run.record

    def keep_first_checkpoint(run, *arrays, **figures):
        record(run, *arrays, **figures)
        if len(run.curve) == 1:
            shutil.copy(run.checkpoint, "resumed.checkpoint.npz")

    monkeypatch.setattr(Run, "record", keep_first_checkpoint)
    edgealign(*TRAIN, "--classes", "kind", "-o", "whole.keras")
    other = CliRunner().invoke(
        main, [*map(str, TRAIN), "--classes", "kind", "--validation", "0", "-o", "resumed.keras"]
    )
    assert "other options" in other.stderr
    assert edgealign(*TRAIN, "--classes", "kind", "-o", "resumed.keras").startswith("round 2 of 3")
    assert all(map(np.array_equal, *(load_keras(f"{name}.keras").get_weights() for name in ("whole", "resumed"))))
    edgealign("label", "loops.fa", "--model", "resumed.keras", "-o", "out.tsv")
    rows = [line.split("\t")[:2] for line in Path("out.tsv").read_text(encoding="utf-8").splitlines()]
    assert rows == [["id", "class"], ["one", "rigid"], ["two", "lose Schleife é"]]


LOOPS = list(map(made_up, ["GPA", "PPGAGAP", "A"]))


def untrained(classes=()):
    labeller, rng = Labeller(Recipe(0, 1, 8, 0.0, ""), classes), np.random.default_rng(0)
    for weights in labeller.model.trainable_variables:
        weights.assign(rng.normal(0, 0.7, weights.shape))
    return labeller


@pytest.fixture(scope="module")
def labeller():
    return untrained()


def test_training_has_the_values_and_gradients_of_the_keras_layers():
    model, tokens = untrained("abc").model, tokens_of([loop.sequence for loop in LOOPS])
    results = []
    for chances in (lambda: model(tokens), lambda: tf.nn.softmax(training_logits(model, tokens[:, :7]))):
        with tf.GradientTape() as tape:
            first = chances()[:, 0]
        results.append([first, *map(tf.convert_to_tensor, tape.gradient(first, model.trainable_variables))])
    for slow, quick in zip(*results, strict=True):
        np.testing.assert_allclose(quick, slow, atol=1e-5)


def test_an_output_is_minus_the_expected_error_of_its_bin(labeller):
    tokens = tokens_of([loop.sequence for loop in LOOPS])
    chances = tf.nn.softmax(training_logits(labeller.model, tokens)).numpy()[tokens > 0]
    phi, psi = (chances @ apart(BIN_CENTRES[:, None], BIN_CENTRES)).transpose(1, 0, 2)
    expected = (phi[:, :, None] + psi[:, None, :]).reshape(len(phi), -1) / 2
    np.testing.assert_allclose(-labeller.model(tokens).numpy()[tokens > 0], expected, atol=2)


def test_padding_and_unknown_angles_count_in_neither_loss_nor_score(labeller):
    def loss(loops, width):
        tokens, truth = labeller.arrays(loops)
        return float(labeller.loss(tokens[:, :width], truth))

    lengths = [len(loop.sequence) for loop in LOOPS]
    alone = np.average([loss([loop], len(loop.sequence)) for loop in LOOPS], weights=lengths)
    unknown = Loop("GG", "train", "", "", ((np.nan,) * 2,) * 2)
    assert loss([*LOOPS, unknown], 28) == pytest.approx(alone, rel=1e-5)

    chosen = angles_of(labeller.model(tokens_of(["GPA"])).numpy().argmax(axis=-1))[0, :3].T
    chosen[0, 0] += 360 - 60
    assert labeller.score([LOOPS[0]._replace(angles=chosen), unknown]) == {"error": 10, "accuracy": 2 / 3}
