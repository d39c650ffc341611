"""Reads HDF5: a whole model in a .h5 file, or the weights within a .keras file."""

import faulthandler
import functools
import io
import itertools
import json
import os
import pickle
import subprocess
import sys
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np

from edgealign_codegen.errors import InputError

from .saved import MOST_BYTES, Array, Matches, Part, Saved, damaged, paired, reading

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SECONDS = 5.0
_BYTES_A_SECOND = 20_000_000


def read_h5(data: bytes) -> Saved:
    """Parses a .h5 file in a child process, since it has no checksums and a wrong byte can hang the HDF5 library."""
    code = f"import {__name__} as reader; reader.serve({_SECONDS + len(data) / _BYTES_A_SECOND})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    child = subprocess.run([sys.executable, "-P", "-c", code], input=data, capture_output=True, env=environment)
    if child.returncode:
        raise damaged("the HDF5 library hangs or crashes on it")
    result: Saved | InputError = pickle.loads(child.stdout)
    if isinstance(result, InputError):
        raise result
    return result


def serve(seconds: float) -> None:
    """The child's side of read_h5, which gives up after `seconds`."""
    data = sys.stdin.buffer.read()
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        pickle.dump(_parse(data), sys.stdout.buffer)
    except InputError as error:
        pickle.dump(error, sys.stdout.buffer)


def _parse(data: bytes) -> Saved:
    with reading("its HDF5"), h5py.File(io.BytesIO(data)) as file:
        arrays = _arrays(file)
        if "model_config" not in file.attrs:
            if "model_weights" in file:
                raise damaged("it has lost the description of its layers")
            if not {"layer_names", "layers", "vars"} & {*file.attrs, *file}:
                raise InputError("it is an HDF5 file, but holds no Keras model.")
            raise InputError(
                "it holds only weights, and not the layers. Build the model, call load_weights, and then "
                'model.save("NAME.keras").'
            )
        group, weights = file["model_weights"], {}
        for layer in _names(group, "layer_names"):
            weights[layer] = [arrays[f"model_weights/{layer}/{name}"] for name in _names(group[layer], "weight_names")]
        config, release, backend = (
            _text(file.attrs.get(key, "")) for key in ("model_config", "keras_version", "backend")
        )
    with reading("the description of its layers"):
        numbers = sum(array.size for array in arrays.values())
        return Saved(release, json.loads(config), numbers, functools.partial(_match, weights), backend)


def read_arrays(data: bytes) -> dict[str, Array]:
    """Every array of an HDF5 file, by its path."""
    with h5py.File(io.BytesIO(data)) as file:
        return _arrays(file)


def _arrays(file: Any) -> dict[str, Array]:
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    if others := [path for path, link in links.items() if not isinstance(link, h5py.HardLink)]:
        raise InputError(f'"{others[0]}" is an HDF5 link, which could read other files. Save the model again.')
    datasets = {path: item for path in links if isinstance(item := file[path], h5py.Dataset)}
    for path, dataset in datasets.items():
        if dataset.external or dataset.is_virtual:
            raise InputError(f'"{path}" is stored in other files, which are never read. Save the model again.')
    if (size := sum(dataset.nbytes for dataset in datasets.values())) > MOST_BYTES:
        raise InputError(f"its weights would take {size:,} bytes, and the limit is {MOST_BYTES:,}.")
    return {path: np.asarray(dataset) for path, dataset in datasets.items() if dataset.dtype.kind in "biufV"}


def _names(group: Any, key: str) -> list[str]:
    """A list of names, which Keras cuts into numbered attributes when it is long."""
    numbered = itertools.takewhile(group.attrs.__contains__, (f"{key}{n}" for n in itertools.count()))
    return [_text(name) for each in list(numbered) or [key] for name in group.attrs[each]]


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _match(weights: dict[str, list[Array]], model: Part) -> Matches:
    for part in model.parts:
        # A nested model is stored as one layer, with all that is trainable first.
        layers = [leaf.layer for leaf in part.leaves()]
        variables = [variable for layer in layers for variable in layer.trainable_weights]
        variables += [variable for layer in layers for variable in layer.non_trainable_weights]
        yield from paired(part.name, variables, weights.get(part.name, []))
