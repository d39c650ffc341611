"""Models that are not aligners', with their inputs, as a user would save them."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
from link.corrupt import MisnamedGraph

from edgealign.models.conversion import TRACED
from edgealign_codegen.c.backend import emit_c
from edgealign_codegen.readers.keras.loading import import_keras

keras = import_keras()
layers = keras.layers


def saved(folder, name, network, inputs):
    """The paths of the model, given random weights and biases, and of the inputs."""
    rng = np.random.default_rng(0)
    network.set_weights([rng.normal(0, 0.2, weights.shape) for weights in network.get_weights()])
    network.save(folder / f"{name}.keras")
    np.save(folder / f"{name}.npy", inputs)
    return folder / f"{name}.keras", folder / f"{name}.npy"


def convolutional(folder, shape=(12, 20, 3)):
    """The accelerator can run it. Even in int8, its input and its outputs each take several frames."""
    stack = [
        layers.Conv2D(4, 3, activation="relu", name="first"),
        layers.MaxPooling2D(name="pool"),
        layers.Conv2D(6, 3, activation="relu", name="second"),
        layers.Flatten(),
        layers.Dense(160, name="last"),
    ]
    inputs = np.random.default_rng(1).random((3, *shape))
    return saved(folder, "convolutional", keras.Sequential([keras.Input(shape), *stack]), inputs)


def recurrent(folder, steps=6, classes=30):
    """It leaves its length open. The second sequence is padded, and the third is the first again."""
    stack = [
        layers.Embedding(9, 4, mask_zero=True, name="embedding"),
        layers.Bidirectional(layers.LSTM(3, return_sequences=True), name="both"),
        layers.Dense(classes, activation="softmax", name="last"),
    ]
    inputs = np.random.default_rng(1).integers(1, 9, (2, steps))[[0, 1, 0]]
    inputs[1, steps // 2 :] = 0
    with warnings.catch_warnings(action="ignore"):  # That the mask goes no further than the recurrent layer.
        return saved(folder, "recurrent", keras.Sequential([keras.Input((None,), dtype="int32"), *stack]), inputs)


def with_a_wrong_weight(model, name):
    """The largest weight of that layer has changed sign, while the hash still names the good model."""
    graph = model.graph
    [weights] = [op.weights for op in graph.ops if op.name == name]
    weights.flat[np.abs(weights).argmax()] *= -1
    assert graph.hash != model.hash
    graph = MisnamedGraph(**vars(graph), hash=model.hash)
    return replace(model, sources=emit_c(graph, defines=TRACED), pickled_graph=pickle.dumps(graph))
