"""Runs a graph in NumPy: the reference for every back end."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import ir
from ..errors import InputError
from . import POOL_UNIT, Activation, Array, Cell, DType, Graph, Op, Rescale, Tensor, Window
from .curves import evaluate


def as_float32(tensor: Tensor, batch: object, role: str = "the batch") -> Array:
    """Inputs for `tensor` as Keras would take them, one row for each."""
    values = np.asarray(batch)
    if values.dtype.kind not in "buif":
        raise InputError(f"{role} holds {values.dtype}, not real numbers.")
    if values.shape[1:] != tensor.shape:
        wanted = ", ".join(map(str, tensor.shape))
        raise InputError(f"{role} has shape {values.shape}, but the model takes (N, {wanted}).")
    with np.errstate(over="ignore"):
        return values.reshape(len(values), tensor.size).astype(np.float32, copy=False)


def encode(tensor: Tensor, batch: object, role: str = "the batch") -> Array:
    """Real inputs as the values that `tensor` holds, one row for each."""
    values = as_float32(tensor, batch, role)
    if tensor.dtype is DType.FLOAT32:
        return values
    if tensor.dtype is DType.BIT:
        ones: Array = values == 1
        if np.count_nonzero(ones) != np.count_nonzero(values):
            raise InputError(f"{role} holds values other than 0 and 1, but the model's input is binary.")
        return ones.view(np.uint8)
    if np.isnan(values).any():
        raise InputError(f"{role} holds NaN, which int8 cannot represent.")
    steps: Array = np.rint(values / tensor.scale) + tensor.zero_point
    return steps.clip(0, 255).astype(np.uint8)


def pack(bits: Array) -> Array:
    return np.packbits(bits, axis=1, bitorder="little")


def trace(graph: Graph, encoded: Array) -> dict[str, Array]:
    """Every tensor's values, one row for each row of `encoded`."""
    values = {graph.input: encoded}
    for op in graph.ops:
        inputs = (values[name] for name in op.inputs)
        values[op.output] = run_op(op, *inputs, zero_point=graph.tensors[op.inputs[0]].zero_point)
    return values


def run(graph: Graph, batch: Array) -> Array:
    """The outputs as generated code stores them: not yet multiplied by `graph.output_scale`."""
    return trace(graph, encode(graph.tensors[graph.input], batch))[graph.output].reshape(-1, *graph.output_shape)


def run_op(op: Op, *inputs: Array, zero_point: int = 0) -> Array:
    outputs = _direct(op, *inputs) if isinstance(op, ir.Direct) else _finish(op, _sums(op, inputs, zero_point))
    return outputs.reshape(len(inputs[0]), -1)


def _sums(op: Op, inputs: tuple[Array, ...], zero_point: int) -> Array:
    integer = isinstance(op.finish, Rescale)
    exact_type = np.float64 if integer else np.float32  # float64 holds every 32-bit sum, and has fast products.
    values = inputs[0].astype(exact_type)
    sums: Array
    match op:
        case ir.Conv():
            sums = windows(op.window, values, zero_point).reshape(-1, len(op.weights)) @ op.weights.astype(exact_type)
        case ir.Depthwise():
            sums = (windows(op.window, values, zero_point).repeat(op.copies, axis=2) * op.weights).sum(axis=1)
        case ir.Lookup():
            indices = windows(op.window, pack(inputs[0]), 0)[..., 0]
            sums = op.tables[np.arange(op.window.taps), indices].astype(exact_type).sum(axis=1)
        case ir.Pool() if len(inputs) > 1:
            real = windows(op.window, inputs[1].repeat(op.channels, axis=1), 0)
            sums = np.where(real, windows(op.window, values, 0), 0).sum(axis=1) / np.maximum(real.sum(axis=1), 1)
        case ir.Pool():
            patches = windows(op.window, values * (POOL_UNIT if integer else 1), np.nan)
            sums = (np.nanmean if op.average else np.nanmax)(patches, axis=1)
        case _:
            assert isinstance(op, ir.Merge)
            rows = len(values) * op.window.positions
            parts = [x.reshape(rows, -1).astype(exact_type) * w for x, w in zip(inputs, op.weights, strict=True)]
            sums = np.hstack(parts) if isinstance(op, ir.Concatenate) else np.sum(parts, axis=0)
    return sums


