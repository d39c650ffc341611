"""Preprocessing, arithmetic, rearranging, decoders and attention, with Keras as the judge."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from codegen.networks import chain
from codegen.random_models import TOKENS, fill
from codegen.targets import OTHER_BUILDS, TARGETS, assert_matches_interpreter, raw_outputs
from keras import layers, ops
from keras.applications import imagenet_utils

import edgealign
from edgealign_codegen.convert import convert
from edgealign_codegen.readers.keras.catalogue import AUGMENTATIONS
from edgealign_codegen.readers.keras.loading import load_keras

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")

IMAGE, SEQUENCE = (5, 4, 3), (5, 6)


def filled(shape, *steps):
    return fill(chain(shape, *steps), np.random.default_rng(0))


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


def in_int8(model, batch):
    return convert(model, "int8", calibration=batch)


def assert_as_keras(outputs, model, batch, tolerance=1e-4):
    expected = np.asarray(model(batch, training=False), np.float32)
    assert outputs.shape == expected.shape
    np.testing.assert_allclose(outputs, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def assert_lowered_as_keras(model, batch, tolerance=1e-4):
    assert_as_keras(raw_outputs(convert(model, "float32"), batch), model, batch, tolerance)


def int8_error(model, batch):
    """The mean error, as a share of the outputs' range."""
    graph, expected = in_int8(model, batch), np.asarray(model(batch, training=False))
    return np.abs(raw_outputs(graph, batch) * graph.output_scale - expected).mean() / np.ptp(expected)


def excite(x):
    return layers.Multiply()([x, layers.Dense(x.shape[-1], "sigmoid")(layers.GlobalAveragePooling2D()(x))])


def adapted(**options):
    layer = layers.Normalization(**options)
    layer.adapt(normal(20, *IMAGE) * [1, 2, 3] + 1)
    return layer


def per_step(layer):
    return lambda x: layers.TimeDistributed(layer)(x)


# Name: (the input's shape, a function of the input).
CASES = {
    "normalization": (IMAGE, lambda x: layers.Normalization(mean=[1, 2, 3], variance=[4, 1, 0.5])(x)),
    "constants": (IMAGE, lambda x: 3 - (x / 255 * 200 - 1) * np.array([1, -2, 3], np.float32)),
    "constant_of_each_step": (SEQUENCE, lambda x: -x + normal(5, 1) + normal(1, 5, 6)),
    "constant_that_widens": ((5, 1), lambda x: x * normal(4)),
    **{
        f"preprocess_{mode}": (IMAGE, lambda x, mode=mode: imagenet_utils.preprocess_input(x * 50, mode=mode))
        for mode in ("tf", "torch", "caffe")
    },
    "excite": (IMAGE, excite),
    "product_of_unlike_scales": (SEQUENCE, lambda x: ops.relu((x * 1e4) * (x[:, ::-1] * 1e-3))),
    "product_of_three": (SEQUENCE, lambda x: layers.Multiply()([x[:, :, :1], x, x[:, :1, :1]])),
    "outer_product": (SEQUENCE, lambda x: ops.square(x[:, :, :1] * x[:, :1])),
    "broadcast_sum": (SEQUENCE, lambda x: layers.Average()([x[:, 0], x, x[..., -1:]]) - x[:, 1:2]),
    "slices": (IMAGE, lambda x: x[:, -1:0:-2, None, 2, 1:]),
    "unit_axes": (SEQUENCE, lambda x: ops.stack([ops.squeeze(ops.expand_dims(x, 2), -2), x * 2], 2)),
    "permute": (IMAGE, lambda x: ops.transpose(layers.Permute((3, 1, 2))(x), (0, 1, -1, 2))),
    "cropping": (IMAGE, lambda x: per_step(layers.Cropping1D((1, 0)))(layers.Cropping2D(((1, 2), (0, 1)))(x))),
    "upsampling": (IMAGE, lambda x: per_step(layers.UpSampling1D(2))(layers.UpSampling2D((2, 3))(x))),
    "repeat": (SEQUENCE, lambda x: per_step(layers.Permute((2, 1)))(per_step(layers.RepeatVector(3))(x))),
    "groups": (SEQUENCE, lambda x: layers.Conv1D(9, 2, groups=3, padding="causal", activation="relu")(x)),
    "a_group_for_each_channel": (IMAGE, lambda x: layers.Conv2D(6, 3, 2, "same", groups=3)(x)),
    "transposed": (IMAGE, lambda x: layers.Conv2DTranspose(4, (4, 3), (2, 3), "same", activation="softmax")(x)),
    "transposed_with_gaps": (IMAGE, lambda x: layers.Conv2DTranspose(2, (1, 3), (3, 2))(x)),
    "transposed_padded": (SEQUENCE, lambda x: layers.Conv1DTranspose(2, 5, 3, "same", output_padding=1)(x)),
    "transposed_steps": (IMAGE, lambda x: per_step(layers.Conv1DTranspose(2, 7, 2, "same"))(x)),
    "prelu": (IMAGE, lambda x: layers.PReLU(shared_axes=[2])(layers.PReLU(shared_axes=[1, 2])(x))),
    "log_softmax": (SEQUENCE, lambda x: ops.log_softmax(layers.Dense(37, "log_softmax")(x) * 0.3)),
}


