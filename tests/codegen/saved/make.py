"""Writes the models in this folder, and the outputs that the Keras which saved them gives.

Run it as `python make.py tf_keras` with tf-keras installed, and as `python make.py keras` with Keras 3.3 and 3.15.
Files are kept packed in a .tar.xz, since HDF5 is mostly padding.
"""

import importlib
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

keras = importlib.import_module(sys.argv[1])
layers, rng = keras.layers, np.random.default_rng(0)


def tokens():
    return rng.integers(1, 9, (4, 6)) * (np.arange(6) < np.array([[6], [4], [2], [1]]))


def padded():
    return rng.normal(size=(4, 6, 2)).astype(np.float32) * (tokens() > 0)[..., None]


def convolutions():
    steps = [
        layers.Conv2D(3, 2, activation="hard_sigmoid", input_shape=(6, 6, 2), name="conv/1"),
        layers.BatchNormalization(),
        layers.LeakyReLU(alpha=0.05),
        layers.DepthwiseConv2D(2, activation=tf.nn.relu6),
        layers.SeparableConv2D(3, 2, activation="hard_sigmoid"),
        layers.SpatialDropout2D(0.5),
        layers.Flatten(),
        layers.Dense(4),
        layers.Activation("hard_sigmoid"),
        layers.Dense(3, tf.nn.softmax),
    ]
    return keras.Sequential(steps), rng.normal(size=(4, 6, 6, 2))


def gates():
    options = {"recurrent_activation": "hard_sigmoid", "return_sequences": True}
    steps = [
        layers.Masking(input_shape=(6, 2)),
        layers.LSTM(3, **options),
        layers.Bidirectional(layers.GRU(2, reset_after=False, **options)),
        layers.TimeDistributed(layers.Dense(3, "hard_sigmoid")),
        layers.GRU(2, "hard_sigmoid", **options),
        layers.GlobalAveragePooling1D(),
    ]
    return keras.Sequential(steps), padded()


def nested():
    source = keras.Input((3,))
    steps = [layers.Dense(3, trainable=False), layers.BatchNormalization(), layers.Dense(3, name="twice")]
    inner, shared = keras.Sequential(steps), layers.Dense(3, tf.nn.tanh, name="twice")
    x = keras.Input((3,))
    block = keras.Model(x, layers.Add()([x, inner(x)]))
    return keras.Model(source, layers.Concatenate()([block(shared(block(source))), shared(source)])), rng.normal(
        size=(4, 3)
    )


def arithmetic():
    source = keras.Input((4, 3))
    x = tf.nn.relu(2 - layers.Normalization()(source) / 1.5) * np.float32([1, 2, 3])
    x = tf.concat([x[:, 1:], x[:, :-1] + 1], -1)
    x = layers.LayerNormalization()(layers.MultiHeadAttention(2, 2)(x, x) + x)
    return keras.Model(source, tf.reduce_mean(x, axis=1)), rng.normal(size=(4, 4, 3))


def residual():
    source = keras.Input((6,), dtype="int32")
    x = layers.Embedding(9, 3, mask_zero=True)(source)
    x = layers.Add()([x, layers.LSTM(3, return_sequences=True)(x)])
    inner = keras.Sequential([keras.Input((6, 3)), layers.GRU(2, return_sequences=True), layers.SimpleRNN(2)])
    return keras.Model(source, inner(x)), tokens()


def stacked():
    steps = [
        layers.Embedding(9, 3, mask_zero=True),
        layers.LSTM(3, return_sequences=True),
        layers.Dense(3, tf.nn.relu),
        layers.Bidirectional(layers.LSTM(2)),
    ]
    return keras.Sequential([keras.Input((6,), dtype="int32"), *steps]), tokens()


def write(folder, make, suffixes):
    model, x = make()
    positive = [("variance" in variable.name) for variable in model.weights]
    model.set_weights(
        [rng.uniform(0.5 if p else -1, 1, np.shape(w)) for w, p in zip(model.get_weights(), positive, strict=True)]
    )
    for suffix in suffixes:
        model.save(str(folder / f"{make.__name__}{suffix}"), **({} if suffix else {"save_traces": False}))
    np.savez(folder / f"{make.__name__}.npz", x=x, y=np.asarray(model(x)))


with tempfile.TemporaryDirectory() as scratch:
    if keras.__name__ == "tf_keras":
        name, suffixes = "keras2", [".h5", ".keras", ""]
        models = [convolutions, gates, nested, arithmetic, residual]
    else:
        name, suffixes, models = "keras" + keras.__version__.rpartition(".")[0], [".h5", ".keras"], [stacked, residual]
    for make in models:
        write(Path(scratch), make, suffixes)
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "w:xz") as archive:
        archive.add(
            scratch, name, filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
        )
