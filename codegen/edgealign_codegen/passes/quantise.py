"""int8 after training: a scale for each channel's weights, and each tensor's range from calibration inputs."""

from dataclasses import replace

import numpy as np

from .. import ir
from ..errors import InputError
from ..ir import INT32_MAX, POOL_UNIT, Activation, Array, DType, Graph, Op, Pool, Rescale, Tensor, Weighted
from ..ir.curves import evaluate
from ..ir.interpreter import encode, trace, windows

_VALUES_AT_ONCE = 1 << 22
_BIAS_LIMIT = 1 << 22
_FINE_STEPS = 1 << 15  # Of a curve or a softmax that ends the model.


def calibration_inputs(tensor: Tensor, calibration: object) -> Array:
    inputs = encode(tensor, calibration, "the calibration data")
    if not len(inputs) or not np.isfinite(inputs).all():
        raise InputError("the calibration data is empty, or holds NaN or infinity. Give a few hundred typical inputs.")
    return inputs


def quantise(graph: Graph, calibration: object) -> Graph:
    inputs = calibration_inputs(graph.tensors[graph.input], calibration)
    ranges, means = _observe(graph, inputs)
    tensors = dict(graph.tensors)
    if not graph.binary_input:
        tensors[graph.input] = _spanning(tensors[graph.input], ranges[graph.input], whole=not (inputs % 1).any())

    ops = []
    for op in graph.ops:
        assert isinstance(op.finish, Activation)
        if op.finish.floor and np.floor(op.finish.high) != op.finish.high:
            raise InputError(f'layer "{op.name}" is floored and then capped at {op.finish.high}. Use float32.')
        sources, shape = [tensors[name] for name in op.inputs], tensors[op.output].shape
        source = max(sources, key=lambda tensor: tensor.scale)
        if op.output == graph.output:
            target = Tensor(shape, DType.INT32, 1.0 if op.finish.floor else _coarsest_step(op, source))
        elif isinstance(op, ir.Softmax):
            target = Tensor(shape, DType.UINT8, 1 / 255)
        elif isinstance(op, Pool) and not op.average and not op.finish.floor:
            target = replace(source, shape=shape, dtype=DType.UINT8)
        else:
            target = _spanning(tensors[op.output], ranges[op.output], whole=op.finish.floor)
        tensors[op.output] = target
        if isinstance(op, Weighted):
            ops.append(_quantise_weighted(op, source, target, means[op.inputs[0]]))
        elif isinstance(op, ir.Merge):
            ops.append(_quantise_merge(op, sources, target))
        elif isinstance(op, ir.Curve | ir.Softmax):
            ops.append(_with_table(op, source, target))
        else:
            ops.append(_quantise_pool(op, source, target))
    return replace(graph, tensors=tensors, ops=tuple(ops))