@pytest.mark.parametrize("case", CASES)
def test_a_saved_layer_follows_keras_in_both_precisions(case, tmp_path):
    model = filled(*CASES[case])
    batch = normal(32, *model.input_shape[1:])
    assert_lowered_as_keras(model, batch)
    assert int8_error(model, batch) < 1 / 255
    model.save(tmp_path / "m.keras")
    assert convert(load_keras(tmp_path / "m.keras"), "float32").hash == convert(model, "float32").hash


def test_a_dilated_transposed_convolution_is_one_with_zeros_in_its_kernel():
    # TensorFlow cannot run the dilated one on every processor.
    dilated, plain = (
        filled(SEQUENCE, layers.Conv1DTranspose(2, k, 1, "same", dilation_rate=d)) for k, d in [(2, 3), (4, 1)]
    )
    kernel, bias = dilated.get_weights()
    plain.set_weights([np.insert(kernel, [1, 1], 0, axis=0), bias])
    batch = normal(3, *SEQUENCE)
    assert_as_keras(raw_outputs(convert(dilated, "float32"), batch), plain, batch)


@pytest.mark.parametrize("options", [{}, {"axis": None}, {"axis": (1, 3)}, {"invert": True}])
def test_an_adapted_normalization_follows_keras(options):
    assert_lowered_as_keras(chain(IMAGE, adapted(**options)), normal(3, *IMAGE))


def test_layers_that_only_act_in_training_cost_nothing():
    factors = dict.fromkeys(("Brightness", "Contrast", "Hue", "Saturation", "Sharpness", "Rotation", "Zoom"), (0.5,))
    factors |= {"ColorDegeneration": (0.5,), "Posterization": (2,), "Translation": (0.5, 0.5)}
    steps = [
        getattr(layers, name)(*factors.get(name.removeprefix("Random"), ()))
        for name in AUGMENTATIONS
        if hasattr(layers, name)
    ]
    steps += [layers.AlphaDropout(0.5), layers.ActivityRegularization(0.1), layers.Pipeline([layers.RandomFlip()])]
    steps += [layers.Reshape((1, *IMAGE)), layers.SpatialDropout3D(0.5)]
    model = filled(IMAGE, *steps, layers.Dense(2))
    assert len(convert(model, "float32").ops) == 1
    assert_lowered_as_keras(model, normal(3, *IMAGE))


