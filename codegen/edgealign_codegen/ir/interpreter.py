"""Runs a graph in NumPy: the reference for every back end."""

from collections.abc import Mapping

import numpy as np

from ..errors import InputError
from . import Array, DType, Graph, Tensor
from .joined import JoinedTensor, join


def as_float32(tensor: Tensor, batch: object, role: str = "the batch") -> Array:
    """Inputs for `tensor` as Keras would take them, one row for each."""
    if isinstance(tensor, JoinedTensor) and not isinstance(batch, np.ndarray):
        return _joined(tensor, batch, role)
    if isinstance(batch, Mapping):
        if len(batch) != 1 and "x" not in batch:
            raise InputError(f'{role} has the arrays {list(batch)}. Give one alone, or name the inputs "x".')
        batch = batch.get("x", next(iter(batch.values())))
    values = np.asarray(batch)
    if isinstance(tensor, JoinedTensor) and values.shape[1:] != tensor.shape:
        return _joined(tensor, None, role)
    if values.dtype.kind not in "buif":
        raise InputError(f"{role} holds {values.dtype}, not real numbers.")
    if values.shape[1:] != tensor.shape:
        wanted = ", ".join(map(str, tensor.shape))
        raise InputError(f"{role} has shape {values.shape}, but the model takes (N, {wanted}).")
    with np.errstate(over="ignore"):
        return values.reshape(len(values), tensor.size).astype(np.float32, copy=False)


def _joined(tensor: JoinedTensor, batch: object, role: str) -> Array:
    if isinstance(batch, Mapping):
        # numpy.savez numbers the arrays that it is given without names.
        numbered = [f"arr_{number}" for number in range(len(tensor.names))]
        batch = next(
            ([batch[name] for name in names] for names in (tensor.names, numbered) if batch.keys() >= set(names)), None
        )
    if not isinstance(batch, list | tuple) or len(batch) != len(tensor.names):
        raise InputError(
            f"{role} needs an array for each of the inputs {list(tensor.names)}: a list, a dict or a .npz file."
        )
    parts = [
        as_float32(part, each, f'{role} for "{name}"')
        for part, each, name in zip(tensor.parts, batch, tensor.names, strict=True)
    ]
    if len(set(map(len, parts))) > 1:
        raise InputError(f"{role} has arrays of different lengths: {list(map(len, parts))}.")
    return join(parts)


def encode(tensor: Tensor, batch: object, role: str = "the batch") -> Array:
    """Real inputs as the values that `tensor` holds, one row for each."""
    values = as_float32(tensor, batch, role)
    values = np.trunc(values) if tensor.truncates else values
    if tensor.dtype is DType.FLOAT32:
        return values
    if tensor.dtype is DType.BIT:
        ones: Array = values == 1
        if np.count_nonzero(ones) != np.count_nonzero(values):
            raise InputError(f"{role} holds values other than 0 and 1, but the model's input is binary.")
        return ones.view(np.uint8)
    if np.isnan(values).any():
        raise InputError(f"{role} holds NaN, which int8 cannot represent.")
    return tensor.rounded(values)


def pack(bits: Array) -> Array:
    return np.packbits(bits, axis=1, bitorder="little")


def trace(graph: Graph, encoded: Array) -> dict[str, Array]:
    """Every tensor's values, one row for each row of `encoded`."""
    values = {graph.input: encoded}
    for op in graph.ops:
        inputs = (values[name] for name in op.inputs)
        values[op.output] = op.run(*inputs, zero_point=graph.tensors[op.inputs[0]].zero_point)
    return values
