"""Checkpoints outlive changes to the recipes, and what release 0.1.0 wrote still opens."""

import contextlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from training.release_0_1_0.make import ARCHIVE, RUNS

from edgealign import Aligner, InputError, Scoring, models
from edgealign.cli import main
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_training.runs import Run


@pytest.fixture
def _old_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(ARCHIVE, filter="data")


def edgealign(name, *more):
    return CliRunner().invoke(main, [*RUNS[name][0].split(), "-o", f"{name}.keras", *more], catch_exceptions=False)


@pytest.mark.usefixtures("_old_runs")
def test_a_model_of_release_0_1_0_aligns():
    assert Aligner("start.keras").align("GATTACAGGC", "GATTCAGGC").cigar == "4=1D5="
    assert models.load("start.keras").hash == 0x7C4FDCD88F49A21F  # As that release gave it.


@pytest.mark.usefixtures("_old_runs")
@pytest.mark.parametrize(
    "name", [name if name == "train" else pytest.param(name, marks=pytest.mark.slow) for name in RUNS]
)
def test_a_run_of_release_0_1_0_resumes_with_all_its_state(name, monkeypatch):
    saved = {}
    for path in Path().glob(f"{name}.*/*.npz" if "distill" in RUNS[name][0] else f"{name}.*.npz"):
        with np.load(path) as archive:
            saved[path] = [archive[f"arr_{index}"] for index in range(len(archive) - 2)]
    curves = {path: path.read_text() for path in (*Path().glob(f"{name}.*.csv"), *Path().glob(f"{name}.*/*.csv"))}
    restored, restore = {}, Run.restore

    def watched(run):
        restored[run.checkpoint] = list(arrays := restore(run))
        return arrays

    monkeypatch.setattr(Run, "restore", watched)
    result = edgealign(name)
    assert result.exit_code == 0, result.output
    assert any(saved.values())
    np.testing.assert_equal({path: restored[path] for path in saved}, saved)
    assert all(path.read_text().startswith(text) for path, text in curves.items())
    assert not any(map(Path.exists, saved))
    assert load_keras(f"{name}.keras").weights


@pytest.mark.usefixtures("_old_runs")
def test_such_a_run_still_refuses_other_options():
    assert "other options" in edgealign("train", "--scoring", "1,4,6,1").output


@dataclass
class Before:
    seed: int
    scoring: Scoring
    sizes: tuple[int, ...] = (1, 2)


@dataclass
class After(Before):
    rate: float = 0.5
    extras: list[int] = field(default_factory=list)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("recipe", "resumes"),
    [
        (Before(1, Scoring()), True),
        (After(1, Scoring()), True),
        (After(1, Scoring(), rate=0.1), False),
        (After(1, Scoring(), extras=[1]), False),
        (After(1, Scoring(), (1, 2, 3)), False),
        (After(1, Scoring(gap_open=6)), False),
        (Scoring(), False),
    ],
)
def test_a_recipe_may_be_renamed_and_gain_fields_with_defaults(version, recipe, resumes, tmp_path):
    old = (Before(1, Scoring()), "exact")
    run = Run(tmp_path / "model.keras", old, 1)
    for _ in run.remaining(0):
        run.record([[7]], loss=1)
    if version == 1:
        np.savez(run.checkpoint, [7], recipe=repr(old), curve="[{}]")
    with contextlib.nullcontext() if resumes else pytest.raises(InputError, match="other options"):
        assert Run(tmp_path / "model.keras", (recipe, "exact"), 1).restore() == [7]


@pytest.mark.parametrize(
    ("entries", "cause"), [({"version": 3, "recipe": "1"}, "a later edgealign"), ({"recipe": "1 +"}, "cannot be read")]
)
def test_a_checkpoint_that_cannot_be_understood_is_refused(entries, cause, tmp_path):
    run = Run(tmp_path / "model.keras", 1, 1)
    np.savez(run.checkpoint, curve="[]", **entries)
    with pytest.raises(InputError, match=cause):
        run.restore()
