import random
import subprocess
import sys
from collections import OrderedDict

import numpy as np
import pytest
from pairs import KNOWN_ALIGNMENTS, mutate, random_bases
from untrained import random_model

import edgealign
from edgealign import Aligner, InputError, models
from edgealign.engine.families import Dotplot
from edgealign.stepping import walk
from edgealign_codegen.readers.keras.loading import import_keras, load_keras
from edgealign_training.networks.dotplot import Shape


@pytest.fixture(scope="module")
def aligner():
    return Aligner()


@pytest.fixture(scope="module")
def pairs():
    rng = random.Random(1)
    targets = [random_bases(rng, rng.choice([0, 5, 150, 150, 900])) for _ in range(2500)]
    targets.insert(1200, random_bases(rng, 300_000))
    return [(target, mutate(rng, target, 0.1)) for target in targets]


@pytest.mark.parametrize(("target", "query", "cigar", "score", "edits"), KNOWN_ALIGNMENTS)
def test_known_alignments(aligner, target, query, cigar, score, edits):
    result = aligner.align(target, query)
    assert (result.cigar, result.score, result.edits, result.strand) == (cigar, score, edits, "+")


def test_actions(aligner):
    assert aligner.align("GATTACAGGC", "GATTCAGCC").actions == "FFFFDFFFFF"


@pytest.mark.parametrize("threads", [1, 3])
def test_many_equal_one_at_a_time(aligner, pairs, threads):
    assert aligner.align_many(iter(pairs), threads) == [aligner.align(*pair) for pair in pairs]
    assert aligner.align_many([], threads) == []


def test_every_byte_is_a_nucleotide_or_refused(aligner):
    for letter in map(chr, range(300)):
        if letter in "ACGTURYSWKMBDHVNacgturyswkmbdhvn":
            assert aligner.align(letter, letter).cigar == ("1=" if letter in "ACGTUacgtu" else "1X")
        else:
            with pytest.raises(InputError, match=r"^query: .* at base 101 "):
                aligner.align("GATTACA", "A" * 100 + letter)


def test_an_error_names_the_pair(aligner, pairs):
    with pytest.raises(InputError, match=r"pair 2,502: target: '-' at base 3 "):
        aligner.align_many([*pairs, ("GA-T", "GAT")], threads=2)


@pytest.mark.parametrize("wrong", [["GATTACA", "GATTACA"], ["GA"], [("G", "A", "T")], [(b"GA", b"GA")], [("GA", None)]])
def test_what_is_not_a_pair_of_strings_is_refused(aligner, wrong):
    with pytest.raises(InputError, match="two strings"):
        aligner.align_many(wrong)


@pytest.mark.parametrize("scoring", ["2,3,5", "2,-3,5,2", "2,3,5,0", "41,3,5,2", "a,b,c,d", (2, 3, 5, 2.5)])
def test_bad_scoring_is_refused(scoring):
    with pytest.raises(InputError, match="scoring"):
        Aligner(scoring=scoring)


def test_the_default_model_aligns_as_keras_does(aligner, pairs):
    keras_model = load_keras(aligner.model.path)
    some = pairs[:300]
    by_keras = walk(some, lambda steps: keras_model.predict_on_batch(steps.inputs).argmax(axis=1))
    assert aligner.model.exact
    assert by_keras == aligner.align_many(some) == Aligner(precision="float32").align_many(some)


def test_the_window_follows_the_model(tmp_path, pairs):
    keras_model = random_model(0, Shape(max_gap=31, features=3, hidden=(5,)))
    keras_model.save(tmp_path / "wide.keras")
    predict = edgealign.compile(keras_model).predict
    expected = walk(pairs[:100], lambda steps: np.argmax(predict(steps.inputs), axis=1), family=Dotplot(63))
    assert Aligner(tmp_path / "wide.keras").align_many(pairs[:100]) == expected


def test_a_model_for_something_else_is_refused(tmp_path):
    keras = import_keras()
    keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)]).save(tmp_path / "other.keras")
    with pytest.raises(InputError, match=r'other\.keras: .* named "dotplot"'):
        models.load(tmp_path / "other.keras")


def test_a_warm_start_imports_no_heavy_library(aligner):
    script = "import sys, edgealign; edgealign.Aligner().align('GA', 'GA'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"keras", "tensorflow", "numpy", "jinja2"}.intersection(imported)


@pytest.mark.parametrize("start", ["ends", "lcs"])
@pytest.mark.parametrize("pairs", [["AC"], np.array(["AC", "GT"]), [OrderedDict(A=1, C=2)], [{"A": 1, "C": 2}.keys()]])
def test_two_letters_are_not_a_pair(pairs, start):
    with pytest.raises(InputError, match="pair 1 is not two strings"):
        Aligner(start=start).align_many(pairs)


def test_threads_may_be_any_kind_of_integer():
    aligner, pairs = Aligner(), [("GATTACA" * 50, "GATCACA" * 50)] * 200
    assert aligner.align_many(pairs, np.int8(2)) == aligner.align_many(pairs)
