"""`generate --emit tflite`, run by LiteRT and judged by Keras."""

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from click.testing import CliRunner
from codegen.networks import chain, inputs_for
from codegen.random_models import TOKENS, fill
from keras import layers

from edgealign import models
from edgealign.cli import main
from edgealign.engine import families
from edgealign.models.aligners import typical_inputs
from edgealign_codegen.readers.keras.loading import load_keras


def generate(model, folder, *options):
    arguments = ["generate", model, "-o", folder, "--emit", "tflite", *options]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def exported(model, folder, batch, *options):
    """LiteRT's outputs, and the types of its tensors."""
    result = generate(model, folder, *options)
    assert result.exit_code == 0, result.output
    assert result.output.count("\n") == 1
    runtime = Interpreter(str(folder / "tflite" / "ea_model.tflite"))
    runtime.allocate_tensors()
    outputs = []
    for one in batch:
        runtime.set_tensor(runtime.get_input_details()[0]["index"], one[None])
        runtime.invoke()
        outputs.append(runtime.get_tensor(runtime.get_output_details()[0]["index"])[0])
    graphs = map(runtime.get_tensor_details, range(runtime.num_subgraphs()))
    return np.array(outputs), {tensor["dtype"] for graph in graphs for tensor in graph}


def saved(model, folder):
    fill(model, np.random.default_rng(0)).save(folder / "m.keras")
    return folder / "m.keras"


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.1)])
def test_a_convolutional_model_follows_keras_even_with_a_layer_that_the_c_lacks(precision, tolerance, tmp_path):
    steps = (
        layers.SeparableConv2D(8, 3, activation="relu"),
        layers.UnitNormalization(),
        layers.Flatten(),
        layers.Dense(3),
    )
    model = chain((8, 6, 3), *steps)
    path, batch = saved(model, tmp_path), inputs_for(model, 50, binary=False)
    np.save(tmp_path / "x.npy", batch)
    outputs, types = exported(path, tmp_path, batch, "--precision", precision, "--calibration", tmp_path / "x.npy")
    np.testing.assert_allclose(outputs, model(batch), atol=tolerance)
    assert (np.int8 in types) == (precision == "int8")


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 1e-5), pytest.param("int8", 0.03, marks=pytest.mark.slow)]
)
@pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
def test_a_masked_recurrent_model_follows_keras(precision, tolerance, tmp_path):
    steps = layers.Embedding(TOKENS, 32, mask_zero=True), layers.Bidirectional(layers.LSTM(16))
    model = keras.Sequential([keras.Input((None,), dtype="int32"), *steps])
    path, batch = saved(model, tmp_path), np.array([[3, 1, 4, 0, 0], [2, 7, 1, 8, 2]], np.int32)
    outputs, types = exported(path, tmp_path, batch, "--precision", precision, "--steps", 5)
    np.testing.assert_allclose(outputs, model(batch), atol=tolerance)
    assert (np.int8 in types) == (precision == "int8")


@pytest.mark.parametrize(
    ("precision", "agreement"), [pytest.param("float32", 1, marks=pytest.mark.slow), ("int8", 0.97)]
)
def test_the_default_model_keeps_its_decisions(precision, agreement, tmp_path):
    batch = typical_inputs(families.Dotplot())
    outputs, _ = exported("default", tmp_path, batch, "--precision", precision)
    expected = np.asarray(load_keras(models.resolve("default"))(batch))
    assert np.mean(outputs.argmax(axis=1) == expected.argmax(axis=1)) >= agreement


@pytest.mark.parametrize(("shape", "message"), [((3, 2), "needs calibration"), ((None, 2), "--steps")])
def test_what_is_missing_is_named_and_nothing_is_written(shape, message, tmp_path):
    result = generate(saved(chain(shape, layers.Dense(2)), tmp_path), tmp_path / "out", "--precision", "int8")
    assert result.exit_code
    assert message in result.output
    assert not (tmp_path / "out").exists()
