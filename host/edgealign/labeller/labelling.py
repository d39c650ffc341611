"""Loads a labeller, and turns its outputs into rows of a table."""

import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgealign_codegen.runtime import CompiledModel

from .. import models
from ..errors import InputError
from ..formats import Record
from .loops import MAX_RESIDUES
from .torsions import BINS, CLASSES_FILE, angles_of

_ANGLES_TEXT = [f"{phi:.0f}\t{psi:.0f}" for phi, psi in angles_of(np.arange(BINS * BINS)).tolist()]

Choices = tuple[NDArray[Any], NDArray[Any]]
"""Along the outputs' last axis: where the largest is, and its value."""


@dataclass(frozen=True)
class Labeller:
    model: models.AnyModel
    classes: Sequence[str]  # The names of its classes: none if it gives angles.

    @property
    def header(self) -> str:
        return "id\tclass\tprobability\n" if self.classes else "id\tposition\tresidue\tphi\tpsi\texpected_error\n"

    def rows(self, loops: Sequence[Record], choices: Choices) -> Iterator[str]:
        for loop, chosen, value in zip(loops, choices[0].tolist(), choices[1].tolist(), strict=True):
            if self.classes:
                yield f"{loop.name}\t{self.classes[chosen]}\t{value:.3f}\n"
                continue
            for at, residue in enumerate(loop.sequence):
                yield f"{loop.name}\t{at + 1}\t{residue}\t{_ANGLES_TEXT[chosen[at]]}\t{-value[at]:.0f}\n"


def on_host(model: models.AnyModel) -> Callable[[object], Choices]:
    """A function that labels a batch on this computer, as a board's `predict_best` does."""
    compiled = CompiledModel(model.graph)

    def predict_best(batch: object) -> Choices:
        outputs = compiled.predict(batch)
        chosen = outputs.argmax(axis=-1)
        return chosen, np.take_along_axis(outputs, chosen[..., None], axis=-1)[..., 0]

    return predict_best


def load(name: models.ModelName) -> Labeller:
    """The labeller of this name or file. Any other model is refused."""
    model = models.load_any(name, "float32")
    graph = model.graph
    takes, gives = graph.input_shape, graph.output_shape
    if takes != (MAX_RESIDUES,) or (len(gives) != 1 and gives != (MAX_RESIDUES, BINS * BINS)):
        raise InputError(
            f"{name}: not a labeller, as it takes {takes} and gives {gives}. Make one with `edgealign train labeller`."
        )
    return Labeller(model, _classes(model.path, gives[0]) if len(gives) == 1 else ())


def _classes(path: Path, count: int) -> list[str]:
    """The names of a labeller's classes, or their numbers if saving it again from Keras has dropped the names."""
    names = zipfile.Path(path, CLASSES_FILE)
    if not names.exists():
        return list(map(str, range(count)))
    try:
        classes = json.loads(names.read_bytes())
    except (ValueError, zipfile.BadZipFile):
        classes = None
    if not isinstance(classes, list) or len(classes) != count:
        raise InputError(f"{path}: {CLASSES_FILE} inside it must be a JSON list of {count} names.")
    return classes
