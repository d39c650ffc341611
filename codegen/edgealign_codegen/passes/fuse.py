"""Merges an op with the one that feeds it, where one op can do the work of both."""

from dataclasses import replace

import numpy as np

from ..ir import Activation, Axis, Direct, Graph, Op, Window
from ..ir.combining import Multiply, Pool
from ..ir.curves import TRUNCATE, Curve
from ..ir.weighted import Depthwise, Weighted


def fuse(graph: Graph) -> Graph:
    makers: dict[str, Op] = {}
    entries = graph.entries
    for op in graph.ops:
        source = op.inputs[0]
        # A product may not end the model: see `lower`.
        stays = op.output == graph.output and isinstance(makers.get(source), Multiply)
        if source in makers and len(graph.readers(source)) == 1 and not stays and source not in entries:
            maker = makers[source]
            if both := _activated(maker, op) or _scaled(maker, op) or _padded(maker, op):
                op = replace(both, output=op.output)
                del makers[source]
        makers[op.output] = op
    return graph.with_ops(list(makers.values()))


def truncate_on_entry(graph: Graph) -> Graph:
    """For int8: has the caller's quantising drop an integer input's fractions, before it rounds."""
    curves = (op for op in graph.readers(graph.input) if isinstance(op, Curve) and op.function.name == TRUNCATE)
    if not (dropped := {op.output for op in curves} - {graph.output}):
        return graph
    tensors = {**graph.tensors, graph.input: replace(graph.tensors[graph.input], truncates=True)}
    ops = (
        replace(op, inputs=tuple(graph.input if name in dropped else name for name in op.inputs)) for op in graph.ops
    )
    return replace(graph, tensors=tensors).with_ops([op for op in ops if op.output not in dropped])


def _activated(maker: Op, op: Op) -> Op | None:
    if isinstance(maker, Direct) or not (isinstance(op, Pool) and op.window.is_pointwise and len(op.inputs) == 1):
        return None
    first, second = maker.clamp, op.clamp
    # Flooring and clamping never reorder values, so `second` need only be applied to the bounds of `first`.
    low, high = second.apply(np.array([first.low, first.high]))
    return replace(maker, finish=Activation(first.floor or second.floor, float(low), float(high)))


def _scaled(maker: Op, op: Op) -> Op | None:
    """Folds a scale and an offset for each channel, such as a batch normalisation, into the weights before it."""
    if not (isinstance(maker, Weighted) and maker.finish == Activation() and isinstance(op, Depthwise)):
        return None
    if not (op.window.is_pointwise and op.channels == op.window.channels == maker.channels):
        return None
    return replace(
        maker, weights=maker.weights * op.weights, bias=maker.bias * op.weights[0] + op.bias, finish=op.finish
    )


def _padded(maker: Op, op: Op) -> Op | None:
    """Folds zero padding into the window that reads it."""
    if not (isinstance(maker, Depthwise) and _only_pads(maker) and isinstance(op, Weighted)):
        return None
    inner, outer = maker.window, op.window
    if outer.input_shape != (*inner.output_grid, inner.channels):
        return None

    def through(padding: Axis, axis: Axis) -> Axis:
        return replace(axis, size=padding.size, before=axis.before + padding.before)

    window = Window(through(inner.rows, outer.rows), through(inner.columns, outer.columns), inner.channels)
    return replace(op, inputs=maker.inputs, window=window)


def _only_pads(op: Depthwise) -> bool:
    plain = all(axis.kernel == axis.stride == 1 for axis in (op.window.rows, op.window.columns)) and op.copies == 1
    return plain and op.finish == Activation() and bool((op.weights == 1).all()) and not op.bias.any()
