"""Reads .tflite files into the IR. NumPy is imported only when a file is loaded."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign_codegen.errors import InputError, naming

if TYPE_CHECKING:
    from .model import LiteModel

_IDENTIFIER = b"TFL3"  # Bytes 4 to 7 of every such file.
_LARGEST_FILE = 1 << 28


def is_tflite(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a file that starts as a .tflite file does, whatever its name."""
    try:
        return Path(path).is_file() and _has_identifier(Path(path))
    except OSError:
        return False


def load_tflite(path: str | os.PathLike[str]) -> "LiteModel":
    """The model in a .tflite file. One that is damaged or not supported is refused with an InputError."""
    from .model import LiteModel

    file = Path(path)
    with naming(file):
        try:
            size = file.stat().st_size
            if not file.is_file() or not _has_identifier(file):
                raise InputError("it is not a .tflite file, which has TFL3 as its bytes 4 to 7.")
            if size > _LARGEST_FILE:
                raise InputError(f"it has {size:,} bytes, and the limit is {_LARGEST_FILE:,}. Use a smaller model.")
            return LiteModel(file.read_bytes())
        except OSError as error:
            raise InputError(f"{error.strerror}.") from None


def _has_identifier(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8)[4:] == _IDENTIFIER
