"""The activations that are more than a clamp, and their ops. c/kernels/ea_nn_curves.h has the same names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import Array, Direct, DType, Op, Tensor

_FINE_STEPS = 1 << 15  # Of a curve or a softmax that ends the model.
_erfc = np.vectorize(math.erfc, otypes=[float])

# By Keras's name: a function of the values and of `Function.alpha`.
CURVES: dict[str, Callable[[Array, float], Array]] = {
    "leaky_relu": lambda x, alpha: np.where(x > 0, x, alpha * x),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    "selu": lambda x, _: 1.05070098 * CURVES["elu"](x, 1.67326324),
    "sigmoid": lambda x, _: 1 / (1 + np.exp(-x)),
    "tanh": lambda x, _: np.tanh(x),
    "silu": lambda x, _: x / (1 + np.exp(-x)),
    "gelu": lambda x, _: x * _erfc(-x / math.sqrt(2)) / 2,
    "mish": lambda x, _: x * np.tanh(np.logaddexp(x, 0)),
    "softplus": lambda x, _: np.logaddexp(x, 0),
    "softsign": lambda x, _: x / (1 + np.abs(x)),
    "hard_sigmoid": lambda x, _: np.clip(x / 6 + 0.5, 0, 1),
    "hard_silu": lambda x, _: x * np.clip(x / 6 + 0.5, 0, 1),
    "exponential": lambda x, _: np.exp(x),
}


@dataclass(frozen=True)
class Function:
    name: str  # A key of CURVES.
    alpha: float = 0.0

    def __call__(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return CURVES[self.name](values.astype(float), self.alpha).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Curve(Direct):
    """A function of each value. An integer graph reads it from `table`."""

    function: Function
    table: Array | None = None  # (256,)

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        return self.function(inputs[0]) if self.table is None else self.table[inputs[0]]

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        assert self.table is not None
        return self.table.min(keepdims=True), self.table.max(keepdims=True)

    def final_scale(self, source: Tensor) -> float:
        return float(np.abs(self._of_every_byte(source)).max()) / _FINE_STEPS or 1.0

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        finish = self.rescale_for(target, np.ones(1))
        table = (self._of_every_byte(sources[0]) / target.scale + target.zero_point).clip(finish.low, finish.high)
        return replace(self, bias=np.zeros(1, np.int64), finish=finish, table=np.rint(table).astype(np.int32))

    def _of_every_byte(self, source: Tensor) -> Array:
        top = 1 if source.dtype is DType.BIT else 255
        return self.function((np.arange(256).clip(0, top) - source.zero_point) * source.scale)


@dataclass(frozen=True, eq=False)
class Softmax(Direct):
    """A softmax over each position's channels.

    In an integer graph each value has the share `table[largest - value]` of `finish.high`, rounded to nearest.
    """

    table: Array | None = None  # (256,)

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        rows = inputs[0].reshape(len(inputs[0]), -1, self.channels)
        if self.table is None:
            shares = np.exp(rows.astype(np.float32) - rows.max(axis=2, keepdims=True))
            return np.reshape(shares / shares.sum(axis=2, keepdims=True), (len(rows), -1))
        shares = self.table[rows.max(axis=2, keepdims=True) - rows].astype(np.int64)
        totals = shares.sum(axis=2, keepdims=True)
        return np.reshape((shares * self.finish.high + totals // 2) // totals, (len(rows), -1))

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        return np.array([0]), np.array([_FINE_STEPS * max(self.channels, self.finish.high)])

    def hidden_tensor(self, source: Tensor, calibrated: Tensor) -> Tensor:
        return Tensor(calibrated.shape, DType.UINT8, 1 / 255)

    def final_scale(self, source: Tensor) -> float:
        return 1 / _FINE_STEPS

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        table = np.rint(np.exp(-np.arange(256) * sources[0].scale) * _FINE_STEPS).astype(np.int32)
        finish = replace(self.rescale_for(target, np.ones(1)), low=0, high=round(1 / target.scale))
        return replace(self, bias=np.zeros(1, np.int64), finish=finish, table=table)
