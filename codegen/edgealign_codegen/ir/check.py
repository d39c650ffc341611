"""The rules that a graph obeys after every pass."""

import numpy as np

from .. import ir
from ..errors import InputError
from . import INT32_MAX, POOL_UNIT, Activation, Array, Conv, DType, Graph, Lookup, Op, Pool, Rescale, Weighted


class BrokenGraphError(Exception):
    """A fault in the compiler, not in the model."""


def check(graph: Graph) -> Graph:
    made = {graph.input}
    for op in graph.ops:
        _require(made.issuperset(op.inputs), op, "reads a tensor that has not been made")
        _require(op.output in graph.tensors and op.output not in made, op, "has no tensor of its own to write")
        made.add(op.output)
        _check_shapes(graph, op)
        (_check_integer if graph.integer else _check_float)(graph, op)
    if made != set(graph.tensors) or not graph.ops or graph.ops[-1].output != graph.output:
        raise BrokenGraphError("the ops do not make every tensor and end with the output")
    return graph


def sum_range(graph: Graph, op: Op) -> tuple[Array, Array]:
    """The least and the most that each channel of an integer op can add to its bias."""
    largest = graph.largest(op.inputs[0])
    if isinstance(op, ir.Curve):
        assert op.table is not None
        return op.table.min(keepdims=True), op.table.max(keepdims=True)
    if isinstance(op, ir.Softmax):
        assert op.table is not None
        return np.array([0]), np.array([int(op.table[0]) * max(op.channels, op.finish.high)])
    if isinstance(op, Weighted | ir.Merge):
        weights = op.weights.astype(np.int64).reshape(-1, len(op.bias))
        largest = 255 if isinstance(op, ir.Merge) else largest
        return largest * np.minimum(weights, 0).sum(axis=0), largest * np.maximum(weights, 0).sum(axis=0)
    if isinstance(op, Lookup):
        return op.tables.min(axis=1).sum(axis=0, dtype=np.int64), op.tables.max(axis=1).sum(axis=0, dtype=np.int64)
    return np.array([0]), np.array([largest * POOL_UNIT])


def product_bound(graph: Graph, op: Op) -> Array:
    """The largest magnitude of `sum * multiplier` in each channel of an integer op."""
    assert isinstance(op.finish, Rescale)
    bound: Array = np.abs(np.array(sum_range(graph, op), float) + op.bias).max(axis=0) * op.finish.multiplier
    return bound


def _check_shapes(graph: Graph, op: Op) -> None:
    source, window = graph.tensors[op.inputs[0]], op.window
    size = source.bytes if isinstance(op, Lookup) else source.size
    if isinstance(op, ir.Merge):
        widths = op.widths if isinstance(op, ir.Concatenate) else [op.channels] * len(op.weights)
        sizes = [graph.tensors[name].size for name in op.inputs]
        _require(sizes == [window.positions * width for width in widths], op, "has inputs of the wrong sizes")
    else:
        _require(np.prod(window.input_shape) == size, op, "has a window that does not cover its input")
        masks = (graph.tensors[name].size * window.channels for name in op.inputs[1:])
        _require(all(masked == size for masked in masks), op, "has a mask that does not cover its input")
    positions = 1 if isinstance(op, ir.Recurrent) and not op.sequences else window.positions
    _require(positions * op.channels == graph.tensors[op.output].size, op, "does not fill its output")
    if isinstance(op, ir.Depthwise):
        _require(op.weights.shape == (window.taps, window.channels * op.copies), op, "has misshapen weights")
    if isinstance(op, Conv):
        _require(op.weights.shape == (window.taps * window.channels, op.channels), op, "has misshapen weights")
    if isinstance(op, Lookup):
        _require(source.dtype is DType.BIT and not window.padded, op, "looks up something other than input bytes")
        _require(op.tables.shape == (window.taps, 256, op.channels), op, "has misshapen tables")


def _check_float(graph: Graph, op: Op) -> None:
    _require(isinstance(op.finish, Activation) and op.bias.dtype == np.float32, op, "is not in float32")
    _require(graph.tensors[op.output].dtype is DType.FLOAT32, op, "does not write float32")


def _check_integer(graph: Graph, op: Op) -> None:
    finish, last = op.finish, op.output == graph.output
    _require(isinstance(finish, Rescale) and op.bias.dtype == np.int64, op, "is not in integers")
    assert isinstance(finish, Rescale)
    _require(graph.tensors[op.output].dtype is (DType.INT32 if last else DType.UINT8), op, "writes the wrong type")
    low, high = (-INT32_MAX, INT32_MAX) if last else (0, 255)
    _require(low <= finish.low <= finish.high <= high, op, "clamps beyond its output's type")
    _require(finish.multiplier.shape == finish.shift.shape == op.bias.shape, op, "has a misshapen rescale")
    _require(np.all((finish.shift >= 0) & (finish.shift <= 31) & (finish.multiplier >= 1)), op, "has a bad rescale")
    if isinstance(op, Weighted):
        _require(op.weights.dtype == np.int8 and op.weights.min() >= -127, op, "has weights beyond -127..127")
    # Kernels also add up parts of a sum without its bias, and a mean adds up its whole window.
    partial = np.abs(sum_range(graph, op)).max() * (op.window.taps if isinstance(op, Pool) and op.average else 1)
    if max(partial, product_bound(graph, op).max(), finish.multiplier.max()) > INT32_MAX:
        raise InputError(f'layer "{op.name}" could overflow 32 bits in int8. Make it smaller, or use float32.')


def _require(holds: object, op: Op, fault: str) -> None:
    if not holds:
        raise BrokenGraphError(f'op "{op.name}" {fault}')
