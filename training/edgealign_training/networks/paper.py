"""The papers' networks, as aligners' models: an image in, an advantage for each move out."""

from typing import Any

import keras
from keras import layers

from edgealign.engine.families import Image

_RELU = {"activation": "relu"}
_SAME = {"padding": "same", **_RELU}


def teacher(family: Image) -> Any:
    """EdgeAlign's teacher, for bordered images of 3 pixels a base."""
    x = image = keras.Input(family.input_shape, name=family.input_name)
    for number, (filters, size, stride) in enumerate([(32, 9, 3), (64, 6, 3), (64, 3, 1)], 1):
        x = layers.Conv2D(filters, size, stride, name=f"conv_{number}", **_SAME)(x)
    x = layers.Conv2D(512, x.shape[1:3], name="spanning", **_RELU)(x)
    x = layers.Dense(128, name="hidden", **_RELU)(layers.Flatten(name="flatten")(x))
    return _with_moves(image, x, family, "edgealign_teacher")


def student(family: Image, stages: tuple[tuple[int, ...], ...] = ((32, 32), (64, 32)), hidden: int = 64) -> Any:
    """EdgeAlign's student, for images of 2 pixels a base with no border. A stage is its convolutions' filters."""
    x = image = keras.Input(family.input_shape, name=family.input_name)
    for stage, widths in enumerate(stages, 1):
        for number, filters in enumerate(widths, 1 + sum(map(len, stages[: stage - 1]))):
            x = layers.Conv2D(filters, 3, name=f"conv_{number}", **_SAME)(x)
        x = layers.MaxPooling2D(name=f"pool_{stage}")(x)
    x = layers.Dense(hidden, name="hidden", **_RELU)(layers.Flatten(name="flatten")(x))
    return _with_moves(image, x, family, "edgealign_student")


def separable(family: Image) -> Any:
    """DQNalign's faster network, for bordered images of 3 pixels a base."""
    x = image = keras.Input(family.input_shape, name=family.input_name)
    for number, (filters, stride) in enumerate([(8, 3), (32, 1), (32, 1)], 1):
        x = layers.SeparableConv2D(filters, 3, stride, name=f"conv_{number}", **_SAME)(x)
    x = layers.MaxPooling2D(padding="same", name="pool")(x)
    x = layers.Conv2D(256, x.shape[1:3], name="spanning", **_RELU)(x)
    return _with_moves(image, layers.Flatten(name="flatten")(x), family, "dqnalign_separable")


def _with_moves(image: Any, features: Any, family: Image, name: str) -> Any:
    return keras.Model(image, layers.Dense(family.moves, name="moves")(features), name=name)
