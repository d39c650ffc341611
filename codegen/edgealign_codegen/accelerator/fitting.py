"""Chooses the size of the array."""

from ..errors import InputError
from ..ir import Graph
from ..ir.weighted import Conv
from .array import LANE_CHOICES, MAX_COLUMNS, ArraySize
from .resources import Resources, estimate
from .schedule import Schedule

_MOST_ROWS = 5
_NEARLY_AS_FAST = 1.1


def fit(graph: Graph, budget: Resources, array: ArraySize | None = None) -> Schedule:
    """The graph's schedule on `array`, or else on the smallest one that is nearly as fast as any within the budget."""
    weights = sum(op.weights.size for op in graph.ops if isinstance(op, Conv))
    if weights > (room := int(budget.brams * 36 * 1024 / 8)):
        raise InputError(f"it has {weights:,} weights, and the block RAM that is left holds {room:,}.")
    fitting = [] if array else _fitting(graph, budget)
    if not fitting:
        schedule = Schedule(graph, array or ArraySize(1, 1, min(LANE_CHOICES)))
        if excess := estimate(schedule).beyond(budget):
            raise InputError(f"on a {schedule.array} array it needs about {', and '.join(excess)}.")
        return schedule
    fewest = min(schedule.cycles for schedule in fitting)
    fast = (schedule for schedule in fitting if schedule.cycles <= _NEARLY_AS_FAST * fewest)
    return min(fast, key=lambda schedule: (schedule.array.multipliers, schedule.cycles))


def _fitting(graph: Graph, budget: Resources) -> list[Schedule]:
    """The schedules within the budget. Their arrays are as tall as the tallest kernel, if any of that height fits."""
    kernels = [op.window.rows.kernel for op in graph.ops if isinstance(op, Conv) and op.window.positions > 1]
    for rows in range(min(max(kernels, default=1), _MOST_ROWS), 0, -1):
        fitting = []
        for lanes in LANE_CHOICES:
            for columns in range(1, MAX_COLUMNS + 1):
                schedule = Schedule(graph, ArraySize(rows, columns, lanes))
                needs = estimate(schedule)
                if needs.dsps > budget.dsps or needs.luts > budget.luts:
                    break
                if not needs.beyond(budget):
                    fitting.append(schedule)
        if fitting:
            return fitting
    return []
