"""Reads the calls that a saved Functional model lists, in the spellings of Keras 2 and of Keras 3."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Output:
    """Stands for a tensor: output `index` of call number `call` of the layer of that name."""

    layer: str
    call: int
    index: int


def decoded(value: Any) -> Any:
    """A config with Python's values in place of those that JSON had to spell out."""
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: decoded(item) for key, item in value.items()}
    match value:
        case {"class_name": "__tuple__" | "TensorShape", "items": items} | {
            "class_name": "__tuple__",
            "config": {"value": items},
        }:
            return items and tuple(items)
        case {"class_name": "__numpy__" | "__tensor__", "config": {"value": numbers, "dtype": dtype}}:
            return np.asarray(numbers, dtype)
        case {"type": "ndarray", "value": numbers}:
            return numbers
        case {"class_name": "__ellipsis__"}:
            return ...
        case {"class_name": "__slice__", "config": {"start": start, "stop": stop, "step": step}}:
            return slice(start, stop, step)
        case {"class_name": "__keras_tensor__", "config": {"keras_history": history}}:
            return Output(*history)
    return value


def arguments(node: Any) -> tuple[list[Any], dict[str, Any]]:
    """A call's positional and keyword arguments, with an Output for each tensor."""
    if isinstance(node, dict) and "args" in node:
        return list(node["args"]), node["kwargs"]
    first = node  # Keras 2 lists the first argument's tensors, and repeats the other arguments after each.
    while not _is_tensor(first):
        first = next(iter(first.values())) if isinstance(first, dict) else first[0]
    kwargs = first[3] if len(first) > 3 else {}
    return [tensors(node)], {key: _marked(value) for key, value in kwargs.items()}


def tensors(listed: Any) -> Any:
    """A model's or a call's tensors as Outputs: one alone, or a list or a dict of several."""
    marked = _marked(listed)
    return marked[0] if isinstance(marked, list) and len(marked) == 1 else marked


def replaced(value: Any, replace: Callable[[Output], Any]) -> Any:
    if isinstance(value, dict):
        return {key: replaced(item, replace) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replaced(item, replace) for item in value)
    return replace(value) if isinstance(value, Output) else value


def outputs_in(value: Any) -> list[Output]:
    found: list[Output] = []
    replaced(value, found.append)
    return found


def _is_tensor(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) in (3, 4) and list(map(type, value[:2])) == [str, int]


def _marked(value: Any) -> Any:
    if _is_tensor(value):
        return value[2] if value[0] == "_CONSTANT_VALUE" else Output(*value[:3])
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    return type(value)(map(_marked, value)) if isinstance(value, list | tuple) else value
