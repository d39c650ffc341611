"""The figure that both pictures use: a dot plot above, and identity below."""

from typing import BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

# Shorter windows would show sampling noise, and longer ones would hide what the figure can resolve.
SHORTEST_WINDOW = 100
WINDOWS_ACROSS = 300
# Past this, a vector file is slow to open, and its lines are drawn as an image.
MOST_VECTORS = 20_000

_LONGEST_NAME = 40


def panels() -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(8, 7), dpi=130, layout="constrained")
    dots, identity = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    for axis in (identity.xaxis, dots.yaxis):
        axis.set_major_formatter(EngFormatter(unit="b"))
    identity.set_ylabel("identity (%)")
    identity.grid(axis="y", color="0.9")
    identity.set_axisbelow(True)
    return figure, dots, identity


def label(name: str) -> str:
    """A record's name, short enough to fit, and never taken for a formula."""
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    return "".join(letter if letter.isprintable() else "?" for letter in short).replace("$", r"\$")


def save(figure: Figure, stream: BinaryIO, kind: str) -> None:
    """Writes a figure, so that the same picture gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context({"svg.hashsalt": "edgealign"}):
        figure.savefig(stream, format=kind, metadata=undated)
