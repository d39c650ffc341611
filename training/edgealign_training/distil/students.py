"""The students that a search may try, and what each costs and achieves."""

from typing import Any, NamedTuple

import numpy as np

from edgealign import Scoring
from edgealign.engine.families import Dotplot, Family, family_of
from edgealign.models.aligners import aligner_graph
from edgealign_codegen.c.footprint import footprint

from ..networks import paper
from ..networks.dotplot import Shape, Student
from ..pairs.teacher import Teacher
from .image_network import ImageShape
from .lessons import costs, random_pair

_EXAM_PAIRS = 64
# No round of any run draws from this seed.
_EXAM_SEED = (0, 0, 1)
# Keeps near-identical pairs from dominating the mean.
_LEAST_COST = 20


class Cost(NamedTuple):
    """What a model takes in int8, or the most that one may take."""

    flash: int
    ram: int
    operations: int  # Multiply-accumulates for a decision, as Keras counts them.

    def within(self, budget: "Cost") -> bool:
        return all(need <= left for need, left in zip(self, budget, strict=True))

    def __str__(self) -> str:
        return f"{self.flash:,} bytes of flash, {self.ram:,} of RAM and {self.operations:,} operations"


def choose_shape(choices: Any, family: Family) -> Shape | ImageShape:
    """The search space, in KerasTuner's HyperParameters. Each default, the first value, is the cheapest."""
    hidden, depth = choices.Choice("hidden", [16, 32, 64]), choices.Choice("depth", [1, 2])
    if isinstance(family, Dotplot):
        patterns, features = choices.Choice("patterns", [8, 16]), choices.Choice("features", [2, 4, 8, 16])
        return Shape(family.diagonals // 2, patterns, features, (hidden,) * depth)
    window, pixels = choices.Choice("window", [10, 16, 24, 50]), choices.Choice("pixels", [1, 2])
    first, second = ((choices.Choice(name, [8, 16, 32]),) * depth for name in ("first", "second"))
    return ImageShape(window, (first, second) if pixels == 2 else (first + second,), hidden)


def describe(shape: Shape | ImageShape) -> str:
    if isinstance(shape, Shape):
        return f"conv {shape.patterns} {shape.features}, dense {' '.join(map(str, shape.hidden))}"
    stages = "".join(f"conv {' '.join(map(str, stage))}, " for stage in shape.stages)
    return f"W={shape.window} p={shape.family.pixels}, {stages}dense {shape.hidden}"


def untrained(shape: Shape | ImageShape) -> Any:
    if isinstance(shape, Shape):
        return Student(shape).export()
    return paper.student(shape.family, shape.stages, shape.hidden)


def cost_of(model: Any) -> Cost:
    # Calibration sets scales, which take the same room whatever they are.
    needs = footprint(aligner_graph(model, "int8", np.ones((1, *model.input_shape[1:]))))
    return Cost(needs.flash_bytes, needs.ram_bytes, sum(layer.macs for layer in needs.layers))


def excess_cost(model: Any, scoring: Scoring) -> float:
    """The mean excess cost of the network's own moves on simulated pairs, as a share of the optimum's cost.

    The bridge is off, since with it even a poor student's alignments end up at the optimum.
    """
    rng = np.random.default_rng(_EXAM_SEED)
    pairs = [random_pair(rng, 0) for _ in range(_EXAM_PAIRS)]
    # The exact teacher's costs are twice the score lost.
    spent = 2 * costs(model, pairs, scoring, skip=isinstance(family_of(model), Dotplot), bridge=False)
    exact, start = Teacher(pairs, scoring, 0), np.zeros(len(pairs), np.intp)
    least = exact.remaining_cost(np.arange(len(pairs)), start, start)
    return float(np.mean((spent - least) / np.maximum(least, _LEAST_COST * exact.mismatch)))
