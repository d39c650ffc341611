"""Chooses an op's bias, multiplier and shift, and proves how far they can stray from the file's real arithmetic."""

from dataclasses import dataclass

import numpy as np

from edgealign_codegen.ir import INT32_MAX, Array


@dataclass(frozen=True, eq=False)
class Line:
    """What each channel should give: `ratio * (sum - rest) + offset`, rounded to nearest and clamped."""

    ratio: Array
    rest: Array  # The sum when every input is at its zero point.
    offset: Array
    least: Array  # Of the sums that can occur.
    most: Array
    low: int
    high: int

    def at(self, sums: Array) -> Array:
        return np.asarray(self.ratio * (sums - self.rest) + self.offset)


@dataclass(frozen=True, eq=False)
class Fit:
    """A finish for each channel."""

    bias: Array
    multiplier: Array
    shift: Array
    constant: Array  # Where true, the finish holds only if the channel's weights are set to 0.
    within_a_step: Array  # Whether no input can bring it more than one step from LiteRT's result.


def fit(line: Line) -> Fit:
    """The finish with the largest multiplier that cannot overflow 32 bits."""
    # Beyond these two sums both results are clamped alike.
    first, last = (
        np.clip((bound - line.offset) / line.ratio + line.rest, line.least, line.most)
        for bound in (line.low - 1, line.high + 1)
    )
    # Two numbers less than 1 apart round to neighbours. LiteRT rounds twice, which takes some of that room.
    room = 0.99 - np.minimum(line.ratio, 0.25)
    # Most values lie near the rest, so the error is made 0 there. Making it 0 in the middle halves its worst case.
    usual, centred = (
        _through(line, anchor, first, last) for anchor in (line.rest.clip(first, last), (first + last) / 2)
    )
    best = np.where(usual[-1] < room, usual, centred)
    # A dead channel's scale can be too fine, or its bias too large, for any multiplier. Its output hardly moves.
    bottom, top = (line.at(sums).clip(line.low, line.high) for sums in (line.least, line.most))
    flat = np.array([np.floor((bottom + top + 1) / 2), np.ones_like(top), np.zeros_like(top), (top - bottom) / 2])
    constant = (flat[-1] < best[-1]) & (best[-1] > 1 / 16)
    bias, multiplier, shift, error = np.where(constant, flat, best)
    return Fit(bias.astype(np.int64), multiplier.astype(np.int64), shift.astype(np.int64), constant, error < room)


def _through(line: Line, anchor: Array, first: Array, last: Array) -> Array:
    """Rows of bias, multiplier, shift and worst error, for the finish that meets the line where the sum is `anchor`."""
    best = np.repeat([[0], [1], [0], [np.inf]], len(anchor), axis=1)
    for shift in range(32):
        multiplier = np.maximum(np.rint(line.ratio * 2.0**shift), 1)
        step = multiplier / 2.0**shift
        # The half turns the shift's rounding down into rounding to nearest.
        bias = np.ceil((line.at(anchor) + 0.5) / step - anchor - 0.5)
        error = np.maximum(*(np.abs(step * (sums + bias) - 0.5 - line.at(sums)) for sums in (first, last)))
        largest = np.maximum(np.maximum(np.abs(line.least + bias), np.abs(line.most + bias)), 1)
        best = np.where(largest * multiplier <= INT32_MAX, [bias, multiplier, np.full_like(bias, shift), error], best)
    return best
