import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from edgealign import models
from edgealign.labeller.torsions import tokens_of
from edgealign_codegen.readers.keras.loading import load_keras

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* destroy the mask")

LOOPS = ["ARDPGYSSGWYFDY", "QQSYSTPLT", "G", "ACDEFGHIKLMNPQRSTVWYXBZUGGPG", "ARDPGYSSGWYFDY"]


@pytest.fixture
def label(on_files):
    return lambda loops, *options: on_files("label", [loops], options)


@pytest.fixture(scope="module")
def from_keras():
    tokens = tokens_of(LOOPS)
    return load_keras(models.resolve("labeller"))(tokens).numpy()[tokens > 0].reshape(-1, 36, 36)


@pytest.mark.parametrize(
    "where", [(), ("--board", "native"), pytest.param(("--board", "stm32", "--twin"), marks=pytest.mark.slow)]
)
def test_labels_equal_those_of_keras_but_for_near_ties(label, from_keras, where):
    header, *rows = label(LOOPS, *where).rows
    assert header == ["id", "position", "residue", "phi", "psi", "expected_error"]
    places = [[f"t{n}", str(at), letter] for n, loop in enumerate(LOOPS, 1) for at, letter in enumerate(loop, 1)]
    assert [row[:3] for row in rows] == places
    phi, psi, error = np.array([row[3:] for row in rows], int).T
    chosen = from_keras[np.arange(len(rows)), (phi + 175) // 10, (psi + 175) // 10]
    np.testing.assert_allclose(chosen, from_keras.max(axis=(1, 2)), atol=1e-3)
    np.testing.assert_allclose(error, -chosen, atol=0.501)


def test_the_shipped_model_knows_that_proline_fixes_phi(label):
    assert all(-95 <= int(row[3]) <= -45 for row in label(LOOPS[:2]).rows if row[2] == "P")


def test_case_line_breaks_and_a_final_stop_change_nothing(label):
    assert label(b">t1 light chain\r\nqqsys \r\nTPLT*\r\n").rows == label(["QQSYSTPLT"]).rows


def test_a_second_run_does_without_tensorflow(label):
    first = label(LOOPS).out
    command = [sys.executable, "-m", "edgealign", "label", "t.fa"]
    again = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert again.stdout == first
    assert "numpy" in again.stderr
    assert "tensorflow" not in again.stderr


@pytest.mark.parametrize(
    ("loop", "cause"),
    [
        ("A" * 29, "it has 29 residues and the limit is 28."),
        ("AR--DY", "'-' at residue 3 is not an amino acid. Remove the alignment's gaps"),
        ("AR*DY", "'*' at residue 3"),
        ("ARßDY", "'ß' at residue 3"),
        ("", "it has no residues."),
    ],
)
def test_a_bad_loop_is_named_and_destroys_nothing(label, loop, cause):
    Path("out.tsv").write_text("old")
    assert f't.fa: record 21 "t21": {cause}' in label([*LOOPS * 4, loop], "-o", "out.tsv").error
    assert Path("out.tsv").read_text() == "old"


def test_labellers_and_aligners_are_not_mistaken_for_each_other(label, on_files):
    assert "default: not a labeller" in label(LOOPS, "--model", "default").error
    assert "`edgealign label`" in on_files("align", [["ACGT"], ["ACGT"]], ["--model", "labeller"]).error


def test_a_port_needs_a_board(label):
    assert "need --board" in label(LOOPS, "--port", "board").err
