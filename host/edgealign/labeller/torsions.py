"""What a labeller's inputs and outputs stand for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .loops import AMINO_ACIDS, MAX_RESIDUES

CLASSES_FILE = "classes.json"
"""The names of a per-loop model's outputs. It lies inside the .keras archive, where Keras ignores it."""

PADDING, UNKNOWN = 0, len(AMINO_ACIDS) + 1
BINS = 36
BIN_CENTRES = (np.arange(BINS, dtype=np.float32) + 0.5) * (360 / BINS) - 180

_TOKEN_OF_BYTE = np.full(256, UNKNOWN, np.int32)
_TOKEN_OF_BYTE[list(b"\0" + AMINO_ACIDS.encode())] = range(UNKNOWN)


def tokens_of(loops: Sequence[str]) -> NDArray[np.int32]:
    """The model's input for checked loops: a row of tokens for each, padded at its end."""
    return _TOKEN_OF_BYTE[np.array(loops, f"S{MAX_RESIDUES}").view(np.uint8).reshape(-1, MAX_RESIDUES)]


def angles_of(bins: NDArray[Any]) -> NDArray[Any]:
    """The phi and psi at the centre of each bin, along a new last axis."""
    return np.asarray(BIN_CENTRES[np.stack(np.divmod(bins, BINS), axis=-1)])


def apart(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Degrees between two angles, the short way round."""
    return np.abs((first - second + 180) % 360 - 180)  # type: ignore[no-any-return]
