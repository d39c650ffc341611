import csv
import subprocess
import sys

import numpy as np
import pytest

from edgealign import InputError, Scoring, models
from edgealign.engine.families import Dotplot, Image
from edgealign.models.aligners import aligner_graph
from edgealign.stepping import Walks
from edgealign_codegen.c.footprint import footprint
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_training.distil import image_lessons, lessons
from edgealign_training.distil.image_network import ImageShape, ImageStudent
from edgealign_training.distil.lessons import NetworkTeacher
from edgealign_training.distil.rounds import Recipe, distil
from edgealign_training.distil.search import Result, front, search
from edgealign_training.distil.students import Cost, cost_of, excess_cost
from edgealign_training.networks import paper
from edgealign_training.networks.dotplot import Shape
from edgealign_training.runs import Run

TINY = ImageShape(10, ((16, 16),), 32)
TINY_SEARCH = ["--trials", "2", "--trial-rounds", "1", "--operations", "60000"]


def distill(folder, *options):
    command = [sys.executable, "-m", "edgealign", "distill", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def rows(path):
    return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(path.open())]


@pytest.fixture(scope="module")
def always_forward():
    model = paper.student(Image(10, 1), ((2,),), 2)
    model.set_weights([np.zeros_like(array) for array in model.get_weights()])
    return model


@pytest.fixture(scope="module")
def teacher_file(tmp_path_factory):
    path, recipe = tmp_path_factory.mktemp("teacher") / "teacher.keras", Recipe(1, 4, 10_000, shape=TINY)
    distil(recipe, Run(path, recipe, recipe.rounds)).save(path)
    return path


def test_an_image_student_learns_from_the_exact_programme(teacher_file, always_forward):
    assert excess_cost(load_keras(teacher_file), Scoring()) < 0.6 * excess_cost(always_forward, Scoring())


def test_a_search_learns_from_a_network_within_its_budget(teacher_file, always_forward, tmp_path):
    options = ["--teacher", teacher_file, *TINY_SEARCH, "--rounds", "5", "--states", "6000"]
    done = distill(tmp_path, "-o", "mine.keras", *options)
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.curve.csv", "mine.keras", "mine.search"]
    assert not list(tmp_path.rglob("*.npz"))

    students, winner = rows(tmp_path / "mine.search/students.curve.csv"), load_keras(tmp_path / "mine.keras")
    assert [row["operations"] <= 60_000 for row in students] == [True, True]
    best = min(students, key=lambda row: (row["excess_cost"], row["operations"]))
    assert cost_of(winner).operations == best["operations"]
    assert f"Student {best['round']:.0f} wins" in done.stdout
    assert excess_cost(winner, Scoring()) < 0.75 * excess_cost(always_forward, Scoring())


@pytest.mark.parametrize("shape", [ImageShape(), ImageShape(11, ((4, 6),), 8)])
def test_the_exported_student_is_the_one_that_trains_and_favours_neither_gap(shape):
    student, rng = ImageStudent(shape, 100), np.random.default_rng(0)
    student.set_weights([rng.normal(0, 0.1, array.shape) for array in student.get_weights()])
    images = rng.integers(0, 2, (20, *shape.family.input_shape)).astype(np.float32)
    model = student.export()
    assert np.asarray(model(images)) == pytest.approx(np.asarray(student(images)[0]), abs=1e-4)
    assert np.asarray(model(images[:, :, ::-1]))[:, [0, 2, 1]] == pytest.approx(np.asarray(model(images)), abs=1e-4)


def test_hints_show_the_diagonal_that_matches():
    query = "ACGGTCATTGACCTAGGCAT"
    images = Walks([("TTT" + query, query)], family=Image(16), skip=False, bridge=False).steps.inputs
    hints = np.asarray(ImageStudent(ImageShape(16), 16).hints(images))[0, 1:-1]
    assert list(np.flatnonzero((hints == 1).all(axis=0))) == [image_lessons.REACH + 3]


