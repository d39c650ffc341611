"""`edgealign plot`."""

import heapq
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .. import models
from ..errors import InputError
from ..formats import open_output, read_pairs
from ..formats.paf import read_paf
from ..formats.unpacking import label_of
from ..scoring import Scoring
from . import options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = ("png", "svg", "pdf")
# More would be a blur, and slow to draw.
_MOST_ALIGNMENTS = 10_000
# The walk is driven from Python, a decision at a time.
_LONGEST_TRACED = 1_000_000


@click.command()
@click.argument("first", metavar="PAF|TARGET")
@click.argument("second", metavar="[QUERY]", required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="The picture: a .png, .svg or .pdf file.")
@click.option("--target", metavar="NAME", help="Draw only this target.")
@click.option("--query", metavar="NAME", help="Draw only this query.")
@options.model
@options.precision
@options.scoring
def plot(first: str, second: str | None, output: str, target: str | None, query: str | None, **walk: Any) -> None:
    """Draw a PAF file as a dot plot, or the network's path for one pair.

    The PAF may be any aligner's. TARGET and QUERY are paired as by `align`, and the first pair is drawn unless
    --target or --query names another. The model and the scoring apply only to a pair.
    """
    kind = Path(output).suffix.lower()[1:]
    if kind not in _KINDS:
        raise InputError(f"{output}: a picture's name must end in .png, .svg or .pdf.")
    wanted = _Wanted(target, query)
    with open_output(output, [first, second or first, models.resolve(walk["model"])]) as stream:
        figure = _dotplot(first, wanted) if second is None else _path(first, second, wanted, **walk)
        from ..plots.canvas import save

        save(figure, stream, kind)


class _Wanted(NamedTuple):
    target: str | None
    query: str | None

    def __call__(self, target: str, query: str) -> bool:
        return self.target in (None, target) and self.query in (None, query)

    def __str__(self) -> str:
        return " and".join(f' with {role} "{name}"' for role, name in self._asdict().items() if name is not None)


def _dotplot(path: str, wanted: _Wanted) -> "Figure":
    seen = count()
    chosen = (
        record
        for record in read_paf(path)
        if wanted(record.target, record.query)
        and (record.target_end > record.target_start or record.query_end > record.query_start)
    )
    records = heapq.nlargest(
        _MOST_ALIGNMENTS, (record for record, _ in zip(chosen, seen, strict=False)), key=lambda record: record.columns
    )
    if not records:
        raise InputError(f"{label_of(path)}: there is no alignment{wanted} to draw.")
    if (total := next(seen)) > len(records):
        click.echo(f"Drawing the longest {len(records):,} of {total:,} alignments.", err=True)
    from ..plots.dotplot import draw_dotplot

    return draw_dotplot(records)


def _path(targets: str, queries: str, wanted: _Wanted, model: str, precision: str, scoring: Scoring) -> "Figure":
    pair = next((pair for pair in read_pairs(targets, queries) if wanted(pair[0].name, pair[1].name)), None)
    if pair is None:
        raise InputError(f"{targets} and {queries} have no pair{wanted}.")
    for record in pair:
        if not 0 < len(record.sequence) <= _LONGEST_TRACED:
            raise InputError(
                f'"{record.name}" has {len(record.sequence):,} bases, and a path is drawn for 1 to '
                f"{_LONGEST_TRACED:,}. Plot the PAF of `align` or `map` instead."
            )
    from ..plots.path import draw_path
    from ..plots.tracing import trace

    target, query = pair
    walked = trace(target.sequence, query.sequence, models.load(model, precision), scoring)
    return draw_path(walked, target.name, query.name)
