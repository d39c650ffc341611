"""PAF records as a dot plot, coloured by identity."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..errors import InputError
from ..formats.paf import PafRecord
from .canvas import MOST_VECTORS, SHORTEST_WINDOW, WINDOWS_ACROSS, label, panels
from .profile import Floats, Profile

# A sequence that takes less of its axis than this has no room for a name.
_NAMED_SHARE = 0.02


class _Axis:
    """Sequences laid end to end, in the order in which they are first given."""

    def __init__(self, role: str, roles: str, sequences: Sequence[tuple[str, int, str]]) -> None:
        self._lengths: dict[str, int] = {}
        for name, length, where in sequences:
            if self._lengths.setdefault(name, length) != length:
                raise InputError(f'{where}: {role} "{name}" has another length elsewhere. Give each its own name.')
        self.starts = dict(zip(self._lengths, accumulate(self._lengths.values(), initial=0), strict=False))
        self.length = max(sum(self._lengths.values()), 1)
        self.title = f"{role} {label(sequences[0][0])}" if len(self.starts) == 1 else f"{len(self.starts):,} {roles}"

    def named(self) -> list[tuple[str, int, int]]:
        """The label, start and end of each sequence that has room for one. None, if they are the exceptions."""
        named = [
            (label(name), start, start + self._lengths[name])
            for name, start in self.starts.items()
            if len(self.starts) > 1 and self._lengths[name] >= _NAMED_SHARE * self.length
        ]
        return named if sum(end - start for _, start, end in named) >= 0.8 * self.length else []


def draw_dotplot(records: Sequence[PafRecord]) -> Figure:
    """Draws alignments. Targets run longest first, and queries follow their longest alignments, to make a diagonal."""
    by_size = sorted(records, key=lambda record: (-record.target_length, record.target))
    across = _Axis("target", "targets", [(each.target, each.target_length, each.where) for each in by_size])
    longest = {record.query: record for record in sorted(records, key=lambda record: record.matches)}
    places = {name: across.starts[record.target] + record.target_start for name, record in longest.items()}
    by_place = sorted(records, key=lambda record: places[record.query])
    up = _Axis("query", "queries", [(each.query, each.query_length, each.where) for each in by_place])

    window = max(SHORTEST_WINDOW, across.length / WINDOWS_ACROSS)
    pieces = [_pieces(record, across.starts[record.target], up.starts[record.query], window) for record in records]
    segments, identity = (np.concatenate(column) for column in zip(*pieces, strict=True))
    levels = np.stack([segments[:, :, 0], np.repeat(identity[:, None], 2, axis=1)], axis=2)

    figure, dots, below = panels()
    lowest = min(5 * np.floor(np.percentile(identity, 2) / 5), 95)
    scale = Normalize(lowest, 100)
    for axes, lines in ((dots, segments), (below, levels)):
        drawn = LineCollection(list(lines), array=identity, norm=scale, cmap="viridis_r", capstyle="round")
        drawn.set(linewidth=2 if len(records) < 1000 else 1, rasterized=len(lines) > MOST_VECTORS)
        axes.add_collection(drawn, autolim=False)
    figure.colorbar(drawn, ax=dots, label="identity (%)", extend="min" if identity.min() < lowest else "neither")
    dots.set(xlim=(0, across.length), ylim=(0, up.length), ylabel=up.title)
    floor = min(lowest, identity.min())
    below.set(xlabel=across.title, ylim=(floor - (100 - floor) / 20, 100 + (100 - floor) / 20))
    _name_sequences(dots, across, up)
    return figure


def _pieces(record: PafRecord, left: int, bottom: int, window: float) -> tuple[Floats, Floats]:
    """Line segments, and the identity of each."""
    profile = Profile.of_record(record).in_windows(window if record.cigar else np.inf)
    query = record.query_start + profile.query if record.strand == "+" else record.query_end - profile.query
    points = np.column_stack([left + record.target_start + profile.target, bottom + query])
    return np.stack([points[:-1], points[1:]], axis=1), profile.identity


def _name_sequences(dots: Axes, across: _Axis, up: _Axis) -> None:
    for axis, rule, margin, side in (
        (across, dots.axvline, dots.secondary_xaxis, "top"),
        (up, dots.axhline, dots.secondary_yaxis, "right"),
    ):
        if not (named := axis.named()):
            continue
        for edge in {edge for _, *edges in named for edge in edges}:
            rule(edge, color="0.88", linewidth=0.6, zorder=0)
        names = margin(side)  # type: ignore[arg-type]
        names.set_ticks([(start + end) / 2 for _, start, end in named], [name for name, _, _ in named])
        names.tick_params(length=0, labelsize=7, labelrotation=90 if side == "top" and len(named) > 3 else 0)
