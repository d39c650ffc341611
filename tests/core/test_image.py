"""The papers' method: pictures, three moves, no skipping or bridge, and a start at the longest common substring."""

import random
import subprocess
import sys
from difflib import SequenceMatcher

import keras
import numpy as np
import pytest
from codegen.networks import randomise
from pairs import mutate, random_bases, rescore

from edgealign import Aligner, InputError
from edgealign.engine.common_substring import longest_common_substring
from edgealign.engine.families import Dotplot, Image, family_of
from edgealign.stepping import Walks, walk

CMYK = {"A": (1, 0, 0, 0), "G": (0, 1, 0, 0), "C": (0, 0, 1, 0), "T": (0, 0, 0, 1)}
PAIRS = [
    (bases, mutate(random.Random(n), bases, 0.1)) for n in (1, 60, 300) for bases in [random_bases(random.Random(n), n)]
]


def painted(family, target, query):
    inks = np.zeros((family.window, 2, 4))
    for column, bases in enumerate((query, target)):
        for row, base in enumerate(bases[: family.window]):
            inks[row, column] = CMYK.get(base, 0)
    inks = np.pad(inks, [[int(family.bordered)] * 2] * 2 + [[0, 0]])
    colours = (1 - inks[..., :3]) * (1 - inks[..., 3:])
    return colours.repeat(family.pixels, axis=0).repeat(family.pixels, axis=1)


def network(family):
    picture = keras.Input(family.input_shape, name=family.input_name)
    hidden = keras.layers.Flatten()(keras.layers.Conv2D(4, 2, 2, activation="relu")(picture))
    return randomise(keras.Model(picture, keras.layers.Dense(family.moves)(hidden)), np.random.default_rng(0))


@pytest.mark.parametrize("family", [Image(), Image(10, 1), Image(100, 3, True), Image(33, 6)], ids=str)
def test_every_picture_of_a_walk_is_the_windows_in_cmyk(family):
    rng = random.Random(0)
    target, query = ("".join(rng.choices("ACGTN", [5, 5, 5, 5, 1], k=size)) for size in (1100, 1090))

    def policy(steps):
        [picture] = steps.inputs
        assert np.array_equal(picture, painted(family, target[steps.target_at[0] :], query[steps.query_at[0] :]))
        return rng.choices([0, 1, 2], [20, 1, 1])

    [result] = walk([(target, query)], policy, family=family, skip=False, bridge=False)
    assert result.decisions > 1000
    assert rescore(target, query, result.cigar) == result.score


def test_the_moves_are_forward_insertion_and_deletion_and_the_rest_is_a_gap():
    walks = Walks([("GATTACAGG", "GACTT")], family=Image(), skip=False, bridge=False)
    matched = []
    for move in (0, 0, 1, 0, 2, 0):
        matched += walks.steps.matched.tolist()
        walks.move([move])
    assert matched == [True, True, False, True, True, False]
    assert walks.alignments() == [("2=1I1=1D1X4D", -24, "+", 3, 7, 0, 6, 0, 9, 0, 5)]


def test_the_name_and_shape_give_the_family():
    for family in (Image(10, 2), Image(18, 1, True), Dotplot(7)):
        assert family_of(network(family)) == family
    wrong = keras.Input((18, 4, 3), name="image")
    with pytest.raises(InputError, match="for W from 10 to 100"):
        family_of(keras.Model(wrong, keras.layers.Dense(3)(keras.layers.Flatten()(wrong))))


@pytest.fixture(scope="module")
def image_model(tmp_path_factory):
    model, path = network(Image(12, 3, True)), tmp_path_factory.mktemp("image") / "image.keras"
    model.save(path)
    return model, path


@pytest.mark.parametrize(("skip", "bridge"), [(True, True), (True, False), (False, True), (False, False)])
def test_the_compiled_model_walks_as_keras_does(image_model, skip, bridge):
    model, path = image_model
    expected = walk(
        PAIRS,
        lambda steps: model.predict_on_batch(steps.inputs).argmax(axis=1),
        family=family_of(model),
        skip=skip,
        bridge=bridge,
    )
    assert Aligner(path, precision="float32", skip=skip, bridge=bridge).align_many(PAIRS) == expected
    assert [rescore(*pair, each.cigar) for pair, each in zip(PAIRS, expected, strict=True)] == [
        e.score for e in expected
    ]


def test_the_longest_common_substring_is_difflibs():
    rng = random.Random(1)
    for _ in range(300):
        target = "".join(rng.choices(rng.choice(["A", "AC", "ACGT", "ACGTN"]), k=rng.randrange(120)))
        query = rng.choice([target, mutate(rng, target, 0.05), random_bases(rng, rng.randrange(50))])
        query_at, target_at, size = SequenceMatcher(
            None, query, target.replace("N", "?"), autojunk=False
        ).find_longest_match()
        assert longest_common_substring(target, query.lower().replace("t", "u")) == (target_at, query_at, size)


def test_a_start_at_the_substring_rescues_a_walk_without_a_bridge(tmp_path):
    rng = random.Random(2)
    shared = random_bases(rng, 400)
    target, query = random_bases(rng, 200) + shared, mutate(rng, shared, 0.03)
    plain, outwards = (Aligner(skip=False, bridge=False, start=start).align(target, query) for start in ("ends", "lcs"))
    assert rescore(target, query, outwards.cigar) == outwards.score > max(plain.score, 200)
    assert outwards.cigar.startswith("200D")

    (tmp_path / "pair.fa").write_text(f">t\n{target}\n>q\n{query}\n")
    command = [
        sys.executable,
        "-m",
        "edgealign",
        "align",
        tmp_path / "pair.fa",
        "--no-skip",
        "--no-bridge",
        "--start",
        "lcs",
    ]
    assert f"cg:Z:{outwards.cigar}" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_any_pair_can_start_at_its_substring():
    pairs = [*PAIRS, ("", ""), ("GAT", ""), ("AAAA", "CC"), ("NN", "NN"), ("GATTACA", "gauuaca")]
    for pair, result in zip(pairs, Aligner(start="lcs").align_many(pairs), strict=True):
        assert rescore(*pair, result.cigar) == result.score
    with pytest.raises(InputError, match="pair 1: query"):
        Aligner(start="lcs").align_many([("ACGT", "AC-T")])
    with pytest.raises(InputError, match="only global"):
        Aligner(bridge=False, reference={"a": "ACGT"})
