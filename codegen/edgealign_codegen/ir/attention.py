"""The ops of a transformer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from . import INT32_MAX, Array, Op, Rescale, Tensor
from .combining import POOL_UNIT, rescaled

# These mirror c/kernels/ea_nn_attention.h.
_NORMAL_UNIT = 1 << 10
_SHARE_UNIT = 1 << 15
_GAP_BITS = 22

_MOST_NORMALISED = 1 << 18  # Beyond this many channels the scaled variance would not fit in 64 bits.
_GAP_STEP = 1 / 28  # Between the scores whose shares are neighbours in the table, which then ends at 1e-4.


@dataclass(frozen=True, eq=False)
class Normalise(Op):
    """sum = (value - mean) / sqrt(variance + epsilon), over each position's channels.

    In an integer graph the sum has 10 fractional bits, and `epsilon` is a whole number, times the channels squared.
    """

    epsilon: float

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        rows = inputs[0].reshape(-1, self.channels).astype(float)
        if not isinstance(self.finish, Rescale):
            spread = np.sqrt(rows.var(axis=1, keepdims=True) + self.epsilon)
            return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / spread, np.float32)
        rows = rows.astype(np.int64)
        totals = rows.sum(axis=1, keepdims=True)
        variances = self.channels * (rows * rows).sum(axis=1) - totals[:, 0] ** 2 + int(self.epsilon)
        gains = np.array([[2**42 // math.isqrt(variance << 12)] for variance in variances.tolist()])
        return np.asarray((self.channels * rows - totals) * gains >> 26)

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        farthest = (math.isqrt(self.channels) + 2) * _NORMAL_UNIT
        return np.array([-farthest]), np.array([farthest])

    def final_scale(self, source: Tensor) -> float:
        return 1 / _NORMAL_UNIT

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        if self.channels > _MOST_NORMALISED:
            raise InputError(f'layer "{self.name}" normalises too many values for int8. Use float32.')
        epsilon = min(max(round(self.epsilon * (self.channels / sources[0].scale) ** 2), 1), 2**50)
        return rescaled(replace(self, epsilon=epsilon), 1 / _NORMAL_UNIT, target)


@dataclass(frozen=True, eq=False)
class Attention(Op):
    """For each query and head, sum = the mean of the values weighted by softmax(query . key).

    Its inputs are queries, keys and values, each as (steps, heads, depth), and then the masks that its flags promise.
    Its window is over the queries: a row for each step and a column for each head.

    An integer graph has no masks. A key's share is read from `table`, at `gap_factor` times its score's gap to the
    best, and the mean is multiplied by POOL_UNIT.
    """

    key_count: int
    value_depth: int
    causal: bool  # A query sees no key of a later step.
    masks_queries: bool  # A masked query sees no key.
    masks_keys: bool
    zeroes_masked: bool  # A query that sees no key gives zeros, and not the plain mean of all the values.
    zero_points: tuple[int, ...] = (0, 0, 0)
    gap_factor: int = 0
    table: Array | None = None  # (256,)

    @property
    def channels(self) -> int:
        return self.value_depth

    @property
    def macs(self) -> int:
        return self.window.positions * self.key_count * (self.window.channels + self.value_depth)

    def fits(self, sources: Sequence[Tensor]) -> bool:
        steps, heads, depth = self.window.input_shape
        sizes = [steps * heads * depth, self.key_count * heads * depth, self.key_count * heads * self.value_depth]
        sizes += [steps] * self.masks_queries + [self.key_count] * self.masks_keys
        return [source.size for source in sources] == sizes

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        steps, heads, _ = self.window.input_shape
        queries, keys, values = (
            (x - zero).reshape(len(x), count, heads, -1).swapaxes(1, 2)
            for x, zero, count in zip(inputs, self.zero_points, (steps, self.key_count, self.key_count), strict=False)
        )
        seen = np.tri(steps, self.key_count, 0 if self.causal else self.key_count, bool)
        if self.masks_queries:
            seen = seen & (inputs[3] != 0)[:, None, :, None]
        if self.masks_keys:
            seen = seen & (inputs[-1] != 0)[:, None, None, :]
        scores = np.where(seen, queries @ keys.swapaxes(2, 3), -np.finfo(np.float32).max / 2)
        gaps = scores.max(axis=3, keepdims=True) - scores
        if self.table is None:
            shares = np.exp(-gaps)
            shares /= shares.sum(axis=3, keepdims=True)
            return np.asarray((shares * seen if self.zeroes_masked else shares) @ values).swapaxes(1, 2)
        places = (np.where(seen, gaps, 0).astype(np.int64) * self.gap_factor + 2 ** (_GAP_BITS - 1)) >> _GAP_BITS
        shares = self.table[places.clip(0, 255)].astype(np.int64) * seen
        totals = shares.sum(axis=3, keepdims=True)
        shares = (shares * _SHARE_UNIT + totals // 2) // totals
        return np.asarray(shares @ values // (_SHARE_UNIT // POOL_UNIT)).swapaxes(1, 2)

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        # Each share may have been rounded up by a half.
        farthest = 255 * POOL_UNIT + self.key_count + 1
        return np.array([-farthest]), np.array([farthest])

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        queries, keys, values = sources
        if max(2 * 255 * 255 * self.window.channels, _SHARE_UNIT * self.key_count) > INT32_MAX:
            raise InputError(f'layer "{self.name}" could overflow 32 bits in int8. Make it smaller, or use float32.')
        table = np.rint(np.exp(-np.arange(256) * _GAP_STEP) * _SHARE_UNIT).astype(np.int32)
        table[-1] = 0  # It stands for every larger gap too.
        factor = round(min(queries.scale * keys.scale / _GAP_STEP, 256) * 2**_GAP_BITS)
        zero_points = tuple(source.zero_point for source in sources)
        integer = replace(self, zero_points=zero_points, gap_factor=factor, table=table)
        return rescaled(integer, values.scale / POOL_UNIT, target)
