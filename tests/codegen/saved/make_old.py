"""Writes keras2.2.tar.xz, as make.py does the others. It needs Python 3.7, Keras 2.2.4 and TensorFlow 1.15."""

import tarfile
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

rng = np.random.RandomState(0)


def sequential():
    """It has no InputLayer, gates of hard_sigmoid, and masked steps that repeat the last output."""
    steps = [
        layers.Embedding(9, 3, mask_zero=True, input_length=6),
        layers.GRU(3, return_sequences=True),
        layers.Bidirectional(layers.LSTM(2, return_sequences=True)),
    ]
    return keras.Sequential(steps), rng.randint(1, 9, (3, 6)) * (np.arange(6) < np.array([[6], [4], [1]]))


def nested():
    source = keras.Input((3,))
    inner = keras.Sequential([layers.Dense(3), layers.BatchNormalization(), layers.ReLU(1.0), layers.Dense(3)])
    return keras.Model(source, layers.Add()([source, inner(source)])), rng.randn(4, 3)


def arithmetic():
    source = tf.keras.Input((4, 3))
    x = tf.nn.relu(1 - source / 2) * np.float32([1, 2, 3])
    x = tf.concat([x[:, 1:], tf.nn.leaky_relu(x[:, :-1] - 1)], -1)
    return tf.keras.Model(source, tf.reduce_mean(tf.reshape(x, [-1, 2, 9]), 1)), rng.randn(4, 4, 3)


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


with tempfile.TemporaryDirectory() as scratch:
    for make in (sequential, nested, arithmetic):
        model, x = make()
        model.set_weights([rng.uniform(0.1 if w.ndim == 1 else -1, 1, w.shape) for w in model.get_weights()])
        model.save(f"{scratch}/{make.__name__}.h5")
        np.savez(f"{scratch}/{make.__name__}.npz", x=x, y=model.predict(x))
    with tarfile.open(Path(__file__).with_name("keras2.2.tar.xz"), "w:xz") as archive:
        archive.add(scratch, "keras2.2", filter=anonymous)
