"""Conversion, with Keras as the judge."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from codegen.networks import chain, dotplot_network, floored, inputs_for, onto_grid, random_network, randomise
from codegen.targets import raw_outputs
from keras import layers

import edgealign
from edgealign_codegen.convert import convert
from edgealign_codegen.errors import InputError
from edgealign_codegen.ir.check import BrokenGraphError, check
from edgealign_codegen.ir.weighted import Lookup
from edgealign_codegen.passes.tabulate import tabulate


def predict(graph, batch):
    return raw_outputs(graph, batch) * graph.output_scale


def int8_error(model, batch, binary):
    """The mean error, as a share of the largest output."""
    expected = np.asarray(model(batch))
    graph = convert(model, "int8", binary_input=binary, calibration=batch)
    return np.abs(predict(graph, batch) - expected).mean() / max(np.abs(expected).max(), 1)


def with_weights(model, *weights):
    model.set_weights([np.reshape(new, old.shape) for new, old in zip(weights, model.get_weights(), strict=True)])
    return model


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_same_padding_puts_the_odd_cell_last(precision):
    model = with_weights(chain((1, 4, 1), layers.Conv2D(1, (1, 3), 2, "same", use_bias=False)), [1, 1, 1])
    batch = np.reshape([1, 2, 3, 4], (1, 1, 4, 1))
    assert edgealign.compile(model, precision, calibration=batch).predict(batch).ravel() == pytest.approx([6, 7])


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("pool", [layers.MaxPooling2D, layers.AveragePooling2D])
def test_a_pool_of_one_still_strides(pool, precision):
    batch = np.arange(1, 17).reshape(1, 4, 4, 1)
    compiled = edgealign.compile(chain((4, 4, 1), layers.ReLU(), pool(1, 2)), precision, calibration=batch)
    assert compiled.predict(batch)[0, ..., 0].tolist() == [[1, 3], [9, 11]]


@pytest.mark.parametrize("seed", [*range(20), *(pytest.param(n, marks=pytest.mark.slow) for n in range(20, 200))])
def test_random_networks_follow_keras(seed):
    model, binary = random_network(seed), seed % 3 == 0
    batch = inputs_for(model, 64, binary)
    expected = np.asarray(model(batch))
    exact = convert(model, "float32", binary_input=binary)
    np.testing.assert_allclose(predict(exact, batch), expected, atol=1e-4)
    assert int8_error(model, batch, binary) < 0.04


def test_int8_is_typically_within_a_step_of_keras():
    models = map(random_network, range(20))
    assert np.mean([int8_error(model, inputs_for(model, 64, False), False) for model in models]) < 1 / 255


@pytest.mark.parametrize(("channels", "peak", "entry_bytes"), [(4, 40, 2), (8, 40, 2), (8, 127, 4)])
def test_a_model_on_the_grid_is_exact_and_tabulated(channels, peak, entry_bytes):
    model = dotplot_network(channels, peak)
    batch = inputs_for(model, 300, binary=True)
    expected = np.asarray(model(batch))
    assert len(np.unique(expected, axis=0)) > 250
    graph = convert(model, "int8", binary_input=True)
    assert graph.exact
    assert len(graph.ops) == 5
    np.testing.assert_array_equal(predict(graph, batch), expected)
    tabulated = check(tabulate(graph))
    assert tabulated.ops[0].tables.nbytes == 4 * 256 * channels * entry_bytes
    np.testing.assert_array_equal(predict(tabulated, batch), expected)


@pytest.mark.parametrize(
    ("shape", "hidden", "replaced"),
    [
        ((13,), lambda: floored(layers.Dense(4)), 1),
        ((5,), lambda: floored(layers.Dense(4)), 2),
        ((3, 8), lambda: floored(layers.Dense(4)), 2),
        ((4, 16, 2), lambda: floored(layers.Conv2D(3, (2, 8), (1, 4)), cap=255), 1),
        ((4, 16, 1), lambda: [*floored(layers.Conv2D(3, (1, 8), (1, 8))), layers.MaxPooling2D()], 1),
        ((4, 16, 1), lambda: floored(layers.Conv2D(3, (1, 8), (2, 8))), 1),
        ((4, 16, 1), lambda: floored(layers.Conv2D(3, (1, 8), (1, 8)), layers.Conv2D(2, 3, padding="same")), 1),
        ((4, 8, 1), lambda: floored(layers.Conv2D(3, (1, 8), padding="same")), 0),
        ((1, 1, 8), lambda: [layers.ZeroPadding2D(), *floored(layers.Conv2D(3, 1))], 0),
        ((4, 9, 1), lambda: [layers.MaxPooling2D(), *floored(layers.Conv2D(3, 2))], 0),
    ],
)
def test_tables_replace_only_what_they_can_equal(shape, hidden, replaced):
    model = onto_grid(chain(shape, *hidden(), layers.Flatten(), layers.Dense(3)), np.random.default_rng(0))
    batch = inputs_for(model, 50, binary=True)
    for precision in ("int8", "float32"):
        graph = check(tabulate(convert(model, precision, binary_input=True)))
        assert graph.exact
        assert sum(len(op.replaces) for op in graph.ops if isinstance(op, Lookup)) == replaced
        np.testing.assert_array_equal(predict(graph, batch), model(batch))


@pytest.mark.parametrize(("bias", "exact"), [(2**24 - 5, True), (2**24 - 4, False)])
def test_exactness_ends_where_float32_could_round(bias, exact):
    model = with_weights(chain((2,), layers.Dense(1)), [1, 3], [bias])
    assert convert(model, "float32", binary_input=True).exact is exact


def test_one_weight_off_the_grid_needs_calibration():
    model = dotplot_network()
    weights = model.get_weights()
    weights[0][0, 7, 0, 3] += 2**-12
    model.set_weights(weights)
    with pytest.raises(InputError, match=r'calibration.*layer "bytes"'):
        convert(model, "int8", binary_input=True)
    assert not convert(model, "int8", binary_input=True, calibration=inputs_for(model, 8, binary=True)).exact


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_floor_rounds_negative_values_down(precision):
    model = chain((5,), keras.ops.floor)
    batch = np.array([[-2.5, -1, -0.25, 0.75, 13.4375]])
    assert edgealign.compile(model, precision, calibration=batch).predict(batch).tolist() == [[-3, -1, -1, 0, 13]]


def test_activations_fuse_in_order():
    batch = np.array([[-1.5, 1.7, 2.7, 9]], np.float32)
    for steps in ([keras.ops.floor, layers.ReLU(2.5)], [layers.ReLU(2.5), keras.ops.floor, keras.ops.relu]):
        model = chain((4,), *steps)
        graph = convert(model, "float32")
        assert len(graph.ops) == 1
        np.testing.assert_array_equal(predict(graph, batch), model(batch))


@pytest.mark.parametrize(
    "step",
    [
        lambda: keras.ops.relu6,
        lambda: layers.Activation(keras.ops.relu),
        lambda: layers.Activation(keras.ops.relu6),
        lambda: layers.Dense(4, layers.ReLU(2.5), kernel_initializer="identity"),
    ],
)
def test_every_spelling_of_relu(step):
    batch = np.array([[-1.5, 1.7, 2.7, 9]], np.float32)
    model = chain((4,), step())
    np.testing.assert_array_equal(predict(convert(model, "float32"), batch), model(batch))


def test_small_and_dead_channels_survive_quantisation():
    hidden, last = layers.Dense(4, "relu"), layers.Dense(1, use_bias=False)
    model = chain((2,), hidden, last)
    hidden.set_weights([np.array([[1, 0, 1e-9, -900], [0.5, 0, 0, -900]]), np.array([0, 0.7, 0, -1])])
    last.set_weights([np.ones((4, 1))])
    batch = np.random.default_rng(0).random((50, 2), np.float32)
    np.testing.assert_allclose(predict(convert(model, "int8", calibration=batch), batch), model(batch), atol=0.02)


def test_sequential_nested_and_shared_layers():
    shared = layers.Dense(6, "relu")
    inner = keras.Sequential([keras.Input((6,)), shared, layers.Reshape((2, 3)), layers.Dense(3), layers.Flatten()])
    model = chain((6,), shared, inner, shared)
    randomise(inner, np.random.default_rng(0))
    batch = inputs_for(model, 5, binary=False)
    np.testing.assert_allclose(edgealign.compile(model).predict(batch), model(batch), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "calibration", "message"),
    [
        (lambda: keras.Sequential([layers.Dense(2)]), None, "keras.Input"),
        (lambda: chain((None, 3), layers.Dense(2)), None, "must be fixed"),
        (lambda: with_weights(chain((1,), layers.Dense(1)), [np.nan], [0]), None, "NaN"),
        (lambda: chain((3,), layers.Dense(2)), np.ones((5, 4)), r"shape \(5, 4\).*\(N, 3\)"),
        (lambda: chain((3,), layers.Dense(2)), np.ones((0, 3)), "empty"),
        (lambda: chain((3,), layers.Dense(2)), np.full((1, 3), np.inf), "infinity"),
        (lambda: with_weights(chain((70000,), layers.Dense(1)), np.ones(70000), [0]), np.ones((1, 70000)), "overflow"),
    ],
)
def test_bad_models_and_calibration_are_explained(model, calibration, message):
    with pytest.raises(InputError, match=message):
        convert(model(), "int8", calibration=calibration)


def test_predict_checks_its_batch():
    compiled = edgealign.compile(chain((3,), layers.Dense(2)), binary_input=True)
    assert compiled.predict(np.zeros((0, 3))).shape == (0, 2)
    with pytest.raises(InputError, match="other than 0 and 1"):
        compiled.predict([[0, 1, 0.5]])


def test_the_hash_follows_weights_and_precision_but_not_names():
    def hashed(name, weight, precision):
        model = with_weights(chain((1,), layers.Dense(1, name=name)), [weight], [0])
        return convert(model, precision, binary_input=True).hash

    assert hashed("a", 1, "int8") == hashed("b", 1, "int8")
    assert len({hashed("a", 1, "int8"), hashed("a", 2, "int8"), hashed("a", 1, "float32")}) == 3


@pytest.mark.parametrize(
    "fault",
    [
        lambda op: replace(op, inputs=("nothing",)),
        lambda op: replace(op, weights=op.weights[1:]),
        lambda op: replace(op, finish=replace(op.finish, high=256)),
        lambda op: replace(op, finish=replace(op.finish, shift=op.finish.shift + 32)),
    ],
)
def test_the_checker_catches_a_broken_pass(fault):
    graph = convert(dotplot_network(), "int8", binary_input=True)
    with pytest.raises(BrokenGraphError):
        check(replace(graph, ops=(fault(graph.ops[0]), *graph.ops[1:])))
