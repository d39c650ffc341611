"""One pair's walk: where the network was asked, and what dynamic programming placed."""

from typing import NamedTuple

from edgealign_codegen.runtime import CompiledModel

from ..alignment import Alignment
from ..models import Model
from ..scoring import Scoring
from ..stepping import Steps, walk


class Trace(NamedTuple):
    """A pair's alignment and how it came about. Positions in the query are on the strand that was aligned."""

    alignment: Alignment
    decisions: list[tuple[int, int]]
    """Their places in the target and the query. Those that were undone included."""
    bridges: list[tuple[int, int]]
    """Spans of the query that a bridge or the second look placed. That of a bare deletion is empty."""


def trace(target: str, query: str, model: Model, scoring: Scoring) -> Trace:
    network = CompiledModel(model.graph)
    decisions: tuple[list[tuple[int, int]], ...] = [], []
    bridges: tuple[list[tuple[int, int]], ...] = [], []

    def policy(steps: Steps) -> list[int]:
        made = decisions[int(steps.reverse[0])]
        made[steps.decisions[0] :] = [(int(steps.target_at[0]), int(steps.query_at[0]))]
        return [int(network.predict_raw(steps.inputs).argmax())]

    def note_span(reverse: bool, start: int, end: int) -> None:
        spans = bridges[reverse]
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))

    (alignment,) = walk([(target, query)], policy, scoring, model.family, on_solved=note_span)
    return Trace(alignment, decisions[alignment.strand == "-"], bridges[alignment.strand == "-"])
