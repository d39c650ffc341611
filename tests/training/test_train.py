import subprocess
import sys

import numpy as np
import pytest

from edgealign import Aligner, InputError, Scoring
from edgealign.engine.families import Dotplot
from edgealign_training.distil.lessons import Tutor
from edgealign_training.distil.rounds import Recipe, distil
from edgealign_training.networks.dotplot import Shape, Student
from edgealign_training.runs import Run

RECIPE = Recipe(seed=3, rounds=2, states=30_000, shape=Shape(max_gap=4))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return distil(RECIPE, Run(tmp_path_factory.mktemp("run") / "model.keras", RECIPE, RECIPE.rounds))


def test_the_student_learns(trained):
    lessons = Tutor(Dotplot(9), Scoring()).collect(np.random.default_rng(9), 5000, None)
    moves = trained.predict_on_batch(Dotplot(9).unpack(lessons.packed)).argmax(axis=1)
    assert lessons.regrets[np.arange(5000), moves].mean() < 0.4 * lessons.regrets[:, 4].mean()


def test_an_interrupted_run_resumes_to_the_same_model(trained, tmp_path, capsys):
    output = tmp_path / "model.keras"
    distil(RECIPE, Run(output, RECIPE, rounds=1))
    with pytest.raises(InputError, match="other options"):
        distil(other := Recipe(4, 2, 1024), Run(output, other, 2))
    resumed = distil(RECIPE, Run(output, RECIPE, RECIPE.rounds))
    printed = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == ["round 1 of 1", "round 2 of 2"]
    assert all(map(np.array_equal, resumed.get_weights(), trained.get_weights()))


def test_the_exported_model_equals_the_one_that_trains():
    student = Student(Shape())
    packed = np.random.default_rng(0).integers(0, 256, (200, 100), np.uint8)
    assert np.array_equal(student.export().predict_on_batch(Dotplot().unpack(packed)), student(packed))


def test_the_command_writes_a_model_that_plain_keras_loads(tmp_path):
    options = ["-o", "mine.keras", "--rounds", "1", "--states", "1024", "--features", "4", "--hidden", "16"]
    subprocess.run([sys.executable, "-m", "edgealign", "train", *options], cwd=tmp_path, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.curve.csv", "mine.keras"]
    script = "import keras; assert keras.saving.load_model('mine.keras').count_params() == 2445"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert Aligner(tmp_path / "mine.keras").model.exact
