"""Gives each channel of a tensor a range of its own, so that small channels keep their bits beside large ones.

The tensor holds (value - offset) / gain. The weights that write it divide, and those that read it multiply back, so
this costs nothing at run time. For the input, the caller's quantising divides.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ..ir import Activation, Array, Graph, Op
from ..ir.combining import Pool
from ..ir.weighted import Weighted
from .calibration import Seen
from .quantise import quantise

# One channel's extremes are a smaller sample than a whole tensor's, so later inputs pass them more often.
_HEADROOM = 1.125
# A channel whose range moves its readers by less than this share of their strongest can widen at almost no cost.
_WEAK_SHARE = 0.25


def quantise_by_channel(graph: Graph, seen: Mapping[str, Seen], names: Iterable[str]) -> Graph:
    """As `quantise`, but equalises each of the named tensors that only weights write and read."""
    seen, ops, codings = dict(seen), {op.output: op for op in graph.ops}, {}
    for name in names:
        maker, group = None if name in graph.entries else ops[name], _group(graph, name)
        if group is None or not (maker is None or (isinstance(maker, Weighted) and not maker.clamp.floor)):
            continue
        readers = [op for op in ops.values() if isinstance(op, Weighted) and op.inputs[0] in group]
        common = math.gcd(*(op.window.channels for each in group for op in graph.readers(each)))
        channels, clamp = (maker.channels, maker.clamp) if maker else (common, Activation())
        least = _narrowest(maker, seen[maker.inputs[0]]) if isinstance(maker, Weighted) else np.zeros(channels)
        if common % channels or not (ranges := _ranges(seen[name], least, clamp, readers)):
            continue
        gain, offset, low, high = ranges
        for op in readers:
            ops[op.output] = _reading(op, gain, offset)
        if isinstance(maker, Weighted):
            ops[name] = replace(
                maker, weights=maker.weights / gain, bias=(maker.bias - offset) / gain, finish=Activation()
            )
        for each in group:
            mean = (seen[each].mean.reshape(-1, channels) - offset) / gain
            seen[each], codings[each] = (
                Seen((low - offset) / gain, (high - offset) / gain, mean.ravel()),
                (gain, offset),
            )

    return quantise(replace(graph, ops=tuple(ops.values())), seen, codings)


def _group(graph: Graph, name: str) -> list[str] | None:
    """The tensor and the pools made from it, or None if anything but weights would see their values."""
    group = [name]
    for each in group:
        others = [op for op in graph.readers(each) if not isinstance(op, Weighted)]
        if each == graph.output or not all(map(_only_pools, others)):
            return None
        group += [op.output for op in others]
    return group


def _only_pools(op: Op) -> bool:
    return type(op) is Pool and len(op.inputs) == 1 and op.finish == Activation()


def _narrowest(maker: Weighted, source: Seen) -> Array:
    """For each channel, the least width whose steps can count its largest possible sum well within 32 bits."""
    low, high = source.bounds
    return np.asarray((np.abs(maker.weights).sum(axis=0) * ((high - low) or 255) + np.abs(maker.bias)) / 2**20)


def _ranges(seen: Seen, least: Array, clamp: Activation, readers: list[Weighted]) -> tuple[Array, ...] | None:
    """Each channel's gain and offset, and the least and greatest value that it will hold.

    The tensor's own ends then stand in for `clamp`. It is None where they cannot.
    """
    low, high = seen.low.reshape(-1, len(least)).min(axis=0), seen.high.reshape(-1, len(least)).max(axis=0)
    # Padding stands for zero, and has one stored value for all channels.
    if keeps_zero := any(op.window.padded for op in readers):
        if clamp != Activation() and clamp.low != 0:
            return None
        high = np.maximum(high, -low)
        low = -high if low.min() < 0 else 0 * low
    width = np.maximum((high - low) * _HEADROOM, _weak_widths(high - low, readers))
    # A constant channel needs no bits, only a range that float32 can tell from its value.
    width = np.maximum(width, np.maximum(-low, high) * 2.0**-12)
    width = np.minimum(np.maximum(np.where(width > 0, width, 1), least), clamp.high - clamp.low)
    if keeps_zero:
        low = -width / 2 if low.min() < 0 else low
        return width, 0 * width, low, low + width
    low = ((low + high - width) / 2).clip(clamp.low, clamp.high - width)
    return width, low, low, low + width


def _weak_widths(widths: Array, readers: list[Weighted]) -> Array:
    """For each channel, the width at which it would move some reader by `_WEAK_SHARE` of what its strongest does."""
    pull = np.zeros(len(widths))
    for op in readers:
        channel, weights = _beside_weights(op, np.arange(len(widths))), np.abs(op.weights)
        strongest = (weights * widths[channel]).max(axis=0)
        shares = weights / np.where(strongest > 0, strongest, np.inf)
        np.maximum.at(pull, channel, shares.max(axis=1, keepdims=True) if channel.shape[1] == 1 else shares)
    return _WEAK_SHARE / np.where(pull > 0, pull, np.inf)


def _beside_weights(op: Weighted, values: Array) -> Array:
    """A value for each input channel, arranged to be multiplied by the op's weights element by element."""
    arranged: Array = op.under_weights(np.resize(values, (1, op.window.taps, op.window.channels)))[0]
    return arranged


def _reading(op: Weighted, gain: Array, offset: Array) -> Weighted:
    bias = op.bias + (op.weights * _beside_weights(op, offset)).sum(axis=0)
    return replace(op, weights=op.weights * _beside_weights(op, gain), bias=bias)
