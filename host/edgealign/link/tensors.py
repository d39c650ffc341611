"""A board's model as a function of NumPy arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from edgealign.link.call import Stop
from edgealign_codegen.ir import Array, DType, Graph, Tensor
from edgealign_codegen.runtime import encode_for_c

_Call = Callable[[bytes, Sequence[int], int], list[Stop]]
_STORED = {DType.UINT8: "u1", DType.INT32: "<i4", DType.FLOAT32: "<f4"}


def stored(tensor: Tensor, content: bytes) -> Array:
    """The values in a board's bytes."""
    return np.frombuffer(content, _STORED[tensor.dtype])


def predict(call: _Call, graph: Graph, batch: object) -> Array:
    output = graph.tensors[graph.output]
    values = stored(output, _answers(call, graph, batch, output.bytes))
    return output.real(values).reshape(-1, *output.shape)


def predict_best(call: _Call, graph: Graph, batch: object) -> tuple[Array, Array]:
    output = graph.tensors[graph.output]
    *rows, length = output.shape
    pair = np.dtype([("index", "<u4"), ("value", _STORED[output.dtype])])
    answers = _answers(call, graph, batch, output.size // length * pair.itemsize, length)
    best = np.frombuffer(answers, pair).reshape(-1, *rows)
    return best["index"].astype(np.intp), output.real(best["value"])


def _answers(call: _Call, graph: Graph, batch: object, size: int, row: int = 0) -> bytes:
    return b"".join(call(each.tobytes(), [size], row)[-1].tensor for each in encode_for_c(graph, batch))
