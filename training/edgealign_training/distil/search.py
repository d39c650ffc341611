"""Trains students that KerasTuner draws within a budget, and ranks them."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import keras
import keras_tuner
from tqdm import tqdm

from edgealign import InputError
from edgealign.engine.families import Family

from ..networks.dotplot import Shape
from ..runs import Run, model_output
from .image_network import ImageShape
from .rounds import Recipe, distil
from .students import Cost, choose_shape, cost_of, describe, excess_cost, untrained

# Enough to meet every shape in the space.
_DRAWS = 4096


@dataclass(frozen=True)
class Result:
    number: int
    shape: Shape | ImageShape
    cost: Cost
    excess_cost: float


def search(recipe: Recipe, family: Family, budget: Cost, trials: int, folder: Path) -> tuple[list[Result], Run]:
    """Trains those students that are not yet done, and gives the results and the run that records them.

    Their models and curves go to `folder`, and a row for each to students.curve.csv. Training may widen a table, and so
    put one over the budget.
    """
    keras.utils.set_random_seed(recipe.seed)
    shapes = list(islice(_shapes_within(budget, family, recipe.seed), trials))
    folder.mkdir(exist_ok=True)
    run = Run(folder / "students", (recipe, shapes), len(shapes))
    run.restore()
    for index, _ in run.remaining(recipe.seed):
        tqdm.write(f"student {index + 1} of {len(shapes)}: {describe(shapes[index])}")
        trial, path = replace(recipe, shape=shapes[index]), folder / f"{index + 1}.keras"
        with model_output(path) as save:
            save(model := distil(trial, lessons := Run(path, trial, trial.rounds)))
        run.record([], **cost_of(model)._asdict(), excess_cost=excess_cost(model, recipe.scoring))
        lessons.checkpoint.unlink()
    results = [
        Result(number, shape, Cost(*(int(row[key]) for key in Cost._fields)), row["excess_cost"])
        for number, (shape, row) in enumerate(zip(shapes, run.curve, strict=True), 1)
    ]
    if not (fitting := [result for result in results if result.cost.within(budget)]):
        raise InputError(f"once trained, no student fits in {budget}. Try more of them, or a larger budget.")
    return fitting, run


def front(results: Sequence[Result]) -> list[Result]:
    """The students that are more accurate than all with fewer operations, cheapest first. The last is the winner."""
    best: list[Result] = []
    for result in _by_cost(results):
        if not best or result.excess_cost < best[-1].excess_cost:
            best.append(result)
    return best


def table(results: Sequence[Result]) -> str:
    lines, best = ["student  operations      flash     RAM  excess cost"], front(results)
    for result in _by_cost(results):
        cost, mark = result.cost, "*" if result in best else " "
        figures = f"{cost.operations:11,} {cost.flash:10,} {cost.ram:7,} {result.excess_cost:10.2%} {mark}"
        lines.append(f"{result.number:7} {figures}  {describe(result.shape)}")
    return "\n".join([*lines, "* on the front: every student with fewer operations is less accurate"])


def _by_cost(results: Sequence[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.cost.operations, result.excess_cost))


def _shapes_within(budget: Cost, family: Family, seed: int) -> Iterator[Shape | ImageShape]:
    """Shapes within the budget, drawn at random, since a tuner that homes in on the best would try few costs."""
    space = keras_tuner.HyperParameters()
    smallest = choose_shape(space, family)
    if not (least := cost_of(untrained(smallest))).within(budget):
        raise InputError(f"no student fits in {budget}. The smallest takes {least}.")
    # KerasTuner takes a seed of 0 for none.
    oracle = keras_tuner.oracles.RandomSearchOracle("val_loss", _DRAWS, seed + 1, space)
    with tempfile.TemporaryDirectory() as folder:
        # The tuner only gives the oracle a folder. Its own loop would swallow errors and go on.
        tuner = keras_tuner.Tuner(oracle, lambda _: None, directory=folder)
        oracle.verbose = 0
        while (trial := oracle.create_trial(tuner.tuner_id)).status != "STOPPED":
            shape = choose_shape(trial.hyperparameters, family)
            if cost_of(untrained(shape)).within(budget):
                yield shape
            oracle.end_trial(trial)
