"""Reads a SavedModel folder that Keras 2 wrote. Its TensorFlow graph is never loaded."""

import functools
import json
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from google.protobuf import empty_pb2, unknown_fields  # type: ignore[import-untyped]

from edgealign_codegen.errors import InputError

from .importing import import_keras, silenced_stderr
from .saved import MOST_BYTES, Array, Matches, Part, Saved, damaged, holders, reading


class _Object(NamedTuple):
    """A node of a checkpoint's graph: its attributes, as the numbers of other nodes, and a variable's value."""

    children: dict[str, int]
    value: Array | None


def read_saved_model(folder: Path) -> Saved:
    metadata = _metadata(folder)
    if not (folder / "variables" / "variables.index").is_file():
        raise InputError("it has no variables/variables.index, so no weights. Copy the whole folder.")
    with reading("its variables folder"):
        objects = _checkpoint(folder / "variables")
    numbers = sum(each.value.size for each in objects if each.value is not None)
    config = {key: metadata.get(key) for key in ("class_name", "config")}
    return Saved(str(metadata.get("keras_version", "2.2")), config, numbers, functools.partial(_match, objects, 0))


def _metadata(folder: Path) -> dict[str, Any]:
    if (file := folder / "keras_metadata.pb").is_file():
        route = [1, 5]  # nodes, metadata
    elif (file := folder / "saved_model.pb").is_file():
        route = [2, 7, 1, 4, 3]  # meta_graphs, object_graph_def, nodes, user_object, metadata
    else:
        raise InputError("it is a folder with no saved_model.pb, so not a SavedModel.")
    with reading(f"its {file.name}"):
        data = file.read_bytes()
        for number in route:  # The model is the first node.
            data = _field(data, number, b"")
        if data:
            return dict(json.loads(data))
    raise InputError(
        "it holds a TensorFlow graph but no Keras layers, as from model.export or tf.saved_model.save. "
        'Use model.save("NAME.keras"), or convert it to .tflite.'
    )


def _fields(message: bytes, number: int) -> list[Any]:
    """A protobuf field's values. They are read by number, since TensorFlow's schemas are private."""
    fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in fields if field.field_number == number]


def _field(message: bytes, number: int, default: Any) -> Any:
    return next(iter(_fields(message, number)), default)


def _checkpoint(variables: Path) -> list[_Object]:
    import_keras()  # It quietens TensorFlow.
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as scratch, silenced_stderr():
        # TensorFlow takes a path as a pattern, so it would miss a folder called "run[1]".
        for file in filter(Path.is_file, variables.glob("variables.*")):
            shutil.copyfile(file, Path(scratch, file.name))
        reader = tf.train.load_checkpoint(str(Path(scratch, "variables")))
        if 4 * sum(map(math.prod, reader.get_variable_to_shape_map().values())) > MOST_BYTES:
            raise InputError(f"its weights would take over {MOST_BYTES:,} bytes, which is the limit.")
        objects = []
        for node in _fields(reader.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"), 1):
            children = {_field(child, 2, b"").decode(): _field(child, 1, 0) for child in _fields(node, 1)}
            keys = [_field(each, 3, b"") for each in _fields(node, 2) if _field(each, 1, b"") == b"VARIABLE_VALUE"]
            objects.append(_Object(children, np.asarray(reader.get_tensor(keys[0].decode())) if keys else None))
        return objects


def _match(objects: list[_Object], node: int, model: Part) -> Matches:
    for n, part in enumerate(filter(Part.has_weights, model.parts)):
        start = _follow(objects, node, [f"layer_with_weights-{n}"], part)
        if part.layer is None:
            yield from _match(objects, start, part)
            continue
        for path, holder in holders(part.layer):
            for variable in holder.weights:
                depthwise = type(holder).__name__.startswith("Depthwise") and variable.name == "kernel"
                name = "depthwise_kernel" if depthwise else variable.name
                if (value := objects[_follow(objects, start, [*path, name], part)].value) is None:
                    raise damaged(f'it has no {name} for layer "{part.name}"')
                yield variable, value


def _follow(objects: list[_Object], node: int, path: list[str], part: Part) -> int:
    for name in path:
        if name not in objects[node].children:
            raise damaged(f'it has no weights for layer "{part.name}"')
        node = objects[node].children[name]
    return node