def _direct(op: ir.Direct, values: Array, mask: Array | None = None) -> Array:
    rows = values.reshape(-1, op.window.channels)
    outputs: Array
    match op:
        case ir.Curve():
            outputs = evaluate(op.function, rows) if op.table is None else op.table[rows]
        case ir.Softmax() if op.table is not None:
            shares = op.table[rows.max(axis=1, keepdims=True) - rows].astype(np.int64)
            totals = shares.sum(axis=1, keepdims=True)
            outputs = (shares * op.finish.high + totals // 2) // totals
        case ir.Softmax():
            shares = np.exp(rows.astype(np.float32) - rows.max(axis=1, keepdims=True))
            outputs = shares / shares.sum(axis=1, keepdims=True)
        case ir.Mask():
            outputs = np.asarray((rows != op.padding).any(axis=1), np.float32)
        case ir.Embed():
            outputs = op.table[rows.astype(np.int64).clip(0, len(op.table) - 1)]
        case _:
            assert isinstance(op, ir.Recurrent)
            outputs = _recur(op, values.reshape(len(values), op.window.positions, -1), mask)
    return outputs


def _recur(op: ir.Recurrent, steps: Array, mask: Array | None) -> Array:
    state = memory = np.zeros((len(steps), op.channels), np.float32)
    outputs = []
    for step in range(steps.shape[1])[:: -1 if op.backwards else 1]:
        real = True if mask is None else mask[:, step, None] != 0
        state, memory = np.where(real, _advance(op, steps[:, step], state, memory), (state, memory))
        outputs.append(np.where(real, state, 0) if op.zeroes_masked else state)
    return np.stack(outputs[:: -1 if op.flips else 1], axis=1) if op.sequences else outputs[-1]


def _advance(op: ir.Recurrent, given: Array, state: Array, memory: Array) -> tuple[Array, Array]:
    units, own = op.channels, run_op(op.products[0], state)
    if op.cell is Cell.SIMPLE:
        return evaluate(op.activation, given + own), memory
    if op.cell is Cell.LSTM:
        admit, keep, candidate, reveal = np.hsplit(given + own, 4)
        memory = evaluate(op.gate, keep) * memory + evaluate(op.gate, admit) * evaluate(op.activation, candidate)
        return evaluate(op.gate, reveal) * evaluate(op.activation, memory), memory
    keep, reset = np.hsplit(evaluate(op.gate, given[:, : 2 * units] + own[:, : 2 * units]), 2)
    recalled = reset * own[:, 2 * units :] if op.cell is Cell.GRU else run_op(op.products[1], reset * state)
    return keep * state + (1 - keep) * evaluate(op.activation, given[:, 2 * units :] + recalled), memory


def windows(window: Window, values: Array, padding: float) -> Array:
    """(inputs * positions, taps, channels)"""
    rows, columns = window.rows, window.columns
    margins = ((0, 0), (rows.before, rows.after), (columns.before, columns.after), (0, 0))
    image = np.pad(values.reshape(-1, *window.input_shape), margins, constant_values=padding)
    views = sliding_window_view(image, (rows.reach, columns.reach), axis=(1, 2))
    views = views[:, :: rows.stride, :: columns.stride, :, :: rows.dilation, :: columns.dilation]
    return np.moveaxis(views[:, : rows.count, : columns.count], 3, -1).reshape(-1, window.taps, window.channels)


def _finish(op: Op, sums: Array) -> Array:
    def spread(values: Array) -> Array:
        return values.repeat(op.widths) if isinstance(op, ir.Concatenate) else values

    finish, bias = op.finish, spread(op.bias)
    if isinstance(finish, Activation):
        sums = np.floor(sums + bias) if finish.floor else sums + bias
    else:
        sums = ((sums.astype(np.int64) + bias) * spread(finish.multiplier)) >> spread(finish.shift)
    return sums.clip(finish.low, finish.high)
