"""Loads a model's file as a stock Keras 3 model that means what the file meant when it was saved."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

from edgealign_codegen.errors import InputError, naming

from . import archive, hdf5, masks, rebuilding, saved_model
from .importing import import_keras, silenced_stderr
from .saved import Saved, damaged, entries, reading, reason
from .screening import screen

__all__ = ["import_keras", "load_keras", "silenced_stderr"]

_SIZES = {"units", "filters", "input_dim", "output_dim", "depth_multiplier", "num_heads", "key_dim", "value_dim"}
_HARMLESS_SIZE = 4096  # A model that was never built has sizes, but no weights.


def load_keras(path: str | Path) -> Any:
    """The model in a .keras file, a .h5 file or a SavedModel folder, loaded without running any code from it."""
    path = Path(path).absolute()
    with naming(path):
        start = b"" if path.is_dir() else _start(path)
        if path.is_dir() or path.name in ("saved_model.pb", "keras_metadata.pb"):
            saved = saved_model.read_saved_model(path if path.is_dir() else path.parent)
        elif start.startswith(archive.SIGNATURE):
            saved = archive.read_archive(path)
        elif start.startswith(hdf5.SIGNATURE):
            saved = hdf5.read_h5(path.read_bytes())
        else:
            raise InputError(f"{_stranger(start)}. Give a .keras, .h5 or .tflite file, or a SavedModel.")
        with reading("the description of its layers"):
            screen(saved.config)
            _check_sizes(saved)
        if saved.version < (2, 0):
            raise InputError(f"Keras {saved.release} wrote it, which is too old. Load and save it with Keras 2.")
        try:
            with warnings.catch_warnings(action="ignore"):
                if not start.startswith(archive.SIGNATURE) or saved.version < (3, 0) or masks.may_differ(saved):
                    return rebuilding.rebuild(saved)
                with tempfile.TemporaryDirectory() as scratch:
                    archive.copy_archive(path, saved.config, copy := Path(scratch, "model.keras"))
                    return import_keras().saving.load_model(copy, compile=False, safe_mode=True)
        except InputError:
            raise
        except Exception as error:  # Keras passes on whatever its layers raise.
            raise InputError(
                f"Keras cannot load it: {reason(error)}. The file must be undamaged and hold only stock Keras layers."
            ) from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _stranger(start: bytes) -> str:
    """Says what a file is that is in none of Keras's formats."""
    if start.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, which `git lfs pull` replaces with the model"
    return "it is neither a zip nor an HDF5 file" if start else "it is empty"


def _check_sizes(saved: Saved) -> None:
    """Keras makes a layer's variables before it reads them, so a false size could fill the memory."""
    for entry in entries(saved.config):
        for option in _SIZES & entry.keys():
            if isinstance(size := entry[option], int) and size > max(saved.numbers, _HARMLESS_SIZE):
                raise damaged(
                    f'layer "{entry.get("name")}" has {option}={size}, but {saved.numbers} weights are stored'
                )