def test_activations_may_be_tensorflows_functions():
    names = "relu relu6 leaky_relu elu selu gelu silu swish sigmoid tanh softplus softsign softmax log_softmax"
    model = chain(
        (9,), lambda x: layers.Concatenate()([layers.Activation(getattr(tf.nn, n))(x) for n in names.split()])
    )
    assert_lowered_as_keras(model, 4 * normal(3, 9))


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_is_computed_in_float32(policy):
    mixed, plain = (
        filled(SEQUENCE, layers.Conv1D(4, 2, dtype=each), lambda x: x * 2, layers.Dense(3, "tanh", dtype=each))
        for each in (policy, "float32")
    )
    assert convert(mixed, "float32").hash == convert(plain, "float32").hash


@pytest.mark.parametrize(
    "first",
    [
        lambda x: layers.Dense(3)(layers.Flatten()(x)),
        lambda x: keras.Sequential([keras.Input((19,)), layers.Dense(3)])(x),
        lambda x: ops.cast(x, "float32") + x / 2,
    ],
)
def test_an_integer_input_loses_its_fractions(first):
    source = keras.Input((19,), dtype="int32")
    model, batch = keras.Model(source, first(source)), 3 * normal(8, 19)
    assert_as_keras(edgealign.compile(model).predict(batch), model, batch)
    assert int8_error(model, np.trunc(batch)) < 1 / 255


def encoder_block(x, causal=False, **options):
    x = layers.LayerNormalization()(
        layers.Add()([x, layers.MultiHeadAttention(2, 9, **options)(x, x, use_causal_mask=causal)])
    )
    return layers.LayerNormalization(epsilon=1e-6)(
        layers.Add()([x, layers.Dense(x.shape[-1])(layers.Dense(12, "gelu")(x))])
    )


@functools.cache
def transformer():
    """Padded tokens through both of Keras's ways of attending, and then a query that has no mask."""
    source = keras.Input((19,), dtype="int32")
    first, second, third = (layers.Embedding(TOKENS, 8, mask_zero=True)(source) for _ in range(3))
    encoded = encoder_block(encoder_block(first, causal=True)) + encoder_block(second, dropout=0.1)
    crossed = layers.MultiHeadAttention(3, 4, 5)(encoded[:, :2] + normal(2, 8), third)
    output = layers.Concatenate(1)([encoded, crossed * 2])
    batch = np.random.default_rng(0).integers(0, TOKENS, (6, 19)) * np.tri(6, 19, 10, int)
    batch[0, 0] = 0
    return fill(keras.Model(source, output), np.random.default_rng(0)), batch


def test_a_transformer_follows_keras_before_and_after_saving(tmp_path):
    model, batch = transformer()
    assert_as_keras(edgealign.compile(model).predict(batch), model, batch)
    model.save(tmp_path / "m.keras")
    assert_lowered_as_keras(load_keras(tmp_path / "m.keras"), batch)


@pytest.mark.parametrize(
    "step",
    [
        lambda x: encoder_block(x, causal=True, use_bias=False),
        lambda x: layers.MultiHeadAttention(2, 3, output_shape=(2, 4))(value=x, key=x[..., :4], query=x[:, :3]),
        lambda x: layers.MultiHeadAttention(1, 3)(x[:, :3], x, use_causal_mask=True),
        lambda x: layers.LayerNormalization((1, 2), center=False)(x),
    ],
)
def test_attention_and_its_normalisation_follow_keras(step):
    model, batch = filled(SEQUENCE, step), normal(32, *SEQUENCE)
    assert_lowered_as_keras(model, batch)
    assert int8_error(model, batch) < 1 / 255


def pooled(*branches):
    return layers.Concatenate()([layers.GlobalAveragePooling1D()(each) for each in branches])


def attended(x):
    return layers.MultiHeadAttention(2, 3)(x, x)


