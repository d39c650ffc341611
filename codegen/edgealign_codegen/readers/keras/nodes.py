"""Reads the graph that Keras keeps of a Functional model's calls."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from .loading import import_keras


class Comparison(NamedTuple):
    """A mask written as `not_equal(tensor, padding)`, or as `any` of that over the last axis."""

    tensor: Any
    padding: float
    over_channels: bool


def maker(tensor: Any) -> Any:
    layer, call, _ = tensor._keras_history
    return layer._inbound_nodes[call]


def in_running_order(model: Any) -> list[Any]:
    """A Functional model's tensors, but for masks, in the order in which Keras computes them."""
    depths = sorted(getattr(model, "_nodes_by_depth", {}).items(), key=lambda item: -item[0])
    return [tensor for _, calls in depths for node in calls for tensor in node.outputs[:1] if tensor.dtype != "bool"]


def has_attention(model: Any) -> bool:
    return any(type(layer).__name__ == "MultiHeadAttention" for layer in model._flatten_layers())


def given_masks(node: Any) -> list[Any]:
    """The masks among a call's keyword arguments."""
    masks = [value for key, value in node.arguments.kwargs.items() if key.endswith("mask")]
    return list(filter(import_keras().backend.is_keras_tensor, import_keras().tree.flatten(masks)))


def operands(node: Any) -> list[Any]:
    """The tensors of a call, but for its masks."""
    masks = set(map(id, given_masks(node)))
    return [tensor for tensor in node.input_tensors if id(tensor) not in masks]


def arguments(node: Any, stand_ins: Mapping[int, object]) -> dict[str, Any]:
    """A call's arguments by name, with tuples as lists, and with the stand-in for each tensor whose id has one."""

    def replaced(given: Any) -> Any:
        return list(map(replaced, given)) if isinstance(given, list | tuple) else stand_ins.get(id(given), given)

    return {name: replaced(given) for name, given in _bound(node).items()}


def trains(node: Any) -> bool:
    """Whether a call asks for training. Keras also records an augmentation's default, which `predict` overrides."""
    parameter = inspect.signature(node.operation.call).parameters.get("training")
    return bool(node.arguments.kwargs.get("training")) and not (parameter and parameter.default is True)


def named_own_masks(node: Any) -> list[str]:
    """The arguments, such as `value_mask`, that are not the mask which the argument so named carries."""
    given = _bound(node)
    masks = {f"{name}_mask": getattr(tensor, "_keras_mask", None) for name, tensor in given.items()}
    return [name for name, mask in masks.items() if given.get(name) is not None and not _same(given[name], mask)]


def own_masks(node: Any) -> list[Any]:
    """The masks that a call is given in place of those that its inputs carry."""
    pairs = zip(_masks(node), operands(node), strict=False)
    return [mask for mask, x in pairs if mask is not None and not _same(mask, getattr(x, "_keras_mask", None))]


def comparison(mask: Any) -> Comparison | None:
    if not import_keras().backend.is_keras_tensor(mask):
        return None
    node = maker(mask)
    if over_channels := _is(node, "Any") and node.operation.axis in (-1, [-1], (-1,)) and not node.operation.keepdims:
        node = maker(node.input_tensors[0])
    if not _is(node, "NotEqual") or not isinstance(node.arguments.args[-1], int | float):
        return None
    return Comparison(node.input_tensors[0], float(node.arguments.args[-1]), over_channels)


def _is(node: Any, operation: str) -> bool:
    return type(node.operation).__name__ == operation and type(node.operation).__module__.startswith("keras.src.ops")


def _bound(node: Any) -> dict[str, Any]:
    return inspect.signature(node.operation.call).bind(*node.arguments.args, **node.arguments.kwargs).arguments


def _masks(node: Any) -> list[Any]:
    return list(import_keras().tree.flatten(node.arguments.kwargs.get("mask")))


def _same(first: Any, second: Any) -> bool:
    """Whether two masks are worked out alike. A loaded model has two copies: the saved one, and the one it infers."""
    keras = import_keras()
    if first is second:
        return True
    if not (keras.backend.is_keras_tensor(first) and keras.backend.is_keras_tensor(second)):
        return isinstance(first, int | float) and isinstance(second, int | float) and first == second
    ours, theirs = maker(first), maker(second)
    if type(ours.operation) is not type(theirs.operation) or isinstance(ours.operation, keras.Layer):
        return False
    left, right = (keras.tree.flatten([n.arguments.args, getattr(n.operation, "axis", None)]) for n in (ours, theirs))
    return len(left) == len(right) and all(map(_same, left, right))
