"""Reads arrays of inputs."""

import tokenize
import warnings
from pathlib import Path
from typing import Any

from ..errors import InputError


def load_array(path: Path) -> Any:
    """The array in a .npy file, loaded without running any code from it."""
    from numpy.lib.format import open_memmap

    try:
        with warnings.catch_warnings(action="ignore"):
            return open_memmap(path, mode="r")
    except (ValueError, SyntaxError, tokenize.TokenError):
        raise InputError(f"{path}: not a whole .npy file of numbers. Save one array with numpy.save.") from None