@pytest.mark.parametrize(
    "step",
    [
        lambda x: pooled(attended(attended(x))),
        lambda x: pooled(x, attended(x)),
        lambda x: pooled(attended(x), layers.Dense(2)(layers.Dense(2)(x))),
        lambda x: pooled(layers.Add()([x, attended(layers.Dropout(0.1)(x))])),
    ],
)
def test_attention_takes_the_mask_from_later_readers_of_its_input_as_in_keras(step):
    batch = normal(3, *SEQUENCE)
    batch[0, 2:] = batch[1, 1] = 0
    assert_lowered_as_keras(filled(SEQUENCE, layers.Masking(), step), batch)


def test_normalising_and_log_softmax_hold_from_tiny_values_to_huge():
    steps = layers.LayerNormalization(epsilon=1e-12), layers.Activation("log_softmax")
    model = chain((64,), lambda x: layers.Concatenate()([step(x) for step in steps]))
    batch = normal(5, 64) * np.array([[0], [1e-6], [1], [50], [1e12]], np.float32)
    assert_as_keras(edgealign.compile(model).predict(batch), model, batch)


@functools.cache
def decoder(precision):
    """Gathers from the caller's input and to the output, both kinds of product, and a log-softmax."""
    steps = [
        lambda x: x[:, ::-1, 1:],
        layers.Conv2DTranspose(18, 3, 2, "same"),
        excite,
        layers.PReLU(shared_axes=[1, 2]),
    ]
    steps += [layers.Conv2D(38, 2, 2, groups=2, activation="log_softmax"), lambda x: x * x[..., :1] / 20]
    batch = normal(6, *IMAGE)
    model = filled(IMAGE, *steps, layers.Permute((3, 1, 2)))
    return in_int8(model, batch) if precision == "int8" else convert(model, precision), batch


def targets(*quick):
    return [pytest.param(each, marks=() if each in quick else pytest.mark.slow) for each in TARGETS | OTHER_BUILDS]


@pytest.mark.parametrize("target", targets("standard_c", "smlad"))
def test_the_c_of_a_decoder_equals_the_interpreter_in_int8(target, tmp_path):
    assert_matches_interpreter(*decoder("int8"), target, tmp_path)


@pytest.mark.parametrize("target", targets("avx2"))
def test_the_c_of_a_decoder_equals_the_interpreter_in_float32(target, tmp_path):
    assert_matches_interpreter(*decoder("float32"), target, tmp_path)


@pytest.mark.parametrize("target", targets("smlad"))
def test_the_c_of_a_transformer_equals_the_interpreter(target, tmp_path):
    model, batch = transformer()
    assert_matches_interpreter(convert(model, "float32"), batch, target, tmp_path)


@pytest.mark.parametrize("target", targets("standard_c"))
def test_the_c_of_a_transformer_equals_the_interpreter_in_int8(target, tmp_path):
    model = filled((19, 6), lambda x: encoder_block(encoder_block(x, causal=True), value_dim=5))
    batch = normal(12, 19, 6) * np.geomspace(0.01, 4, 12).reshape(-1, 1, 1)
    assert_matches_interpreter(in_int8(model, batch[:9]), batch, target, tmp_path)


@pytest.mark.slow
def test_mobilenet_v3_small_runs_in_both_precisions():
    keras.utils.set_random_seed(0)
    model = keras.applications.MobileNetV3Small((32, 32, 3), weights=None, classes=10, classifier_activation=None)
    batch = np.random.default_rng(0).uniform(0, 255, (32, 32, 32, 3)).astype(np.float32)
    for layer in model.layers:  # With the statistics that it starts with, every output is nearly 0.
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(batch, training=True)
    outputs = edgealign.compile(model).predict(batch)
    assert outputs.std(axis=0).min() > 0.01
    assert_as_keras(outputs, model, batch)
    compiled = edgealign.compile(model, "int8", calibration=batch, max_error=np.inf)
    np.testing.assert_array_equal(compiled.predict_raw(batch), raw_outputs(compiled.graph, batch))
