"""Proves where integer sums fit 16 bits, of which a vector holds twice as many."""

import numpy as np

from ..ir import Array, Graph, Rescale
from ..ir.weighted import Conv, Lookup

_INT16_MAX = 2**15 - 1
_MOST_GROUPS = 8


def finishes_in_16_bits(graph: Graph, op: Lookup) -> bool:
    """Whether a lookup's sums become bytes by only their bias, one shift and a cut at zero."""
    finish = op.finish
    if not isinstance(finish, Rescale) or op.tables.itemsize != 2 or op.output == graph.output:
        return False
    plain = (finish.multiplier == 1).all() and not np.ptp(finish.shift) and finish.shift[0] < 16 and finish.low == 0
    largest = graph.sum_range(op)[1] + op.bias
    fits = op.bias.min() >= -_INT16_MAX and (largest - np.minimum(op.bias, 0)).max() <= _INT16_MAX
    return bool(plain and fits and (largest >> finish.shift).max() <= finish.high)


def groups_in_16_bits(graph: Graph, op: Conv) -> int:
    """Over how many groups of four inputs a dense layer can add up its products, a sum for each pair of a group."""
    if not graph.integer or op.window.channels != graph.tensors[op.inputs[0]].size or op.window.padded:
        return 0
    products = op.weights.astype(np.int64) * _largest_values(graph, op.inputs[0])[:, None]
    for groups in range(_MOST_GROUPS, 1, -1):
        runs = np.pad(products, ((0, -len(products) % (4 * groups)), (0, 0))).reshape(-1, groups, 2, 2, op.channels)
        if max(np.maximum(sign * runs, 0).sum(axis=(1, 3)).max() for sign in (1, -1)) <= _INT16_MAX:
            return groups
    return 0


def _largest_values(graph: Graph, tensor: str) -> Array:
    """The most that each element can be. A lookup's tables tell exactly, and it is often far below the clamp."""
    first, size = graph.ops[0], graph.tensors[tensor].size
    if first.output != tensor or not isinstance(first, Lookup) or not isinstance(finish := first.finish, Rescale):
        return np.full(size, graph.largest(tensor))
    largest = graph.sum_range(first)[1] + first.bias
    return np.resize(np.clip(largest * finish.multiplier >> finish.shift, finish.low, finish.high), size)
