"""Calibration inputs, and the values that they give each tensor of a float graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..ir import Array, Graph, Tensor
from ..ir.interpreter import encode, trace

_VALUES_AT_ONCE = 1 << 22
# An outlier lies this many times the others' range beyond it, and so would cost them over two of their eight bits.
_OUTLYING_RANGES = 4
_INPUTS_FOR_AN_OUTLIER, _LEAST_INPUTS = 100, 20


class Seen(NamedTuple):
    """The least, the greatest and the mean value of each element of a tensor."""

    low: Array
    high: Array
    mean: Array
    whole: bool = False
    """It is an input that held only whole numbers, which stay exact if eight bits can hold them."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The range of all its values, widened to take in zero."""
        return min(float(self.low.min()), 0.0), max(float(self.high.max()), 0.0)


def calibration_inputs(tensor: Tensor, calibration: object) -> Array:
    inputs = encode(tensor, calibration, "the calibration data")
    if not len(inputs) or not np.isfinite(inputs).all():
        raise InputError("the calibration data is empty, or holds NaN or infinity. Give a few hundred typical inputs.")
    return inputs


def outliers(inputs: Array, channels: int) -> Array:
    """Which inputs, at most one in a hundred, have a value far beyond that channel's range in the others."""
    found, most = np.zeros(len(inputs), bool), max(len(inputs) // _INPUTS_FOR_AN_OUTLIER, 1)
    if len(inputs) >= _LEAST_INPUTS:
        values = inputs.reshape(len(inputs), -1, channels)
        lows, highs = values.min(axis=1).astype(float), values.max(axis=1).astype(float)
        low, high = np.sort(lows, axis=0)[most], np.sort(highs, axis=0)[-1 - most]
        # A channel that is constant but for a few inputs is a rare flag, and those inputs are what it is for.
        beyond = (np.maximum(low - lows, highs - high) / np.where(high > low, high - low, np.inf)).max(axis=1)
        furthest = np.argsort(beyond)[-most:]
        found[furthest] = beyond[furthest] > _OUTLYING_RANGES
    return found


def batches(graph: Graph, count: int) -> Iterator[slice]:
    """Cuts `count` inputs into parts that the interpreter can trace in little memory."""
    widest = max(op.window.positions * max(op.window.taps * op.window.channels, op.channels) for op in graph.ops)
    # A trace starts from a reset, so a stream cannot be cut.
    step = max(count if graph.stateful else _VALUES_AT_ONCE // widest, 1)
    return (slice(start, start + step) for start in range(0, count, step))


def observe(graph: Graph, inputs: Array) -> tuple[dict[str, Seen], Array]:
    """What each tensor holds for these inputs, and the model's outputs."""
    seen = dict.fromkeys(graph.tensors, Seen(np.array([np.inf]), np.array([-np.inf]), np.zeros(1), whole=True))
    outputs, entries = [], graph.entries
    for part in batches(graph, len(inputs)):
        with np.errstate(over="ignore", invalid="ignore"):
            traced = trace(graph, inputs[part])
        for name, values in traced.items():
            if not np.isfinite(values).all():
                raise InputError("the model overflows float32 on the calibration data. Give typical inputs.")
            low, high, mean, whole = seen[name]
            whole = whole and name in entries and not (values % 1).any()
            mean = mean + values.sum(axis=0, dtype=float) / len(inputs)
            seen[name] = Seen(np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0)), mean, whole)
        outputs.append(traced[graph.output])
    return seen, np.concatenate(outputs)
