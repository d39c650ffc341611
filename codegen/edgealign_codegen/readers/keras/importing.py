"""Imports Keras quietly."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any


def import_keras() -> Any:
    """Keras, without the notices that TensorFlow writes straight to the standard error as it loads."""
    if "keras" in sys.modules:
        return sys.modules["keras"]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with silenced_stderr():
        import keras
    return keras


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
