"""`verify --inputs` on .tflite files, on streams, and on several inputs and outputs."""

import json

import any_models
import numpy as np
import pytest
from any_models import keras, layers
from command_line import run

from edgealign import models
from edgealign.boards.connect import connect
from edgealign.link.call import Call
from edgealign.verify.layers import verify_layers
from edgealign_codegen.tflite import export_tflite

BATCH = np.random.default_rng(0).normal(size=(40, 2, 3)).astype(np.float32)


def verified(model, inputs, *options):
    result = run("verify", "--model", model, "--inputs", inputs, "--board", "native", "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    network = keras.Sequential([keras.Input((2, 3), batch_size=1), layers.GRU(6, stateful=True), layers.Dense(2)])
    return any_models.saved(tmp_path_factory.mktemp("stream"), "stream", network, BATCH)


@pytest.mark.parametrize("precision", models.PRECISIONS)
def test_a_streaming_gru_passes(stream, precision):
    assert verified(*stream, "--precision", precision)["inputs"] == len(BATCH)


def test_each_batch_on_a_board_is_a_stream_that_survives_a_lost_call(stream, monkeypatch):
    with connect("native", models.load_any(stream[0])) as board:
        whole = board.predict(BATCH[:5])
        assert not np.array_equal(board.predict(BATCH[1:2]), whole[1:2])
        run_call, answers = Call.run, iter([True, True, False])
        monkeypatch.setattr(Call, "run", lambda call: [None, run_call(call)][next(answers, True)])
        np.testing.assert_array_equal(board.predict(BATCH[:5]), whole)


@pytest.mark.parametrize("precision", models.PRECISIONS)
def test_two_inputs_and_two_outputs_pass(precision, tmp_path):
    steps, reading = keras.Input((2, 3), name="steps"), keras.Input((3,), name="reading")
    both = layers.Concatenate()([layers.Flatten()(steps), layers.Rescaling(0.01)(reading)])
    network = keras.Model([steps, reading], [layers.Dense(1)(both), layers.Dense(4, "softmax")(both)])
    model, _ = any_models.saved(tmp_path, "two", network, BATCH)
    np.savez(tmp_path / "both.npz", reading=100 * BATCH[::-1, 0], steps=BATCH)
    assert verified(model, tmp_path / "both.npz", "--precision", precision, "--limit", 30)["inputs"] == 30


@pytest.mark.parametrize("precision", models.PRECISIONS)
def test_a_tflite_file_keeps_its_precision_and_is_held_to_litert(precision, tmp_path):
    network = keras.Sequential([keras.Input((2, 3)), layers.Conv1D(4, 2, activation="relu"), layers.Dense(3)])
    _, inputs = any_models.saved(tmp_path, "lite", network, BATCH)
    (model := tmp_path / "lite.tflite").write_bytes(export_tflite(network, precision, calibration=BATCH))
    report = verified(model, inputs)
    assert (report["precision"], report["relative_error"] < 0.01) == (precision, True)
    if precision == "int8":
        with connect(
            "native", any_models.with_a_wrong_weight(wrong := models.load_any(model), wrong.graph.ops[0].name)
        ) as board:
            assert "steps from LiteRT's" in verify_layers(board, BATCH).problem
    assert run("generate", model, "-o", tmp_path / "out").stdout.splitlines()[-2].startswith(precision)
    refusal = run("generate", model, "-o", tmp_path / "other", "--emit", "tflite")
    assert (refusal.exit_code, "needs a Keras model" in refusal.output) == (1, True)
