"""A form of a model that trains several times faster on a processor, with the same weights and outputs.

An aligner's images are a few pixels wide, and TensorFlow's convolutions are slow on those, most of all backwards.
Here a whole row of the output is one product with a banded matrix that is gathered from the kernel.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

# Past this most of the matrix is zeros.
_WIDEST = 16


def banded(model: Any, pixels: int = 1) -> Any:
    """The model's banded form. `pixels` promises an input made of squares of that size, each of one colour."""

    def replace(layer: Any) -> Any:
        if not _is_narrow_convolution(layer):
            return layer
        return _BandedConvolution(layer, pixels if layer.input is model.inputs[0] else 1)

    return keras.models.clone_model(model, clone_function=replace)


def _is_narrow_convolution(layer: Any) -> bool:
    return (
        type(layer) in (keras.layers.Conv2D, keras.layers.SeparableConv2D)
        and (layer.dilation_rate, layer.data_format, getattr(layer, "groups", 1)) == ((1, 1), "channels_last", 1)
        and layer.input.shape[2] <= _WIDEST
    )


class _BandedConvolution(keras.Layer):  # type: ignore[misc]
    def __init__(self, layer: Any, pixels: int) -> None:
        super().__init__(name=layer.name)
        self.layer = layer
        sizes, self.outputs = np.array(layer.input.shape[1:3]), layer.output.shape[1:]
        kernel, strides = np.array(layer.kernel_size), np.array(layer.strides)
        padding = np.maximum((np.array(self.outputs[:2]) - 1) * strides + kernel - sizes, 0)
        lengths = np.array([sizes, kernel, strides, padding // 2, padding - padding // 2])
        self.pixels = 1 if (lengths % pixels).any() else pixels
        (_, self.width), (self.rows, self.columns), self.strides, self.before, self.after = (
            lengths // self.pixels
        ).tolist()
        self.built = True

    def call(self, x: Any) -> Any:
        height, stride = self.outputs[0], self.strides[0]
        x = x[:, :: self.pixels, :: self.pixels]
        if self.outputs[:2] == (1, 1) and (self.rows, self.columns) == tuple(x.shape[1:3]) and not any(self.after):
            y = ops.matmul(_flat(x, 1), ops.reshape(self._kernel(), (-1, self.outputs[2])))
        else:
            # Rows are grouped by the stride, since the gradient of a strided slice is slow.
            groups = height + (self.rows - 1) // stride
            x = ops.pad(_flat(x, 2), [(0, 0), (self.before[0], self.after[0] + stride), (0, 0)])[:, : groups * stride]
            row = x.shape[2]
            x = ops.reshape(x, (-1, groups, stride * row))
            patches = ops.concatenate([x[:, first : first + height] for first in range(groups - height + 1)], axis=2)
            y = ops.matmul(ops.reshape(patches[:, :, : self.rows * row], (-1, self.rows * row)), self._band())
        y = ops.reshape(y, (-1, *self.outputs))
        return self.layer.activation(y + self.layer.bias if self.layer.use_bias else y)

    def _kernel(self) -> Any:
        layer = self.layer
        if isinstance(layer, keras.layers.SeparableConv2D):
            pointwise = ops.reshape(layer.pointwise_kernel, (-1, layer.depth_multiplier, layer.filters))
            kernel = ops.sum(layer.depthwise_kernel[..., None] * pointwise, axis=3)
        else:
            kernel = layer.kernel
        squares = (self.rows, self.pixels, self.columns, self.pixels, -1, layer.filters)
        return ops.sum(ops.reshape(kernel, squares), axis=(1, 3))

    def _band(self) -> Any:
        """The banded matrix: (kernel rows x input columns x channels) by (output columns x filters)."""
        reach = (self.outputs[1] - 1) * self.strides[1]
        left = self.before[1]
        kernel = ops.pad(self._kernel(), [(0, 0), (reach, self.width + left), (0, 0), (0, 0)])
        starts = reach + left - self.strides[1] * np.arange(self.outputs[1])
        band = ops.concatenate([kernel[:, start : start + self.width] for start in starts], axis=3)
        return ops.reshape(band, (-1, band.shape[3]))


def _flat(x: Any, axis: int) -> Any:
    return ops.reshape(x, (-1, *x.shape[1:axis], int(np.prod(x.shape[axis:]))))