def _observe(graph: Graph, inputs: Array) -> tuple[dict[str, tuple[float, float]], dict[str, Array]]:
    """Each tensor's least and greatest value, widened to take in zero, and the mean of each of its elements."""
    means = {name: np.zeros(tensor.size) for name, tensor in graph.tensors.items()}
    ranges = dict.fromkeys(graph.tensors, (0.0, 0.0))
    widest = max(op.window.positions * max(op.window.taps * op.window.channels, op.channels) for op in graph.ops)
    step = max(_VALUES_AT_ONCE // widest, 1)
    for start in range(0, len(inputs), step):
        with np.errstate(over="ignore", invalid="ignore"):
            traced = trace(graph, inputs[start : start + step])
        for name, values in traced.items():
            if not np.isfinite(values).all():
                raise InputError("the model overflows float32 on the calibration data. Give typical inputs.")
            ranges[name] = min(ranges[name][0], float(values.min())), max(ranges[name][1], float(values.max()))
            means[name] += values.sum(axis=0, dtype=float) / len(inputs)
    return ranges, means


def _spanning(tensor: Tensor, bounds: tuple[float, float], whole: bool) -> Tensor:
    low, high = bounds
    if whole and high - low <= 255:  # Whole numbers stay exact, and the spare values are headroom.
        return Tensor(tensor.shape, DType.UINT8, 1.0, round(-low + (255 - high + low) // 2) if low else 0)
    scale = (high - low) / 255 or 1.0
    return Tensor(tensor.shape, DType.UINT8, scale, round(-low / scale))


def _coarsest_step(op: Op, source: Tensor) -> float:
    if isinstance(op, ir.Softmax):
        return 1 / _FINE_STEPS
    if isinstance(op, ir.Curve):
        return float(np.abs(_curve_values(op, source)).max()) / _FINE_STEPS or 1.0
    if isinstance(op, Weighted):
        return (
            max(source.scale * float(np.abs(op.weights).max()) / 127, float(np.abs(op.bias).max()) / _BIAS_LIMIT) or 1.0
        )
    return source.scale / POOL_UNIT


def _quantise_weighted(op: Weighted, source: Tensor, target: Tensor, mean_input: Array) -> Op:
    # In steps of the output, for a step of the input.
    weights = op.weights.astype(float) * source.scale / target.scale
    bias = op.bias.astype(float) / target.scale + _offset(op, target)
    finest = np.maximum(np.abs(weights).max(axis=0) / 127, (np.abs(bias) + 1) / _BIAS_LIMIT)
    bound = 255 * np.abs(np.rint(weights / finest)).sum(axis=0) + np.abs(bias) / finest + 128 * len(weights)
    # The step is rounded up to a ratio that the rescale holds exactly, with a multiplier that cannot overflow.
    finish = _rescale(op, target, finest, np.clip(INT32_MAX // bound, 1, 255))
    step = finish.multiplier / 2.0**finish.shift
    whole = np.rint(weights / step)
    # Inputs that are mostly of one sign turn the weights' rounding into an offset, which the bias takes back.
    means = windows(op.window, mean_input / source.scale, 0).mean(axis=0)
    means = means.repeat(op.copies, axis=1) if isinstance(op, ir.Depthwise) else means.reshape(-1, 1)
    bias = np.rint(bias / step + (means * (weights / step - whole)).sum(axis=0)) - source.zero_point * whole.sum(axis=0)
    return replace(op, weights=whole.astype(np.int8), bias=bias.astype(np.int64), finish=finish)


def _quantise_pool(op: Op, source: Tensor, target: Tensor) -> Op:
    step = np.array([source.scale / POOL_UNIT / target.scale])
    bias = np.rint(_offset(op, target) / step)
    finish = _rescale(op, target, step, np.maximum(INT32_MAX // (255 * POOL_UNIT + np.abs(bias)), 1))
    return replace(op, bias=bias.astype(np.int64) - source.zero_point * POOL_UNIT, finish=finish)


def _quantise_merge(op: ir.Merge, sources: list[Tensor], target: Tensor) -> Op:
    """The weights bring every input to the output's scale, with as many fractional bits as 32 leave room for."""
    ratios = op.weights.astype(float) * [source.scale for source in sources] / target.scale
    offset = _offset(op, target)
    shift = int(np.clip(np.log2(INT32_MAX / 2 / (512 * np.abs(ratios).sum() + abs(offset))), 0, 30))
    weights = np.rint(ratios * 2**shift).astype(np.int64)
    zeros = (weights * [source.zero_point for source in sources]).reshape(-1, len(op.bias)).sum(axis=0)
    finish = _rescale(op, target, np.full(len(op.bias), 2.0**-shift), np.ones(1))
    return replace(op, weights=weights, bias=round(offset * 2**shift) - zeros, finish=finish)


def _curve_values(op: ir.Curve, source: Tensor) -> Array:
    top = 1 if source.dtype is DType.BIT else 255
    return evaluate(op.function, (np.arange(256).clip(0, top) - source.zero_point) * source.scale)


def _with_table(op: ir.Curve | ir.Softmax, source: Tensor, target: Tensor) -> Op:
    finish = _rescale(op, target, np.ones(1), np.ones(1))
    if isinstance(op, ir.Softmax):
        table = np.exp(-np.arange(256) * source.scale) * _FINE_STEPS
        finish = replace(finish, low=0, high=round(1 / target.scale))
    else:
        table = (_curve_values(op, source) / target.scale + target.zero_point).clip(finish.low, finish.high)
    return replace(op, bias=np.zeros(1, np.int64), finish=finish, table=np.rint(table).astype(np.int32))


def _offset(op: Op, target: Tensor) -> float:
    """Adds the zero point, and turns the shift's rounding down into rounding to nearest unless the layer floors."""
    assert isinstance(op.finish, Activation)
    return target.zero_point + 0.5 - (0.5 / target.scale if op.finish.floor else 0)


def _rescale(op: Op, target: Tensor, ratio: Array, largest_multiplier: Array) -> Rescale:
    """The closest to `ratio` from above."""
    shift = np.floor(np.log2(largest_multiplier / ratio)).clip(0, 31).astype(np.int64)
    multiplier = np.ceil(ratio * 2.0**shift).clip(1, INT32_MAX + 1).astype(np.int64)
    limits = (-INT32_MAX, INT32_MAX) if target.dtype is DType.INT32 else (0, 255)
    low, high = (np.rint(np.array([op.finish.low, op.finish.high]) / target.scale) + target.zero_point).clip(*limits)
    return Rescale(multiplier, shift, int(low), int(high))
