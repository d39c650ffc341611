"""Recurrent layers in int8, stateful layers, and models with several inputs and outputs."""

import keras
import numpy as np
import pytest
from codegen.networks import chain
from codegen.targets import TARGETS, assert_matches_interpreter
from keras import layers

import edgealign
from edgealign_codegen.convert import convert

pytestmark = pytest.mark.filterwarnings("ignore:.*destroy the mask")


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def share_of_spread(given, wanted):
    wanted = np.asarray(wanted)
    return np.sqrt(np.square(given - wanted).mean() / wanted.var(axis=0, dtype=float).mean())


def every_cell():
    """Each kind of cell, behind an embedding whose mask they and a mean all read."""
    tokens = keras.Input((7,), dtype="int32")
    real, x = keras.ops.not_equal(tokens, 0), layers.Embedding(9, 5, keras.initializers.RandomNormal(stddev=1))(tokens)
    x = layers.Bidirectional(layers.LSTM(9, return_sequences=True))(x, mask=real)
    cells = layers.GRU(17), layers.GRU(4, reset_after=False, go_backwards=True), layers.SimpleRNN(3)
    ends = [layer(x, mask=real) for layer in (*cells, layers.GlobalAveragePooling1D())]
    batch = np.random.default_rng(0).integers(1, 9, (60, 7))
    batch[::2, 4:] = 0
    return keras.Model(tokens, layers.Concatenate()(ends)), batch


def test_every_cell_follows_keras_in_int8():
    model, batch = every_cell()
    assert share_of_spread(edgealign.compile(model, calibration=batch).predict(batch), model(batch)) < 0.03


@pytest.mark.parametrize(
    "target",
    [each if each in ("standard_c", "smlad") else pytest.param(each, marks=pytest.mark.slow) for each in TARGETS],
)
def test_integer_cells_give_the_same_bits_on_every_target(target, tmp_path):
    model, batch = every_cell()
    graph = convert(model, "int8", calibration=batch)
    batch[0] = 0
    assert_matches_interpreter(graph, batch[:8], target, tmp_path)


@pytest.mark.parametrize("last", [lambda: layers.LSTM(5), lambda: layers.Embedding(4, 3)])
def test_a_cell_or_an_embedding_may_end_an_int8_model(last):
    model, batch = chain((6, 2), last()), np.random.default_rng(0).integers(0, 4, (40, 6, 2))
    assert share_of_spread(edgealign.compile(model, calibration=batch).predict(batch), model(batch)) < 0.03


@pytest.mark.parametrize(
    ("layer", "cause"),
    [(lambda: layers.GRU(2, "relu"), "needs one of tanh"), (lambda: layers.Embedding(300, 2), "0 to 255")],
)
def test_what_int8_cannot_hold_is_refused(layer, cause):
    with pytest.raises(edgealign.InputError, match=cause):
        convert(chain((4, 2), layer()), "int8", calibration=np.ones((3, 4, 2)))


@pytest.mark.parametrize(("precision", "limit"), [("float32", 1e-5), ("int8", 0.04)])
def test_a_stream_in_pieces_is_the_whole_sequence_until_it_is_reset(precision, limit):
    def stack(**options):
        return (
            layers.GRU(8, return_sequences=True, **options),
            layers.LSTM(4, return_sequences=True, **options),
            layers.Dense(2),
        )

    streaming = keras.Sequential([keras.Input((2, 3), batch_size=1), *stack(stateful=True)])
    whole = chain((120, 3), *stack())
    whole.set_weights(streaming.get_weights())
    calls = normal(60, 2, 3)
    compiled = edgealign.compile(streaming, precision, calibration=calls)
    first = np.concatenate([compiled.predict(calls[:7]), compiled.predict(calls[7:])])
    assert share_of_spread(first, np.reshape(whole(calls.reshape(1, 120, 3)), first.shape)) < limit
    assert not np.array_equal(compiled.predict(calls[:1]), first[:1])
    compiled.reset_states()
    np.testing.assert_array_equal(compiled.predict(calls), first)


def two_by_two(keyed):
    """Its inputs and its outputs differ in scale by a thousand."""
    picture, reading = keras.Input((5, 5, 1), name="picture"), keras.Input((3,), name="reading *\\")
    features = layers.Flatten()(layers.Conv2D(2, 3, activation="relu")(picture))
    both = layers.Concatenate()([features, layers.Dense(4, "tanh")(layers.Rescaling(1e-3, -50)(reading))])
    outputs = [layers.Rescaling(1000)(layers.Dense(1)(both)), layers.Dense(3, "softmax")(both)]
    batch = [normal(200, 5, 5, 1), 1000 * normal(200, 3) + 50_000]
    sides = [picture, reading], outputs, batch
    *ends, batch = (dict(zip("ba", side, strict=True)) if keyed else side for side in sides)
    return keras.Model(*ends), batch


@pytest.mark.filterwarnings("ignore:When providing `inputs` as a dict")
@pytest.mark.parametrize(
    ("keyed", "precision", "limit"), [(False, "float32", 1e-4), (False, "int8", 0.05), (True, "int8", 0.05)]
)
def test_several_inputs_and_outputs_come_as_keras_has_them(keyed, precision, limit):
    model, batch = two_by_two(keyed)
    compiled = edgealign.compile(model, precision, calibration=batch)
    errors = keras.tree.map_structure(share_of_spread, compiled.predict(batch), model(batch))
    assert max(keras.tree.flatten(errors)) < limit
    assert f"EA_MODEL_INPUT_1_OFFSET {3 if keyed else 25}\n" in compiled.sources["ea_model.h"]
    with pytest.raises(edgealign.InputError, match="an array for each of the inputs"):
        compiled.predict(normal(2, 3))


def test_a_nested_model_may_have_several_inputs_and_outputs():
    ends = keras.Input((2,)), keras.Input((2,))
    inner = keras.Model(ends, [layers.Subtract()(ends), layers.Dense(2)(ends[1])])
    model, batch = chain((2,), lambda x: inner([x, layers.Dense(2)(x)]), layers.Subtract()), normal(4, 2)
    np.testing.assert_allclose(edgealign.compile(model).predict(batch), model(batch), atol=1e-6)
