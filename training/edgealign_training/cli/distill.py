"""`edgealign distill`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgealign import InputError, Scoring, models
from edgealign.boards import catalog
from edgealign.cli import options
from edgealign.engine.families import Dotplot, Family, Image

from .shared import output, seed

if TYPE_CHECKING:
    from ..distil.lessons import NetworkTeacher
    from ..distil.rounds import Recipe
    from ..distil.search import Search

_FAMILIES: dict[str, Family] = {"dotplot": Dotplot(), "image": Image()}
_STATES = {Dotplot: 100_000, Image: 27_000}


@click.command()
@output
@click.option("--teacher", metavar="NAME|FILE", help="A trained aligner's model.  [default: the exact programme]")
@click.option("--family", type=click.Choice(list(_FAMILIES)), help="[default: the teacher's, or dotplot]")
@options.board_option(default="stm32", help="The board whose budget the student must fit, in int8.")
@click.option("--flash", type=click.IntRange(1), help="Bytes, if fewer than the board leaves.")
@click.option("--ram", type=click.IntRange(1), help="Bytes, if fewer than the board leaves.")
@click.option(
    "--operations",
    type=click.IntRange(1),
    help="Multiply-accumulates a decision.  [default: the board's cycles in a millisecond]",
)
@click.option("--trials", default=12, type=click.IntRange(1, 1000), help="Students to try.")
@click.option("--trial-rounds", default=4, type=click.IntRange(1), help="Rounds for each of them.")
@click.option("--rounds", default=40, type=click.IntRange(1), help="Rounds for the winner, which starts afresh.")
@click.option(
    "--states",
    type=click.IntRange(1024, 10_000_000),
    help="New states in each round.  [default: 100,000 dot plots, or 27,000 images]",
)
@click.option("--paper", is_flag=True, help="Train the EdgeAlign paper's student, with no search and no budget.")
@options.scoring
@seed
def distill(
    output: Path,
    teacher: str | None,
    family: str | None,
    board: str,
    flash: int | None,
    ram: int | None,
    operations: int | None,
    trials: int,
    trial_rounds: int,
    rounds: int,
    states: int | None,
    paper: bool,
    scoring: Scoring,
    seed: int,
) -> None:
    """Search for the most accurate student of a teacher that fits a board, and train it on simulated pairs.

    Every round is saved beside the output, so the same command resumes after an interruption.
    """
    from ..runs import Run, model_output, start_keras

    if paper and (family == "dotplot" or flash or ram or operations):
        raise click.UsageError("--paper has one shape, of the image family. Leave out --family and the budget.")
    teacher_file = None if teacher is None else models.resolve(teacher)
    with model_output(output, [teacher_file] if teacher_file else []) as save:
        start_keras()
        from ..distil.image_network import ImageShape
        from ..distil.rounds import Recipe, distil
        from ..distil.search import Search
        from ..distil.students import Cost, cost_of, excess_cost

        asked = _FAMILIES.get("image" if paper else family or "")
        network = _load_teacher(teacher_file, asked) if teacher_file else None
        chosen = network.family if network else asked or Dotplot()
        recipe = Recipe(seed, rounds, states or _STATES[type(chosen)], scoring, teacher=network)

        limits = catalog.load(board)
        budget = Cost(
            min(flash or limits.model_flash_bytes, limits.model_flash_bytes),
            min(ram or limits.model_ram_bytes, limits.model_ram_bytes),
            operations or limits.clock_hz // 1000,
        )
        trial = replace(recipe, rounds=trial_rounds)
        search = None if paper else Search(trial, chosen, budget, trials, output.with_suffix(".search"))
        recipe = _with_winner(recipe, search) if search else replace(recipe, shape=ImageShape())

        model = distil(recipe, run := Run(output, recipe, rounds))
        cost = cost_of(model)
        if search and not cost.within(budget):
            raise InputError(f"once trained, the winner takes {cost}, where {budget} are allowed. Lower the budget.")
        save(model)
    run.finish()
    if search:
        search.run.finish()
    click.echo(f"{output}: {model.count_params():,} parameters; {cost}; excess cost {excess_cost(model, scoring):.2%}")


def _load_teacher(path: Path, asked: Family | None) -> "NetworkTeacher":
    from edgealign_codegen.readers.keras.loading import load_keras

    from ..distil.lessons import NetworkTeacher

    model = load_keras(path)
    try:
        teacher = NetworkTeacher(model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if asked and type(asked) is not type(teacher.family):
        raise InputError(f"{path}: this {teacher.family.input_name} model can teach only students of its own family.")
    return teacher


def _with_winner(recipe: "Recipe", search: "Search") -> "Recipe":
    from ..distil.search import front, table
    from ..distil.students import excess_cost

    results = search.results()
    click.echo(table(results))
    if recipe.teacher:
        click.echo(f"The teacher's own excess cost is {excess_cost(recipe.teacher.model, recipe.scoring):.2%}.")
    winner = front(results)[-1]
    click.echo(f"Student {winner.number} wins, and now trains for {recipe.rounds} rounds.")
    return replace(recipe, shape=winner.shape)
