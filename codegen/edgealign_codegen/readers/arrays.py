"""Reads arrays of inputs."""

import tokenize
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ..errors import InputError


def load_array(path: Path) -> Any:
    """The array in a .npy file, or a dict of those in a .npz file, loaded without running any code from it."""
    import numpy as np

    try:
        with warnings.catch_warnings(action="ignore"):
            if not path.name.lower().endswith(".npz"):
                return np.lib.format.open_memmap(path, mode="r")
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                return dict(arrays)
    except (ValueError, SyntaxError, EOFError, tokenize.TokenError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            f"{path}: not a whole .npy file of numbers, or .npz. Save it with numpy.save or savez."
        ) from None
