"""What `align` and `map` share: their options, and the run from batches of input to written hits."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

import click

from .. import models
from ..aligner import Aligner
from ..engine.threads import in_order
from ..errors import InputError
from ..formats import FORMATS, Hit, Record, open_output, writer
from ..scoring import Scoring
from . import options
from .streaming import rare_collections, with_progress

_Item = TypeVar("_Item")

# A few milliseconds of work: long beside a hand-over between threads, short beside a job worth sharing.
_BATCH_LETTERS = 1 << 19
# A record's objects take about as much memory as this many letters, which bounds a batch of short reads.
LETTERS_A_RECORD = 256

say = partial(click.echo, err=True)

run_options = options.together(
    options.model,
    options.precision,
    options.scoring,
    click.option(
        "--format",
        "format_name",
        type=click.Choice(FORMATS),
        show_default="paf; sam for -o NAME.sam",
        help="What to write.",
    ),
    click.option(
        "-o", "--output", default="-", metavar="FILE", help="Where to write; - is standard output, and .gz compresses."
    ),
    click.option(
        "-t",
        "--threads",
        type=click.IntRange(1, 1024),
        default=min(os.cpu_count() or 1, 4),
        metavar="N",
        help="Threads that align. The output does not depend on it.",
    ),
    options.board_option(),
    click.option(
        "--port",
        "ports",
        metavar="PATH",
        multiple=True,
        help=f"{options.PORT_HELP} Repeat it to spread the work over several boards.",
    ),
    options.twin,
    options.require_hardware,
)
"""Passes the fields of a Run as keyword arguments."""


@dataclass(frozen=True)
class Run:
    model: str
    precision: str
    scoring: Scoring
    format_name: str | None
    output: str
    threads: int
    board: str | None
    ports: tuple[str, ...]
    twin: bool
    require_hardware: bool

    def __post_init__(self) -> None:
        if self.output.lower().endswith((".bam", ".cram")):
            raise InputError(
                f"{self.output}: only text is written. Pipe `--format sam` into `samtools sort -o` instead."
            )

    @property
    def batch_letters(self) -> int:
        """The size of a batch. Boards take one record at a time."""
        return 1 if self.board else _BATCH_LETTERS

    def opened(self, *inputs: str) -> AbstractContextManager[BinaryIO]:
        return open_output(self.output, [*inputs, models.resolve(self.model)])

    def aligner(self, **settings: Any) -> Aligner:
        settings |= {"twin": self.twin, "require_hardware": self.require_hardware}
        aligner = Aligner(self.model, self.scoring, self.precision, self.board, self.ports or None, **settings)
        for board in aligner.boards:
            say(f"Aligning on {board.title}: {'simulated' if board.simulated else 'hardware'}.")
        return aligner

    def write_all(
        self,
        stream: BinaryIO,
        targets: Sequence[Record] | None,
        work: Callable[[list[_Item]], list[Hit]],
        batches: Iterable[list[_Item]],
        progress: tuple[Callable[[], int | None], str],
        tally: Callable[[list[Hit]], None],
    ) -> None:
        """Writes the hits of each batch in order, and shows them to `tally`."""
        threads = max(len(self.ports), 1) if self.board else self.threads
        is_sam = re.search(r"\.sam(\.(gz|bz2|xz|zst))?$", self.output.lower())
        done = in_order(lambda batch: (len(batch), work(batch)), batches, threads, streaming=True)
        with (
            writer(self.format_name or ("sam" if is_sam else "paf"), stream, targets, say) as write,
            rare_collections(),
            closing(done),
            closing(with_progress(done, *progress)) as shown,
        ):
            for hits in shown:
                write(hits)
                if self.output == "-":
                    stream.flush()
                tally(hits)
