"""Keras 3's forms of the TensorFlow operations that Keras 2 wrapped as layers, as it did for `x / 255`."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .importing import import_keras

KINDS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")

# TensorFlow's names for a function, and for the node that it puts in a graph, in lower case.
_SYNONYMS = {
    "addv2": "add", "biasadd": "add", "bias_add": "add", "sub": "subtract", "mul": "multiply", "realdiv": "divide",
    "truediv": "divide", "neg": "negative", "swish": "silu", "expanddims": "expand_dims", "reduce_mean": "mean",
    "reduce_max": "max", "reduce_sum": "sum", "stop_gradient": "identity", "stopgradient": "identity",
    "leakyrelu": "leaky_relu", "logsoftmax": "log_softmax",
}  # fmt: skip


def operation_name(config: dict[str, Any]) -> str:
    return str(config["node_def"]["op"] if "node_def" in config else config["function"])


def find_operation(config: dict[str, Any]) -> Callable[..., Any] | None:
    name = operation_name(config).rpartition(".")[2].lower()
    return _operations().get(_SYNONYMS.get(name, name))


def call_operation(config: dict[str, Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    if "node_def" in config:  # Until TensorFlow 2.4, a graph node was saved with its constant inputs apart.
        args = import_keras().tree.flatten(args)
        for position, constant in sorted((int(key), value) for key, value in config.get("constants", {}).items()):
            args.insert(position, constant)
        attributes = config["node_def"].get("attr", {}).items()
        kwargs = {key: next(iter(value.values())) for key, value in attributes if key[0].islower()}
        kwargs = {key.replace("keep_dims", "keepdims"): value for key, value in kwargs.items()}
    kwargs = {key: value for key, value in kwargs.items() if key != "name" and value is not None}
    if kwargs.get("data_format") in ("NHWC", "TkhXQw=="):  # The default, plain or in base 64.
        del kwargs["data_format"]
    operation = find_operation(config)
    assert operation is not None
    return operation(*args, **kwargs)


@functools.cache
def _operations() -> dict[str, Callable[..., Any]]:
    ops, layers = import_keras().ops, import_keras().layers

    def arithmetic(apply: Callable[[Any, Any], Any]) -> Callable[..., Any]:
        return lambda x, y=None, bias=None: apply(_operand(x), _operand(bias if y is None else y))

    def reduction(apply: Callable[..., Any]) -> Callable[..., Any]:
        return lambda x, axis=None, keepdims=False: apply(x, axis=axis, keepdims=keepdims)

    def activation(name: str) -> Callable[..., Any]:
        return lambda x: layers.Activation(name)(x)

    same = ("relu", "relu6", "sigmoid", "tanh", "silu", "softmax", "log_softmax", "floor", "abs", "square", "sqrt")
    return {
        **{name: getattr(ops, name) for name in (*same, "exp", "log", "negative", "expand_dims")},
        **{name: activation(name) for name in ("elu", "selu", "softplus", "softsign")},
        **{name: reduction(getattr(ops, name)) for name in ("mean", "max", "sum")},
        **{name: arithmetic(getattr(ops, name)) for name in ("add", "subtract", "multiply", "maximum", "minimum")},
        "divide": arithmetic(operator.truediv),
        "identity": lambda x: x,
        "gelu": lambda x, approximate=False: ops.gelu(x, True) if approximate else layers.Activation("gelu")(x),
        "leaky_relu": lambda x, alpha=0.2: layers.LeakyReLU(alpha)(x),
        "clip_by_value": lambda x, clip_value_min, clip_value_max: ops.clip(x, clip_value_min, clip_value_max),
        "cast": lambda x, dtype: x if x.dtype == dtype else ops.cast(x, dtype),
        "concat": lambda values, axis: ops.concatenate(values, axis),
        "concatv2": lambda *values: ops.concatenate(list(values[:-1]), values[-1]),
        "reshape": lambda x, shape: ops.reshape(x, tuple(shape)),
        "squeeze": lambda x, axis: ops.squeeze(x, axis),
        "transpose": lambda x, perm, conjugate=False: ops.transpose(x, list(perm)),
        "getitem": _getitem,
        "stridedslice": _strided_slice,
    }


def _operand(value: Any) -> Any:
    return np.asarray(value, np.float32) if isinstance(value, list | tuple) else value


def _getitem(x: Any, slice_spec: Any) -> Any:
    keys = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
    return x[tuple(slice(key["start"], key["stop"], key["step"]) if isinstance(key, dict) else key for key in keys)]


def _strided_slice(x: Any, begin: list[int], end: list[int], strides: list[int], **masks: str) -> Any:
    """A graph's form of `x[...]`, in which each mask has a bit for each key."""

    def key(n: int) -> Any:
        flags = {name.removesuffix("_mask") for name, bits in masks.items() if int(bits) >> n & 1}
        for flag, meaning in (("ellipsis", ...), ("new_axis", None), ("shrink_axis", begin[n])):
            if flag in flags:
                return meaning
        return slice(None if "begin" in flags else begin[n], None if "end" in flags else end[n], strides[n])

    return x[tuple(map(key, range(len(begin))))]
