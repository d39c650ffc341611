"""A model once it is compiled to C."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from edgealign_codegen.accuracy import Accuracy

from ..engine.families import Family

if TYPE_CHECKING:
    from edgealign_codegen.ir import Graph


@dataclass(frozen=True)
class AnyModel:
    """A network of any kind, compiled to C."""

    path: Path
    name: str  # As the user gave it.
    precision: str
    sources: dict[str, str]
    hash: int
    exact: bool  # Proved to give the outputs that Keras gives in float32.
    accuracy: Accuracy | None  # If it was calibrated.
    output_scale: float
    macs: int
    stateful: bool
    steps: int | None  # The length that it was given for an open input.
    options: tuple[str, ...]  # What else a command needs to make the same C.
    pickled_graph: bytes = field(repr=False)  # Left packed, since aligning needs neither it nor NumPy.

    @property
    def graph(self) -> "Graph":
        return cast("Graph", pickle.loads(self.pickled_graph))


@dataclass(frozen=True)
class Model(AnyModel):
    """A network that aligns, compiled to C."""

    family: Family
