"""`edgealign distill`."""

from dataclasses import replace
from pathlib import Path

import click

from edgealign import InputError, Scoring, models
from edgealign.boards import catalog
from edgealign.cli import options
from edgealign.engine.families import Dotplot, Family, Image
from edgealign_codegen.errors import naming

from .shared import output, seed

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
    from ..runs import Run, model_output

    if paper and (family == "dotplot" or flash or ram or operations):
        raise click.UsageError("--paper has one shape, of the image family. Leave out --family and the budget.")
    with model_output(output, [] if teacher is None else [models.resolve(teacher)]) as save:
        from ..distil.image_network import ImageShape
        from ..distil.lessons import NetworkTeacher
        from ..distil.rounds import Recipe, distil
        from ..distil.search import front, search, table
        from ..distil.students import Cost, cost_of, excess_cost

        asked, network = _FAMILIES.get("image" if paper else family or ""), None
        if teacher is not None:
            teacher_file = models.ModelFile(teacher)
            with naming(teacher_file.path):
                network = NetworkTeacher(teacher_file.keras_model)
                if asked and type(asked) is not type(network.family):
                    raise InputError(f"this {network.family.input_name} model teaches only students of its own family.")
        chosen = network.family if network else asked or Dotplot()
        recipe = Recipe(seed, rounds, states or _STATES[type(chosen)], scoring, teacher=network)

        limits = catalog.load(board)
        budget = Cost(
            min(flash or limits.model_flash_bytes, limits.model_flash_bytes),
            min(ram or limits.model_ram_bytes, limits.model_ram_bytes),
            operations or limits.clock_hz // 1000,
        )
        if paper:
            recipe, runs = replace(recipe, shape=ImageShape()), []
        else:
            trial = replace(recipe, rounds=trial_rounds)
            results, searched = search(trial, chosen, budget, trials, output.with_suffix(".search"))
            click.echo(table(results))
            if network:
                click.echo(f"The teacher's own excess cost is {excess_cost(network.model, scoring):.2%}.")
            winner = front(results)[-1]
            click.echo(f"Student {winner.number} wins, and now trains for {rounds} rounds.")
            recipe, runs = replace(recipe, shape=winner.shape), [searched]

        model = distil(recipe, run := Run(output, recipe, rounds))
        cost = cost_of(model)
        if not paper and not cost.within(budget):
            raise InputError(f"once trained, the winner takes {cost}, where {budget} are allowed. Lower the budget.")
        save(model, run, *runs)
    click.echo(f"{output}: {model.count_params():,} parameters; {cost}; excess cost {excess_cost(model, scoring):.2%}")
