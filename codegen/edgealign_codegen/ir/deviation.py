"""The one measure of how far a build's values are from the float model's."""

import math

import numpy as np

from . import Array

# Values that vary by less than this share of their size are constant but for rounding.
_ROUNDING = 1e-6


class Deviation:
    """Adds up errors over batches, in which the first axis is the inputs' and the last is what a classifier ranks."""

    def __init__(self) -> None:
        self.largest, self.inputs, self.choices, self.same_choices = 0.0, 0, 0, 0
        self.known_spread = 0.0
        """Stands in for a smaller spread, where too few inputs are added to show the true one."""
        self._squares = 0.0
        # Moments are taken about the first input's values, so that a large offset costs no precision.
        self._origin, self._moments = np.zeros(1), np.zeros((2, 1))

    def add(self, given: Array, wanted: Array) -> None:
        if not len(wanted):
            return
        errors = np.nan_to_num(np.abs(given.astype(float) - wanted), nan=math.inf, posinf=math.inf)
        self.largest = max(self.largest, float(errors.max()))
        self._squares += float(np.square(errors).mean()) * len(wanted)
        self.choices += wanted.size // wanted.shape[-1]
        self.same_choices += int((given.argmax(axis=-1) == wanted.argmax(axis=-1)).sum())
        if not self.inputs:
            self._origin = wanted[0].astype(float).ravel()
        moved = wanted.reshape(len(wanted), -1) - self._origin
        self._moments = self._moments + np.array([moved.sum(axis=0), np.square(moved).sum(axis=0)])
        self.inputs += len(wanted)

    @property
    def spread(self) -> float:
        """The standard deviation of the wanted values from input to input. If they never vary, it is their size."""
        mean, square = self._moments / max(self.inputs, 1)
        varying = max(math.sqrt(max(float((square - mean**2).mean()), 0)), self.known_spread)
        size = math.sqrt(np.square(self._origin + mean).mean())
        return varying if varying > _ROUNDING * size else size

    @property
    def relative(self) -> float:
        """The root mean square of the error, as a share of the spread."""
        if not self.spread:
            return math.inf if self._squares else 0.0
        return math.sqrt(self._squares / self.inputs) / self.spread

    @property
    def agreement(self) -> float:
        return self.same_choices / max(self.choices, 1)
