"""Turns a float graph into an int8 one, in which each tensor spans a given range."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..ir import DType, Graph, Tensor
from .calibration import Seen


def quantise(graph: Graph, seen: Mapping[str, Seen], whole_input: bool) -> Graph:
    """`whole_input` says that the inputs are whole numbers, which then stay exact if eight bits can hold them."""
    tensors = dict(graph.tensors)
    if not graph.binary_input:
        tensors[graph.input] = tensors[graph.input].spanning(seen[graph.input].bounds, whole_input)

    ops = []
    for op in graph.ops:
        if op.clamp.floor and np.floor(op.clamp.high) != op.clamp.high:
            raise InputError(f'layer "{op.name}" is floored and then capped at {op.clamp.high}. Use float32.')
        sources, output = [tensors[name] for name in op.inputs], tensors[op.output]
        coarsest = max(sources, key=lambda tensor: tensor.scale)
        if op.output == graph.output:
            tensors[op.output] = Tensor(output.shape, DType.INT32, 1.0 if op.clamp.floor else op.final_scale(coarsest))
        else:
            tensors[op.output] = op.hidden_tensor(coarsest, output.spanning(seen[op.output].bounds, op.clamp.floor))
        ops.append(op.quantised(sources, tensors[op.output], seen[op.inputs[0]].mean[None]))
    return replace(graph, tensors=tensors, ops=tuple(ops))