def test_a_teacher_labels_its_own_images_of_the_students_states(teacher_file):
    teacher = NetworkTeacher(load_keras(teacher_file))
    own, other = (
        image_lessons.ImageTutor(family, Scoring(), teacher).collect(np.random.default_rng(0), 500, None)
        for family in (teacher.family, Image(16, 2))
    )
    assert np.array_equal(Image(16, 2).unpack(other.packed)[:, :20:2, ::2], teacher.family.unpack(own.packed))
    assert other.regrets == pytest.approx(teacher.regrets(own.packed), abs=1e-4)


def test_a_dot_plot_network_labels_much_as_the_exact_programme_does():
    teacher = NetworkTeacher(load_keras(models.resolve("default")))
    exact = lessons.Tutor(Dotplot(), Scoring()).collect(np.random.default_rng(0), 1000, None)
    assert (exact.regrets[np.arange(1000), teacher.regrets(exact.packed).argmin(axis=1)] == 0).mean() > 0.85
    taught = lessons.Tutor(Dotplot(), Scoring(), teacher).collect(np.random.default_rng(0), 1000, None)
    assert taught.regrets == pytest.approx(teacher.regrets(taught.packed), abs=1e-4)


def test_students_are_ranked_by_their_own_moves_and_not_by_the_repairs():
    default, small = (load_keras(models.resolve(name)) for name in ("default", "small"))
    assert 0 < excess_cost(default, Scoring()) < excess_cost(small, Scoring())


def test_a_teacher_that_knows_nothing_is_refused(always_forward):
    with pytest.raises(InputError, match="Has it been trained"):
        NetworkTeacher(always_forward)


@pytest.mark.parametrize("budget", [Cost(100, 10**6, 10**6), Cost(10**6, 100, 10**6), Cost(10**6, 10**6, 100)])
@pytest.mark.parametrize("family", [Dotplot(), Image()])
def test_a_budget_that_nothing_fits_is_refused(family, budget, tmp_path):
    with pytest.raises(InputError, match="The smallest takes"):
        search(Recipe(0, 1, 1024), family, budget, 2, tmp_path / "search")
    assert not list(tmp_path.iterdir())


def test_a_student_is_charged_for_the_rows_that_its_c_keeps():
    model = ImageStudent(TINY, 10).export()
    assert cost_of(model).ram == footprint(aligner_graph(model, "int8")).ram_bytes


def test_the_front_leaves_out_whatever_a_cheaper_student_equals():
    figures = [(30, 0.2), (10, 0.5), (20, 0.5), (40, 0.3), (10, 0.6), (50, 0.1)]
    results = [Result(number, Shape(), Cost(0, 0, cost), excess) for number, (cost, excess) in enumerate(figures)]
    assert [result.number for result in front(results)] == [1, 0, 5]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["dotplot", "image"])
def test_an_interrupted_search_resumes_to_the_same_model(family, tmp_path):
    options = ["--family", family, *TINY_SEARCH, "--rounds", "3", "--states", "2048"]
    assert distill(tmp_path, "-o", "whole.keras", *options).returncode == 0
    for last_line in "student 2 of 2", "round 2 of 3":
        command = [sys.executable, "-u", "-m", "edgealign", "distill", "-o", "cut.keras", *options]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
            assert any(line.startswith(last_line) for line in process.stdout)
            process.terminate()
    resumed = distill(tmp_path, "-o", "cut.keras", *options)
    assert "round 1 of" not in resumed.stdout
    whole, cut = (load_keras(tmp_path / name).get_weights() for name in ("whole.keras", "cut.keras"))
    assert all(map(np.array_equal, whole, cut))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--teacher", "default", "--family", "image"], "only students of its own family"),
        (["--teacher", "absent.keras"], "no such model"),
        (["--teacher", "mine.keras"], "would destroy an input"),
        (["--paper", "--ram", "1000"], "one shape"),
    ],
)
def test_bad_options_destroy_nothing(options, cause, tmp_path):
    (tmp_path / "mine.keras").write_text("precious")
    done = distill(tmp_path, "-o", "mine.keras", *options)
    assert done.returncode
    assert cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
