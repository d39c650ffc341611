"""The ops of a transformer. They have no integer form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import Array, Direct, Tensor


@dataclass(frozen=True, eq=False)
class Normalise(Direct):
    """(value - mean) / sqrt(variance + epsilon), over each position's channels."""

    epsilon: float

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        rows = inputs[0].reshape(len(inputs[0]), -1, self.channels).astype(float)
        spread = np.sqrt(rows.var(axis=2, keepdims=True) + self.epsilon)
        return np.asarray((rows - rows.mean(axis=2, keepdims=True)) / spread, np.float32).reshape(len(rows), -1)


@dataclass(frozen=True, eq=False)
class Attention(Direct):
    """For each query and head, the mean of the values weighted by softmax(query . key).

    Its inputs are queries, keys and values, each as (steps, heads, depth), and then the masks that its flags promise.
    Its window is over the queries: a row for each step and a column for each head.
    """

    key_count: int
    value_depth: int
    causal: bool  # A query sees no key of a later step.
    masks_queries: bool  # A masked query sees no key.
    masks_keys: bool
    zeroes_masked: bool  # A query that sees no key gives zeros, and not the plain mean of all the values.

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

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        count, (steps, heads, _) = len(inputs[0]), self.window.input_shape
        queries = inputs[0].reshape(count, steps, heads, -1).astype(np.float32)
        keys, values = (each.reshape(count, self.key_count, heads, -1) for each in inputs[1:3])
        seen = np.tri(steps, self.key_count, 0 if self.causal else self.key_count, bool)
        if self.masks_queries:
            seen = seen & (inputs[3] != 0)[:, None, :, None]
        if self.masks_keys:
            seen = seen & (inputs[-1] != 0)[:, None, None, :]
        scores = np.where(seen, np.einsum("nqhd,nkhd->nhqk", queries, keys), -np.finfo(np.float32).max / 2)
        shares = np.exp(scores - scores.max(axis=3, keepdims=True))
        shares /= shares.sum(axis=3, keepdims=True)
        means: Array = np.einsum("nhqk,nkhd->nqhd", shares * seen if self.zeroes_masked else shares, values)
        return means.reshape(count, -1)
