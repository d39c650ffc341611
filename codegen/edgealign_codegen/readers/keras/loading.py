"""Imports Keras quietly and reads model files."""

import contextlib
import json
import os
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edgealign_codegen.errors import InputError

from .screening import objections


def import_keras() -> Any:
    """Keras, without the notices that TensorFlow writes straight to the standard error as it loads."""
    if "keras" in sys.modules:
        return sys.modules["keras"]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with silenced_stderr():
        import keras
    return keras


def load_keras(path: str | Path) -> Any:
    """The model in a .keras file, loaded without running any code from it."""
    path = Path(path).absolute()  # Keras would fetch a path that looks like a URL.
    with path.open("rb") as file:
        if path.suffix != ".keras" or not zipfile.is_zipfile(file):
            raise InputError(f'{path}: not a whole .keras file. Save the model with model.save("NAME.keras").')
    try:
        with zipfile.ZipFile(path) as archive:
            config = json.loads(archive.read("config.json"))
        # How the model was trained is never loaded, so it may name the user's own loss.
        if (objection := next(objections(config | {"compile_config": None}), None)) is None:
            with warnings.catch_warnings(action="ignore"):
                return import_keras().saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras passes on whatever its zip, JSON, HDF5 and layer code raise.
        cause: BaseException = error
        while cause.__context__ is not None:
            cause = cause.__context__
        reason = str(cause).strip().partition("\n")[0].partition(". ")[0][:200].rstrip(".")
        raise InputError(
            f"{path}: Keras cannot load it: {reason}. The file must be undamaged and hold only stock Keras layers."
        ) from None
    raise InputError(f"{path}: {objection} is not supported: loading it could run code. Use only stock Keras layers.")


@contextlib.contextmanager
def silenced_stderr() -> Iterator[None]:
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
