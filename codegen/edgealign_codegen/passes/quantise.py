"""Quantises a trained model to int8, with each tensor's range taken from calibration inputs."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..ir import Array, DType, Graph, Tensor
from ..ir.interpreter import encode, trace

_VALUES_AT_ONCE = 1 << 22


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
        tensors[graph.input] = tensors[graph.input].spanning(ranges[graph.input], whole=not (inputs % 1).any())

    ops = []
    for op in graph.ops:
        if op.clamp.floor and np.floor(op.clamp.high) != op.clamp.high:
            raise InputError(f'layer "{op.name}" is floored and then capped at {op.clamp.high}. Use float32.')
        sources, output = [tensors[name] for name in op.inputs], tensors[op.output]
        coarsest = max(sources, key=lambda tensor: tensor.scale)
        if op.output == graph.output:
            tensors[op.output] = Tensor(output.shape, DType.INT32, 1.0 if op.clamp.floor else op.final_scale(coarsest))
        else:
            tensors[op.output] = op.hidden_tensor(coarsest, output.spanning(ranges[op.output], op.clamp.floor))
        ops.append(op.quantised(sources, tensors[op.output], means[op.inputs[0]]))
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
