"""The one measure of how far a build's values are from the float model's."""

import math
from collections.abc import Sequence

import numpy as np

from . import Array, Tensor

# Values that vary by less than this share of their size are constant but for rounding.
_ROUNDING = 1e-6


class _Sums:
    """The errors and the spread of one of a model's outputs."""

    def __init__(self, known_spread: float) -> None:
        self._known_spread, self._inputs, self._squares = known_spread, 0, 0.0
        # Moments are taken about the first input's values, so that a large offset costs no precision.
        self._origin, self._moments = np.zeros(1), np.zeros((2, 1))

    def add(self, errors: Array, wanted: Array) -> None:
        if not self._inputs:
            self._origin = wanted[0].astype(float).ravel()
        moved = wanted.reshape(len(wanted), -1) - self._origin
        self._moments = self._moments + np.array([moved.sum(axis=0), np.square(moved).sum(axis=0)])
        self._squares += float(np.square(errors).mean()) * len(wanted)
        self._inputs += len(wanted)

    @property
    def spread(self) -> float:
        """The standard deviation of the wanted values from input to input. If they never vary, it is their size."""
        mean, square = self._moments / max(self._inputs, 1)
        varying = max(math.sqrt(max(float((square - mean**2).mean()), 0)), self._known_spread)
        size = math.sqrt(np.square(self._origin + mean).mean())
        return varying if varying > _ROUNDING * size else size

    @property
    def relative(self) -> float:
        if not self._squares:
            return 0.0
        return math.sqrt(self._squares / self._inputs) / self.spread if self.spread else math.inf


class Deviation:
    """Adds up the errors of a tensor's values over batches.

    `known_spreads`, one for each of its parts, stand in for smaller ones where too few inputs are added to show them.
    """

    def __init__(self, tensor: Tensor, known_spreads: Sequence[float] = ()) -> None:
        self.largest, self.choices, self.same_choices = 0.0, 0, 0
        self._tensor, self._sums = tensor, list(map(_Sums, known_spreads or [0.0] * len(tensor.parts)))

    def add(self, given: Array, wanted: Array) -> None:
        if not len(wanted):
            return
        for sums, ours, theirs in zip(self._sums, *map(self._tensor.split, (given, wanted)), strict=True):
            errors = np.nan_to_num(np.abs(ours.astype(float) - theirs), nan=math.inf, posinf=math.inf)
            self.largest = max(self.largest, float(errors.max()))
            sums.add(errors, theirs)
            if theirs.shape[-1] > 1:
                self.choices += theirs.size // theirs.shape[-1]
                self.same_choices += int((ours.argmax(axis=-1) == theirs.argmax(axis=-1)).sum())

    @property
    def spreads(self) -> tuple[float, ...]:
        return tuple(sums.spread for sums in self._sums)

    @property
    def relative(self) -> float:
        """The root mean square of the error as a share of the spread, in the part where that is worst."""
        return max(sums.relative for sums in self._sums)

    @property
    def agreement(self) -> float:
        """How often the largest value along the last axis is the wanted one."""
        return self.same_choices / self.choices if self.choices else 1.0
