"""Gives a quantised file's graph its integer form, from the file's own weights, scales and zero points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import INT32_MAX, Array, DType, Graph, Op, Rescale, Tensor
from edgealign_codegen.ir.check import check
from edgealign_codegen.ir.combining import POOL_UNIT, Merge, Multiply, Unweighted
from edgealign_codegen.ir.curves import Softmax
from edgealign_codegen.ir.recurrent import Recurrent
from edgealign_codegen.ir.weighted import Weighted

from .rescaling import Fit, Line, fit
from .site import Coding, Constant, Draft

_FINEST_RATIO = 1e-30  # Stands in for a scale of 0.


def to_integers(graph: Graph, draft: Draft) -> Graph:
    """The checked integer graph, whose tensors have the names that they have in `graph`."""
    for op in graph.ops:
        if isinstance(op, Recurrent):
            raise _refusal(op, "is an LSTM, whose own int8 is not supported")
    for op in graph.ops:
        codings = [draft.codings.get(name) for name in (*op.inputs, op.output)]
        if op.clamp.floor or any(coding is None or coding.top != 255 for coding in codings):
            raise _refusal(op, "does not compute in 8 bits in this file")

    tensors = {}
    for name, tensor in graph.tensors.items():
        coding, last = draft.codings[name], name == graph.output
        dtype, zero_point = (DType.INT32, 0) if last else (DType.UINT8, coding.zero_point)
        tensors[name] = Tensor(tensor.shape, dtype, coding.scale, zero_point)
    ops, largest = [], {graph.input: 255}
    for op in graph.ops:
        held = replace(op, finish=draft.codings[op.output].narrow(op.clamp))
        with np.errstate(all="ignore"):  # Absurd scales end in a refusal.
            ops.append(_integer_op(held, [tensors[name] for name in op.inputs], tensors[op.output], draft, largest))
        largest[op.output] = int(ops[-1].finish.high)
    return check(replace(graph, tensors=tensors, ops=tuple(ops)))


def _integer_op(op: Op, sources: Sequence[Tensor], target: Tensor, draft: Draft, largest: dict[str, int]) -> Op:
    if isinstance(op, Weighted):
        return _weighted(op, _whole_weights(op, draft), sources[0], target, largest[op.inputs[0]])
    if isinstance(op, Unweighted):
        step, rest = sources[0].scale / POOL_UNIT, sources[0].zero_point * POOL_UNIT
        return _with_one_finish(op, target, step, rest, largest[op.inputs[0]])
    if isinstance(op, Multiply):
        first, second = sources
        centred = replace(op, zero_points=(first.zero_point, second.zero_point))
        return _with_one_finish(centred, target, first.scale * second.scale, 0, 255)
    if isinstance(op, Softmax):
        return _softmax(op, sources[0], target, draft.codings[op.output])
    # Past this, a merge's weights keep too few fractional bits.
    if isinstance(op, Merge) and sum(source.scale for source in sources) / target.scale > 1024:
        raise _refusal(op, "has inputs too coarse for its output to be kept within one step")
    return op.quantised(sources, target, np.zeros(0))


def _softmax(op: Softmax, source: Tensor, target: Tensor, coding: Coding) -> Op:
    if abs(coding.scale * 256 - 1) > 1e-3 or coding.zero_point:
        raise _refusal(op, "is a softmax whose output does not count from 0 in steps of 1/256")
    # The finest table with which neither a row's total nor 256 times one entry overflows.
    unit = INT32_MAX // max(op.channels, 512)
    if 256 * op.channels > unit:  # The entries' rounding could add up to more than half a step.
        raise _refusal(op, "has too many classes to be kept within one step of LiteRT")
    table = np.rint(np.exp(-np.arange(256) * source.scale) * unit).astype(np.int32)
    # A byte cannot hold 256. Shares of 255 are less than a step smaller.
    finish = Rescale(np.ones(1, np.int64), np.zeros(1, np.int64), 0, 255 if target.dtype is DType.UINT8 else 256)
    return replace(op, bias=np.zeros(1, np.int64), finish=finish, table=table)


def _whole_weights(op: Weighted, draft: Draft) -> Constant:
    if op.output not in draft.weights:  # Padding, or arithmetic with a constant: each channel has one weight.
        scales = np.abs(op.weights[0].astype(float)) / 127
        return Constant(127 * np.sign(op.weights), scales)
    if draft.weights[op.output].scales is None:
        raise _refusal(op, "has float weights in this file")
    return draft.weights[op.output]


def _weighted(op: Weighted, kernel: Constant, source: Tensor, target: Tensor, largest: int) -> Op:
    assert kernel.scales is not None
    op = replace(op, weights=kernel.values.astype(np.int8))
    ratio = np.maximum(kernel.scales * source.scale / target.scale, _FINEST_RATIO)
    rest = source.zero_point * op.weights.sum(axis=0, dtype=np.int64)
    found, finish = _finish(op, target, ratio, rest, op.bias.astype(float) / target.scale, largest)
    return replace(op, weights=np.where(found.constant, np.int8(0), op.weights), bias=found.bias, finish=finish)


def _with_one_finish(op: Op, target: Tensor, step: float, rest: int, largest: int) -> Op:
    """An op whose channels all have sums that stand for `(sum - rest) * step`."""
    found, finish = _finish(op, target, np.array([step / target.scale]), np.array([rest]), np.zeros(1), largest)
    if found.constant.any():
        finish = replace(finish, low=int(found.bias[0]), high=int(found.bias[0]))
    return replace(op, bias=found.bias, finish=finish)


def _finish(op: Op, target: Tensor, ratio: Array, rest: Array, bias: Array, largest: int) -> tuple[Fit, Rescale]:
    """`ratio` is the step of the op's sums, and `bias` its real bias, both in steps of its output."""
    low, high = (round(bound / target.scale) + target.zero_point for bound in (op.clamp.low, op.clamp.high))
    least, most = op.sum_range(largest)
    found = fit(Line(ratio, rest, bias + target.zero_point, least, most, low, high))
    if not found.within_a_step.all():
        raise _refusal(op, "cannot be kept within one step of LiteRT in 32-bit arithmetic")
    return found, Rescale(found.multiplier, found.shift, low, high)


def _refusal(op: Op, fault: str) -> InputError:
    return InputError(f'layer "{op.name}" {fault}. Use float32, or give a calibration.')
