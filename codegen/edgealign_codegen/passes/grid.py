"""Recognises a model that was trained onto the integer grid, and proves that integers reproduce it.

If a channel's weights and bias are whole multiples of one power of two, and its inputs are whole numbers, then every
partial sum is such a multiple too. float32 holds it exactly below 2^24 of them, whatever the order of addition.
"""

from dataclasses import replace

import numpy as np

from ..ir import INT32_MAX, Array, DType, Graph, Op, Rescale, Tensor
from ..ir.combining import POOL_UNIT, Pool
from ..ir.weighted import Weighted

_EXACT_BELOW = 2**24
_EXPONENTS = np.arange(-31, 8)


class OffGridError(Exception):
    """Says why the model has no exact integer form."""


def to_grid(graph: Graph) -> Graph:
    if not graph.binary_input:
        raise OffGridError("its input is not binary")
    tensors = dict(graph.tensors)
    largest = {graph.input: 1}
    ops = []
    for op in graph.ops:
        last = op.output == graph.output
        integer, scale = _lower(op, largest[op.inputs[0]], last)
        ops.append(integer)
        largest[op.output] = int(integer.finish.high)
        tensors[op.output] = Tensor(tensors[op.output].shape, DType.INT32 if last else DType.UINT8, scale)
    return replace(graph, tensors=tensors, ops=tuple(ops), exact=True)


def _lower(op: Op, largest: int, last: bool) -> tuple[Op, float]:
    activation = op.clamp
    if isinstance(op, Pool) and not op.average:
        low, high = np.clip([0, largest], activation.low, activation.high)
        finish = _rescale(op, np.array([-POOL_UNIT.bit_length() + 1]), low, high, last)
        return replace(op, bias=np.zeros(1, np.int64), finish=finish), 1.0
    if not isinstance(op, Weighted) or not (activation.floor or last):
        raise OffGridError(f'layer "{op.name}" does not give whole numbers')

    for exponents in _step_exponents(op):
        weights, bias = op.weights / 2.0**exponents, op.bias / 2.0**exponents
        bound = largest * np.abs(weights).sum(axis=0) + np.abs(bias)
        output_exponent = 0 if activation.floor else int(exponents.min())
        relative, scale = exponents - output_exponent, 2.0**output_exponent
        if (bound * 2.0 ** np.maximum(relative, 0)).max() < _EXACT_BELOW:
            finish = _rescale(op, relative, activation.low / scale, activation.high / scale, last)
            return replace(op, weights=weights.astype(np.int8), bias=bias.astype(np.int64), finish=finish), scale
    raise OffGridError(f'layer "{op.name}" has sums that float32 may round')


def _step_exponents(op: Weighted) -> list[Array]:
    """Powers of two that make each channel's weights int8 and its bias whole, the best choice first."""
    values = np.vstack([op.weights, op.bias]).astype(float)
    peaks = np.abs(values[:-1]).max(axis=0)
    fits = np.zeros((len(_EXPONENTS), op.channels), bool)
    for row, step in zip(fits, 2.0**_EXPONENTS, strict=True):
        near = peaks <= 127 * step
        near[near] = values[0, near] % step == 0  # Spares an ordinary float layer the whole test.
        row[near] = (values[:, near] % step == 0).all(axis=0)
    if not fits.any(axis=0).all():
        raise OffGridError(f'the weights of layer "{op.name}" are not int8 times a power of two')
    # The coarsest step up to 1 keeps sums small and needs no multiplier.
    preference = np.argsort(np.where(_EXPONENTS <= 0, -_EXPONENTS, _EXPONENTS + len(_EXPONENTS)))
    choices = (fits & fits.all(axis=1, keepdims=True), fits)
    exponents = [_EXPONENTS[preference][choice[preference].argmax(axis=0)] for choice in choices if choice.any()]
    # One step for all makes shifting cheaper, but is not worth larger weights, which widen tables.
    return sorted(exponents, key=lambda each: (peaks / 2.0**each).max())


def _rescale(op: Op, exponents: Array, low: float, high: float, last: bool) -> Rescale:
    low, high = max(low, -INT32_MAX), min(high, INT32_MAX)
    if low % 1 or high % 1 or not (last or (low >= 0 and high <= 255)):
        raise OffGridError(f'layer "{op.name}" is not clamped to whole numbers within 0..255')
    return Rescale(1 << np.maximum(exponents, 0), np.maximum(-exponents, 0), int(low), int(high))
