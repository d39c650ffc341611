"""The op that moves values without changing them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import Array, Tensor
from .combining import Unweighted


@dataclass(frozen=True, eq=False)
class Gather(Unweighted):
    """sum[i, j, ...] = input[offset + i * strides[0] + j * strides[1] + ...], for each index within `shape`.

    That slices and transposes. A stride of 0 repeats, and a negative one reverses.
    Its window is pointwise over `shape`.
    """

    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In values.
    offset: int

    def fits(self, sources: Sequence[Tensor]) -> bool:
        spans = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        first, last = (self.offset + sum(extreme(span, 0) for span in spans) for extreme in (min, max))
        covered = self.window == self.window.pointwise(self.shape)
        return covered and len(sources) == 1 and first >= 0 and last < sources[0].size

    def sums(self, inputs: list[Array], zero_point: int) -> Array:
        places = self.offset + np.array(self.strides) @ np.indices(self.shape).reshape(len(self.shape), -1)
        return inputs[0][:, places] * self.unit
