"""One pair's path through the dot plot, with the network's decisions and the bridged stretches."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .canvas import MOST_VECTORS, SHORTEST_WINDOW, WINDOWS_ACROSS, label, panels
from .profile import Floats, Profile
from .tracing import Trace

_WALKED, _BRIDGED, _DECISION = "#1f5fa8", "#f08a24", "0.25"


def draw_path(trace: Trace, target_name: str, query_name: str) -> Figure:
    """Draws a walk as its offset from the main diagonal, on which gaps of a few bases would not show."""
    alignment = trace.alignment
    profile = Profile.of_cigar(alignment.cigar, alignment.matches)
    figure, above, below = panels()
    above.yaxis.set_major_formatter("{x:,.0f}")
    above.plot(profile.target, profile.target - profile.query, color=_WALKED, linewidth=1.2, label="path")

    stretches = [_stretch(profile, start, end) for start, end in trace.bridges]
    bridged = f"bridged: {alignment.bridged:,} of the query's {profile.query[-1]:,.0f} bases"
    above.add_collection(
        LineCollection(stretches, color=_BRIDGED, linewidth=6, capstyle="round", zorder=1, label=bridged)
    )
    asked = np.array(trace.decisions).reshape(-1, 2)
    dots = above.scatter(asked[:, 0], asked[:, 0] - asked[:, 1], s=5, color=_DECISION, linewidths=0, zorder=3)
    dots.set(label=f"the network's decisions: {len(asked):,}", rasterized=len(asked) > MOST_VECTORS)
    above.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    above.set_ylabel("diagonal: bases deleted less bases inserted")
    above.set_title(f"query {label(query_name)}, strand {alignment.strand}, score {alignment.score:,}")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)

    windows = profile.in_windows(max(SHORTEST_WINDOW / 2, profile.columns[-1] / WINDOWS_ACROSS))
    below.stairs(windows.identity, windows.target, baseline=None, color=_WALKED)
    below.set_xlabel(f"target {label(target_name)}")
    return figure


def _stretch(profile: Profile, start: int, end: int) -> Floats:
    """The path between two places in the query, with any deletion at either."""
    first, last = np.searchsorted(profile.query, start), np.searchsorted(profile.query, end, "right")
    points = list(zip(profile.target[first:last], profile.query[first:last], strict=True))
    if profile.query[first] > start:
        points.insert(0, (np.interp(start, profile.query, profile.target), start))
    if profile.query[last - 1] < end:
        points.append((np.interp(end, profile.query, profile.target), end))
    return np.array([(target, target - query) for target, query in points])
