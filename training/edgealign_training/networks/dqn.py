"""The networks that reinforcement learning starts from."""

import hashlib
from typing import Any

import keras
import numpy as np
from keras import layers

from edgealign import InputError
from edgealign.engine.families import Dotplot, Image

from . import paper


def new_network(name: str, window: int, seed: int) -> Any:
    """The named network, with random weights. A dot plot's `window` is its number of diagonals."""
    keras.utils.set_random_seed(seed)
    if name == "dotplot":
        return _dotplot(Dotplot(window))
    family = Image(window) if name == "student" else Image(window, pixels=3, bordered=True)
    return getattr(paper, name)(family)


def widen(trained: Any, model: Any) -> None:
    """Gives `model` the weights of the same network for a window no wider. Bases further on start with no say."""
    kinds = [[type(layer) for layer in each.layers] for each in (trained, model)]
    if kinds[0] != kinds[1] or any(
        old.shape[1:] != new.shape[1:] or old.shape[0] > new.shape[0]
        for old, new in zip(trained.weights, model.weights, strict=True)
    ):
        raise InputError("it is another network, or has a wider window. Give the --network that it was trained with.")
    for old, new in zip(trained.get_weights(), model.weights, strict=True):
        new.assign(np.concatenate([old, np.zeros((new.shape[0] - len(old), *old.shape[1:]), old.dtype)]))


def weights_digest(model: Any) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in model.get_weights())).hexdigest()[:16]


def _dotplot(family: Dotplot) -> Any:
    """The default model's layers, in float."""
    x = dotplot = keras.Input(family.input_shape, name=family.input_name)
    x = layers.Conv2D(16, (1, 8), strides=(1, 8), activation="relu", name="patterns")(x)
    x = layers.Flatten(name="flatten")(layers.Conv2D(8, (1, 4), activation="relu", name="diagonals")(x))
    for number in (1, 2):
        x = layers.Dense(32, activation="relu", name=f"hidden_{number}")(x)
    return keras.Model(dotplot, layers.Dense(family.moves, name="moves")(x), name="dotplot_dqn")
