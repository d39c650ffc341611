"""Ops over the steps of a sequence: masks and embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from . import Activation, Array, Direct, DType, Op, Rescale, Tensor


@dataclass(frozen=True, eq=False)
class Mask(Direct):
    """Masks each position whose channels all equal `padding`."""

    padding: float

    @property
    def channels(self) -> int:
        return 1

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        steps = inputs[0].reshape(len(inputs[0]), -1, self.window.channels)
        return np.asarray(
            (steps != self.padding).any(axis=2), np.float32 if isinstance(self.finish, Activation) else np.uint8
        )

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        return np.array([0]), np.array([1])

    def hidden_tensor(self, source: Tensor, calibrated: Tensor) -> Tensor:
        return Tensor(calibrated.shape, DType.UINT8)

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        """A real step that rounds to the padding in every channel is then masked too."""
        (source,), padding = sources, np.array([self.padding], np.float32)
        stored = source.rounded(padding)
        if abs(source.real(stored) - padding) > source.scale:
            raise InputError(
                f'layer "{self.name}" masks {self.padding}, which the calibration lacks. Include padded inputs.'
            )
        finish = Rescale(np.ones(1, np.int64), np.zeros(1, np.int64), 0, 1)
        return replace(self, bias=np.zeros(1, np.int64), finish=finish, padding=int(stored[0]))


@dataclass(frozen=True, eq=False)
class Embed(Direct):
    """The row of `table` that each value numbers, or the nearest that exists."""

    table: Array

    @property
    def channels(self) -> int:
        return int(self.table.shape[1])

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        return self.table.take(inputs[0].astype(np.int64), axis=0, mode="clip").reshape(len(inputs[0]), -1)

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        return np.array([self.table.min()]), np.array([self.table.max()])

    def hidden_tensor(self, source: Tensor, calibrated: Tensor) -> Tensor:
        """It spans the whole table, since the calibration may lack some tokens."""
        return calibrated.spanning((min(float(self.table.min()), 0), max(float(self.table.max()), 0)), whole=False)

    def final_scale(self, source: Tensor) -> float:
        return float(np.abs(self.table).max()) / 2**15 or 1.0

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        if (sources[0].scale, sources[0].zero_point) != (1, 0) or len(self.table) > 256:
            raise InputError(f'layer "{self.name}" takes only whole tokens from 0 to 255 in int8. Use float32.')
        finish = self.rescale_for(target, np.ones(1))
        table = np.rint(self.table / target.scale + target.zero_point).clip(finish.low, finish.high)
        stored = table.astype(np.uint8 if target.dtype is DType.UINT8 else np.int32)
        return replace(self, bias=np.zeros(1, np.int64), finish=finish, table=stored)
