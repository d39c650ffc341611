"""A board's model as a function of NumPy arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from edgealign.errors import InputError
from edgealign.link.call import Stop
from edgealign_codegen.ir import Array, DType, Graph, Tensor
from edgealign_codegen.runtime import encode_for_c

_Calls = Callable[[Sequence[bytes], Sequence[int], int], Iterable[list[Stop]]]
_STORED = {DType.UINT8: "u1", DType.INT32: "<i4", DType.FLOAT32: "<f4"}


def stored(tensor: Tensor, content: bytes) -> Array:
    """The values in a board's bytes."""
    return np.frombuffer(content, _STORED[tensor.dtype])


def predict(calls: _Calls, graph: Graph, batch: object) -> Any:
    output = graph.tensors[graph.output]
    values = stored(output, _answers(calls, graph, batch, output.bytes))
    return output.arranged(output.real(values).reshape(-1, output.size))


def predict_best(calls: _Calls, graph: Graph, batch: object) -> tuple[Array, Array]:
    output = graph.tensors[graph.output]
    if len(output.parts) > 1:
        raise InputError("a model with several outputs has no one largest. Use predict.")
    *rows, length = output.shape
    pair = np.dtype([("index", "<u4"), ("value", _STORED[output.dtype])])
    answers = _answers(calls, graph, batch, output.size // length * pair.itemsize, length)
    best = np.frombuffer(answers, pair).reshape(-1, *rows)
    return best["index"].astype(np.intp), output.real(best["value"])


def _answers(calls: _Calls, graph: Graph, batch: object, size: int, row: int = 0) -> bytes:
    inputs = [each.tobytes() for each in encode_for_c(graph, batch)]
    return b"".join(stops[-1].tensor for stops in calls(inputs, [size], row))
