"""Ops that multiply a window by weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import INT32_MAX, Array, DType, Op, Tensor
from .interpreter import pack

_BIAS_LIMIT = 1 << 22
# A sum moves by thousands of its own steps, so an output's step can be this many of them and lose nothing.
_SPARE_STEPS = 32


@dataclass(frozen=True, eq=False)
class Weighted(Op):
    """sum = weights . window, where padding holds the input's zero point."""

    weights: Array  # (inputs to one sum, output channels)

    @property
    def channels(self) -> int:
        return len(self.bias)

    @property
    def macs(self) -> int:
        return self.window.positions * self.weights.size

    def under_weights(self, patches: Array) -> Array:
        """`Window.patches`, arranged to be multiplied by the weights element by element."""
        return patches.reshape(len(patches), -1, 1)

    def fits(self, sources: Sequence[Tensor]) -> bool:
        depth = self.under_weights(np.empty((1, self.window.taps, self.window.channels))).shape[1]
        return super().fits(sources) and self.weights.shape == (depth, self.channels)

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        weights = self.weights.astype(np.int64) * largest
        return np.minimum(weights, 0).sum(axis=0), np.maximum(weights, 0).sum(axis=0)

    def final_scale(self, source: Tensor) -> float:
        """The step of the largest channel's sums, or as much finer as the smallest needs and 32 bits allow."""
        weights, bias = np.abs(self.weights, dtype=float) * source.scale, np.abs(self.bias, dtype=float)
        steps = weights.max(axis=0) / 127
        coarse = max(steps.max(), bias.max() / _BIAS_LIMIT)
        needed = _SPARE_STEPS * steps[steps > 0].min(initial=np.inf)
        allowed = (255 * weights.sum(axis=0) + bias).max() / (INT32_MAX // 8)
        return float(min(coarse, max(needed, allowed))) or 1.0

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        (source,) = sources
        # In steps of the output, for a step of the input.
        weights = self.weights.astype(float) * source.scale / target.scale
        bias = self.bias.astype(float) / target.scale + self.rounding_offset(target)
        finest = np.maximum(np.abs(weights).max(axis=0) / 127, (np.abs(bias) + 1) / _BIAS_LIMIT)
        bound = 255 * np.abs(np.rint(weights / finest)).sum(axis=0) + np.abs(bias) / finest + 128 * len(weights)
        # The step is rounded up to a ratio that the rescale holds exactly, with a multiplier that cannot overflow.
        finish = self.rescale_for(target, finest, np.clip(INT32_MAX // bound, 1, 255))
        step = finish.multiplier / 2.0**finish.shift
        whole = np.rint(weights / step)
        # Inputs that are mostly of one sign turn the weights' rounding into an offset, which the bias takes back.
        means = self.under_weights(self.window.patches(mean_input / source.scale, 0).mean(axis=0, keepdims=True))[0]
        bias = np.rint(bias / step + (means * (weights / step - whole)).sum(axis=0))
        bias -= source.zero_point * whole.sum(axis=0)
        return replace(self, weights=whole.astype(np.int8), bias=bias.astype(np.int64), finish=finish)


class Conv(Weighted):
    """A convolution or a dense layer. Its weights have a row for each channel of each tap."""

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        patches = self.window.patches(inputs[0], zero_point)
        return np.asarray(patches.reshape(-1, len(self.weights)) @ self.weights.astype(patches.dtype))


class Depthwise(Weighted):
    """A convolution of each channel alone, with a row of weights for each tap. At 1x1 it scales channels, or pads."""

    @property
    def copies(self) -> int:
        """How many neighbouring output channels read the same input channel."""
        return self.channels // self.window.channels

    def under_weights(self, patches: Array) -> Array:
        return patches.repeat(self.copies, axis=2)

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        return np.asarray((self.under_weights(self.window.patches(inputs[0], zero_point)) * self.weights).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Lookup(Op):
    """For processors only: the window is over the bytes of a binary input, and sum = each tap's table row, added."""

    tables: Array  # (taps, 256, output channels)
    replaces: tuple[Conv, ...]

    @property
    def channels(self) -> int:
        return len(self.bias)

    @property
    def macs(self) -> int:
        return sum(op.macs for op in self.replaces)

    def fits(self, sources: Sequence[Tensor]) -> bool:
        over_bytes = (sources[0].dtype, sources[0].bytes) == (DType.BIT, math.prod(self.window.input_shape))
        return over_bytes and not self.window.padded and self.tables.shape == (self.window.taps, 256, self.channels)

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        indices = self.window.patches(pack(inputs[0] != 0), 0)[..., 0]
        return np.asarray(self.tables[np.arange(self.window.taps), indices].astype(inputs[0].dtype).sum(axis=1))

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        return self.tables.min(axis=1).sum(axis=0, dtype=np.int64), self.tables.max(axis=1).sum(axis=0, dtype=np.int64)
