"""The image student: a form that trains quickly, and the paper's plain Keras model that it equals."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from edgealign.engine.families import Image

from ..networks import paper
from .image_lessons import COLOUR_NUMBERS, REACH

_TAPS = 3
_MIRRORED_MOVES = np.eye(3, dtype=np.float32)[[0, 2, 1]]


@dataclass(frozen=True)
class ImageShape:
    """The sizes of an image student. The defaults are the paper's."""

    window: int = 50
    stages: tuple[tuple[int, ...], ...] = ((32, 32), (64, 32))
    """Each convolution's filters, an even number. A pool ends each stage, and the last leaves one column."""
    hidden: int = 64

    @property
    def family(self) -> Image:
        return Image(self.window, pixels=2 ** (len(self.stages) - 1))


class ImageStudent(keras.Model):  # type: ignore[misc]
    """The student as it trains: from any number of an image's first rows, the moves' scores and a guess at `hints`.

    Channels come in pairs that are each other's mirror image, so swapping the sequences swaps insertion and deletion
    exactly. A student that favoured either would, once lost, drift away for good.
    """

    def __init__(self, shape: ImageShape, first_sight: int) -> None:
        super().__init__()
        self.shape = shape
        self.filters = [3, *(filters for stage in shape.stages for filters in stage)]
        features, places = self.filters[-1], shape.window // 2
        inputs = [*(_TAPS**2 * channels for channels in self.filters[:-1]), places * features, shape.hidden]
        outputs = [*self.filters[1:], shape.hidden, shape.family.moves]
        # Matrices, as Muon wants them. Averaging with a mirror image halves their variance.
        doubled = keras.initializers.VarianceScaling
        self.kernels = [self.add_weight(size, doubled(4.0)) for size in zip(inputs, outputs, strict=True)]
        self.biases = [self.add_weight((size,), "zeros") for size in outputs]
        self.hint_kernel = self.add_weight((features, 2 * REACH + 1), "glorot_uniform")
        self.hint_bias = self.add_weight((2 * REACH + 1,), "zeros")

        # Bases count for less the further off they are, and for nothing until training first shows them.
        place = np.arange(places).repeat(features)[:, None]
        self._nearness = np.asarray(1 / (1 + place / 4), np.float32)
        self.kernels[-2].assign(self.kernels[-2] * np.float32(place < first_sight // 2))
        self.built = True

    def call(self, images: Any) -> tuple[Any, Any]:
        *convolutions, (hidden, hidden_bias), (last, last_bias) = self._stock_weights()
        x = images
        for stage in self.shape.stages:
            for _ in stage:
                kernel, bias = convolutions.pop(0)
                x = ops.relu(ops.conv(x, kernel, padding="same") + bias)
            x = ops.max_pool(x, 2)
        guesses = ops.matmul(x[:, :, 0], self.hint_kernel) + self.hint_bias
        seen = x.shape[1] * x.shape[3]
        x = ops.relu(ops.matmul(ops.reshape(x, (-1, seen)), hidden[:seen]) + hidden_bias)
        return ops.matmul(x, last) + last_bias, guesses

    def hints(self, images: Any) -> Any:
        """The share of matches on each near diagonal, for every two bases. Guessing them teaches it to compare."""
        pixels, reach = self.shape.family.pixels, (REACH + 1) // 2
        bases = ops.matmul(images[:, ::pixels, ::pixels], COLOUR_NUMBERS)
        length = bases.shape[1] // 2 * 2
        query, target = (
            ops.pad(bases[:, :, side], [(0, 0), (reach, reach)], constant_values=-1.0 - side) for side in (0, 1)
        )
        diagonals = []
        for gap in range(-REACH, REACH + 1):
            back, ahead = reach - abs(gap) // 2, reach + (abs(gap) + 1) // 2
            query_at, target_at = (back, ahead) if gap > 0 else (ahead, back)
            diagonals.append(query[:, query_at : query_at + length] == target[:, target_at : target_at + length])
        matches = ops.cast(ops.stack(diagonals, axis=-1), "float32")
        return (matches[:, 0::2] + matches[:, 1::2]) / 2

    def export(self) -> Any:
        model = paper.student(self.shape.family, self.shape.stages, self.shape.hidden)
        model.set_weights([np.asarray(array) for layer in self._stock_weights() for array in layer])
        return model

    def _stock_weights(self) -> list[tuple[Any, Any]]:
        *convolutions, hidden, last = self.kernels
        kernels: list[Any] = []
        for matrix, channels in zip(convolutions, self.filters, strict=False):
            kernel = ops.reshape(matrix, (_TAPS, _TAPS, channels, -1))
            mirrored = _partners(ops.flip(kernel, 1), 3)
            kernels.append((kernel + (_partners(mirrored, 2) if kernels else mirrored)) / 2)
        kernels.append((hidden + _partners(_partners(hidden, 0), 1)) / 2 * self._nearness)
        kernels.append((last + ops.matmul(_partners(last, 0), _MIRRORED_MOVES)) / 2)
        biases = [(bias + _partners(bias, 0)) / 2 for bias in self.biases[:-1]]
        biases.append((self.biases[-1] + ops.matmul(self.biases[-1], _MIRRORED_MOVES)) / 2)
        # As if colours ran from -1 to 1, which learns sooner than 0 to 1.
        biases[0] -= ops.sum(kernels[0], axis=(0, 1, 2))
        kernels[0] *= 2
        return list(zip(kernels, biases, strict=True))


def _partners(x: Any, axis: int) -> Any:
    """Swaps channels 0 and 1, 2 and 3, and so on."""
    return ops.reshape(ops.flip(ops.reshape(x, (*x.shape[:axis], -1, 2, *x.shape[axis + 1 :])), axis + 1), x.shape)
