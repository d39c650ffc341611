"""A model in any format that has a reader: a Keras model, or a .tflite file's."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..ir import Array, Graph
from ..ir.joined import JoinedTensor, join
from .keras.loading import import_keras, load_keras
from .tflite import is_tflite, load_tflite
from .tflite.model import LiteModel


def load_model(path: str | os.PathLike[str]) -> Any:
    """The model in a file or a folder of any known format, loaded without running any code from it."""
    return load_tflite(path) if is_tflite(path) else load_keras(Path(path))


def rounds_coarsely(model: Any) -> bool:
    """Whether the model's own runtime computes in less than float32, so that no build can equal it."""
    if isinstance(model, LiteModel):
        return model.quantised or model.dynamic_range
    return any(layer.compute_dtype in ("float16", "bfloat16") for layer in model._flatten_layers())


def own_outputs(model: Any, graph: Graph, inputs: Array) -> Array:
    """What the model's own runtime gives for inputs that are shaped as its graph's are.

    For a stateful model the inputs are one call after another, from a reset.
    """
    if isinstance(model, LiteModel):
        return model.predict(inputs)
    with warnings.catch_warnings(action="ignore"):
        if not graph.stateful:
            return _from_keras(model, graph, inputs)
        for layer in model._flatten_layers():
            if getattr(layer, "stateful", False):
                layer.reset_state()
        streams = model.inputs[0].shape[0] or 1
        return np.stack([_from_keras(model, graph, one[None].repeat(streams, axis=0))[0] for one in inputs])


def _from_keras(model: Any, graph: Graph, inputs: Array) -> Array:
    tree, source = import_keras().tree, graph.tensors[graph.input]
    given = tree.pack_sequence_as(model.input, source.split(inputs)) if isinstance(source, JoinedTensor) else inputs
    outputs = [np.asarray(each, np.float32) for each in tree.flatten(model(given, training=False))]
    return join(outputs).reshape(-1, *graph.output_shape)
