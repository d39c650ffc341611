"""`edgealign label`."""

import itertools
from contextlib import ExitStack, closing

import click

from ..engine.threads import batches
from ..formats import Record, open_output
from ..labeller.loops import LoopFile
from . import options
from .streaming import with_progress

# A loop's outputs take 145 KB, and this many stay in the processor's cache.
_HOST_BATCH = 16


@click.command()
@click.argument("loops")
@click.option("--model", default="labeller", metavar="NAME|FILE", help="A model from `edgealign train labeller`.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Where to write; - is standard output.")
@options.board_option()
@options.port
@options.twin
@options.require_hardware
def label(
    loops: str, model: str, output: str, board: str | None, port: str | None, twin: bool, require_hardware: bool
) -> None:
    """Predict the backbone angles of antibody loops.

    LOOPS is FASTA, with up to 28 amino acids in a record; - is standard input. Prints phi and psi in degrees for each
    residue, or the class of each loop if the model was trained for that.
    """
    if not board and (port or twin or require_hardware):
        raise click.UsageError("--port, --twin and --require-hardware need --board.")
    from .. import models
    from ..labeller import labelling
    from ..labeller.torsions import tokens_of

    records = LoopFile(loops)
    todo = batches(records, lambda _: 1, 1 if board else _HOST_BATCH)
    first = next(todo)  # The wrong file is refused before a model or firmware is built.
    with open_output(output, [loops, models.resolve(model)]) as stream, ExitStack() as held:
        labeller = labelling.load(model)
        if board:
            from ..boards.connect import connect

            device = held.enter_context(connect(board, labeller.model, port, twin, require_hardware))
            click.echo(f"Labelling on {device.title}: {device.reality}.", err=True)
        predict_best = device.predict_best if board else labelling.on_host(labeller.model)

        def work(batch: list[Record]) -> tuple[int, str]:
            return len(batch), "".join(labeller.rows(batch, predict_best(tokens_of([loop.sequence for loop in batch]))))

        stream.write(labeller.header.encode())
        done = with_progress(map(work, itertools.chain([first], todo)), records.expected_count, "loops")
        for text in held.enter_context(closing(done)):
            stream.write(text.encode())
            if output == "-":
                stream.flush()
