"""The dot-plot network: a form that trains quickly on the integer grid, and the plain Keras model that it equals."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from edgealign.engine.families import DOTPLOT_WIDTH

_BYTES_A_ROW = DOTPLOT_WIDTH // 8

# Seven-bit activations let every processor multiply bytes without saturating.
_LIMIT = 127
_WEIGHT_STEP = 1 / 64
_ACTIVATION_STEP = 1 / 16


@dataclass(frozen=True)
class Shape:
    max_gap: int = 12
    patterns: int = 16  # Channels that describe eight cells of a diagonal.
    features: int = 8  # Channels that describe a whole diagonal.
    hidden: tuple[int, ...] = (32, 32)

    @property
    def diagonals(self) -> int:
        return 2 * self.max_gap + 1


class _InInt8(keras.constraints.Constraint):  # type: ignore[misc]
    def __call__(self, weights: Any) -> Any:
        return ops.clip(weights, -_LIMIT * _WEIGHT_STEP, _LIMIT * _WEIGHT_STEP)


class Student(keras.Model):  # type: ignore[misc]
    """The network as it trains, on packed dot plots. A byte has 256 patterns, so both convolutions are one look-up."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        inputs = [8, _BYTES_A_ROW * shape.patterns, shape.diagonals * shape.features, *shape.hidden]
        outputs = [shape.patterns, shape.features, *shape.hidden, shape.diagonals]
        self.kernels = [
            self.add_weight(size, "he_uniform", constraint=_InInt8()) for size in zip(inputs, outputs, strict=True)
        ]
        self.biases = [self.add_weight((size,), keras.initializers.Constant(0.1)) for size in outputs]
        self.built = True

    def call(self, packed: Any) -> Any:
        (pattern, pattern_bias), (row, row_bias), *dense, (last, last_bias) = self._on_grid()
        bits = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)
        patterns = _activate(ops.matmul(bits, pattern) + pattern_bias)
        tables = ops.einsum("pc,bcf->bpf", patterns, ops.reshape(row, (_BYTES_A_ROW, self.shape.patterns, -1)))
        entries = ops.reshape(ops.cast(packed, "int32"), (-1, _BYTES_A_ROW)) + 256 * np.arange(_BYTES_A_ROW, dtype="i")
        rows = ops.sum(ops.take(ops.reshape(tables, (-1, self.shape.features)), entries, axis=0), axis=1)
        x = ops.reshape(_activate(rows + row_bias), (-1, self.shape.diagonals * self.shape.features))
        for kernel, bias in dense:
            x = _activate(ops.matmul(x, kernel) + bias)
        return ops.matmul(x, last) + last_bias

    def export(self) -> Any:
        """The same function of unpacked dot plots, in stock layers whose activations are whole numbers."""
        shape, layers = self.shape, keras.layers
        weighted = [
            layers.Conv2D(shape.patterns, (1, 8), strides=(1, 8), name="patterns"),
            layers.Conv2D(shape.features, (1, _BYTES_A_ROW), name="diagonals"),
            *(layers.Dense(units, name=f"hidden_{number}") for number, units in enumerate(shape.hidden, 1)),
            layers.Dense(shape.diagonals, name="moves"),
        ]
        x = dotplot = keras.Input((shape.diagonals, DOTPLOT_WIDTH, 1), name="dotplot")
        for index, (layer, (kernel, bias)) in enumerate(zip(weighted, self._on_grid(), strict=True)):
            is_last = layer is weighted[-1]
            x = layer(layers.Flatten(name="flatten")(x) if index == 2 else x)
            output_step = 1 if is_last else _ACTIVATION_STEP
            kernel = np.reshape(kernel, layer.kernel.shape) * _input_step(index) / output_step
            layer.set_weights([kernel, np.asarray(bias) / output_step])
            if not is_last:
                x = layers.ReLU(max_value=_LIMIT, name=f"{layer.name}_relu")(ops.floor(x))
        return keras.Model(dotplot, x, name="dotplot_policy")

    def _on_grid(self) -> list[tuple[Any, Any]]:
        return [
            (_rounded(kernel, _WEIGHT_STEP), _rounded(bias, _WEIGHT_STEP * _input_step(index)))
            for index, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True))
        ]


def _input_step(layer: int) -> float:
    return _ACTIVATION_STEP if layer else 1


def _straight_through(x: Any, value: Any) -> Any:
    """Exactly `value`, with the gradient of `x`."""
    return ops.stop_gradient(value) + (x - ops.stop_gradient(x))


def _rounded(x: Any, step: float) -> Any:
    return _straight_through(x, ops.round(x / step) * step)


def _activate(x: Any) -> Any:
    x = ops.clip(x, 0, _LIMIT * _ACTIVATION_STEP)
    return _straight_through(x, ops.floor(x / _ACTIVATION_STEP) * _ACTIVATION_STEP)
