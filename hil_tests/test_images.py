"""A model of the papers' image family, and the papers' way of walking."""

import random

import pytest
from any_models import keras, layers, saved
from pairs import mutate, random_bases

from edgealign import Aligner, models
from edgealign.boards.connect import connect
from edgealign.engine.families import Image
from edgealign.engine.method import Method
from edgealign.engine.pairs import PairAligner
from edgealign.formats import Record
from edgealign.verify.check import verify

TARGET = random_bases(random.Random(0), 300)
QUERY = mutate(random.Random(1), TARGET, 0.1)


@pytest.mark.parametrize(("skip", "bridge"), [(False, True), (True, False), (False, False)])
def test_skipping_and_the_bridge_can_be_switched_off(dut, host, skip, bridge):
    expected = Aligner(skip=skip, bridge=bridge).align(TARGET, QUERY)
    assert dut.align(TARGET, QUERY, method=Method(skip, bridge)) == expected != host.align(TARGET, QUERY)


def test_the_band_can_align_alone(dut, host):
    method = Method(network=False)
    result = dut.align(TARGET, QUERY, method=method)
    assert result == PairAligner(host.model.sources, host.scoring, method).one(TARGET, QUERY)
    assert (result.decisions, result.bridged) == (0, len(QUERY))
    assert result.score >= host.align(TARGET, QUERY).score


@pytest.mark.parametrize("family", [Image(11, 3), pytest.param(Image(100, 2), marks=pytest.mark.slow)], ids=str)
def test_an_image_model_passes_verify(board_name, build, family, tmp_path):
    """This always runs on the twin."""
    picture = keras.Input(family.input_shape, name=family.input_name)
    hidden = layers.Flatten()(layers.Conv2D(4, 2, 2, activation="relu")(picture))
    saved(tmp_path, "image", keras.Model(picture, layers.Dense(family.moves)(hidden)), [])
    model, pairs = models.load(tmp_path / "image.keras"), [(Record("t", TARGET), Record("q", QUERY))]
    with connect(board_name, model, image=build(model)) as board:
        report = verify(board, pairs, min_agreement=0.9, method=Method(skip=False, bridge=False))
    assert report.passed, report.as_text()
    assert report.agreement.decisions >= 250
