"""The rules that a graph obeys after every pass."""

import numpy as np

from ..errors import InputError
from . import INT32_MAX, Activation, Array, DType, Graph, Op, Rescale
from .combining import Pool
from .weighted import Weighted


class BrokenGraphError(Exception):
    """A fault in the compiler, not in the model."""


def check(graph: Graph) -> Graph:
    made = {graph.input}
    for op in graph.ops:
        _require(made.issuperset(op.inputs), op, "reads a tensor that has not been made")
        _require(op.output in graph.tensors and op.output not in made, op, "has no tensor of its own to write")
        made.add(op.output)
        _require(op.fits([graph.tensors[name] for name in op.inputs]), op, "does not fit its inputs")
        _require(op.output_size == graph.tensors[op.output].size, op, "does not fill its output")
        (_check_integer if graph.integer else _check_float)(graph, op)
    if made != set(graph.tensors) or not graph.ops or graph.ops[-1].output != graph.output:
        raise BrokenGraphError("the ops do not make every tensor and end with the output")
    return graph


def product_bound(graph: Graph, op: Op) -> Array:
    """The largest magnitude of `sum * multiplier` in each channel of an integer op."""
    assert isinstance(op.finish, Rescale)
    bound: Array = np.abs(np.array(graph.sum_range(op), float) + op.bias).max(axis=0) * op.finish.multiplier
    return bound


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
    partial = np.abs(graph.sum_range(op)).max() * (op.window.taps if isinstance(op, Pool) and op.average else 1)
    if max(partial, product_bound(graph, op).max(), finish.multiplier.max()) > INT32_MAX:
        raise InputError(f'layer "{op.name}" could overflow 32 bits in int8. Make it smaller, or use float32.')


def _require(holds: object, op: Op, fault: str) -> None:
    if not holds:
        raise BrokenGraphError(f'op "{op.name}" {fault}')
