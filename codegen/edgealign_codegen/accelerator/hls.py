"""Writes a schedule as a Vitis HLS project: its tables and a test bench, around the fixed parts in hls_accel/kernel."""

import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..ir import Array
from ..ir.interpreter import trace
from ..rendering import templates_of
from .schedule import Schedule
from .tables import Field, Table, bits_for
from .verilog import FIXED

# The test bench is also co-simulated, which is slow, so a larger network gets fewer calls.
_BENCH_CYCLES, _FEWEST_CALLS, _MOST_CALLS = 200_000, 4, 32


class LayerRow(NamedTuple):
    """A row of the table of layers. The kernel lets each drain before the next, so it skips the schedule's pauses."""

    first_pass: int
    passes: int
    steps: int
    first_weight: int
    results: int
    target_start: int
    target_stop: int


class Member(Field):
    """A field in C++, of one value or a list of them in each row. If it never changes, one row is kept."""

    @property
    def c_type(self) -> str:
        """Packed weights are the only unsigned values, and keep their type."""
        if self.values.dtype.kind == "i":
            return _integer_type(self.bits, signed=self.values.min() < 0)
        return "bool" if self.values.dtype == bool else "word_t"

    @property
    def extent(self) -> str:
        return f"[{self.count}]" if self.values.ndim > 1 else ""

    @property
    def dimensions(self) -> str:
        return self.extent if self.constant else f"[{len(self.values)}]{self.extent}"

    @property
    def initialiser(self) -> str:
        form = f"{{:#0{2 + 2 * self.values.itemsize}x}}" if self.c_type == "word_t" else "{:d}"
        return _initialiser(self.values[0] if self.constant else self.values, form)


@dataclass(frozen=True)
class Rom:
    name: str
    row_type: str
    members: list[Member]


def emit_hls(schedule: Schedule) -> dict[str, str]:
    """File name to text. The top function is `ea_accel`."""
    tables = [_layers(schedule), *schedule.tables]
    largest_index = max(*map(len, tables), 8 * schedule.depth, schedule.registers.output_count)
    inputs, outputs = _vectors(schedule)
    facts = {
        "schedule": schedule,
        "sizes": _sizes(schedule),
        "tables": [_rom(table) for table in tables],
        "index_type": _integer_type(bits_for(largest_index), signed=False),
        "inputs": inputs,
        "outputs": outputs,
        "initialiser": _initialiser,
    }
    templates = templates_of(__package__)
    generated = {
        "ea_accel.cpp": "hls_top.cpp.j2",
        "ea_accel_top.h": "hls_top.h.j2",
        "ea_accel_tables.h": "hls_tables.h.j2",
        "ea_accel_tb.cpp": "hls_bench.cpp.j2",
    }
    fixed = sorted([*FIXED.glob("kernel/*.h"), *FIXED.glob("*.tcl")])
    return {
        **{name: templates.get_template(template).render(facts) for name, template in generated.items()},
        **{path.name: path.read_text(encoding="utf-8") for path in fixed},
    }


def _sizes(schedule: Schedule) -> dict[str, int]:
    """No memory has fewer than two places, since HLS would make it a register, which has no storage to bind."""
    array = schedule.array
    return {
        "ROWS": array.rows,
        "COLUMNS": array.columns,
        "LANES": array.lanes,
        "DIAGONALS": array.diagonals,
        "LAYERS": len(schedule.layers),
        "BANKS": schedule.banks,
        "DEPTH": schedule.depth,
        "WEIGHT_SLOTS": max(schedule.weight_slots, 2),
        "INPUT_SLOTS": max(schedule.input_slots, 2),
        "OUTPUT_LINES": max(-(-schedule.registers.output_count // array.lanes), 2),
        "SUM_BITS": schedule.sum_bits,
        "VALUE_BITS": schedule.value_bits,
        "DIVIDEND_BITS": bits_for(255 * schedule.largest_count),
        "RECIPROCAL_SHIFT": schedule.reciprocal_shift,
    }


def _layers(schedule: Schedule) -> Table[LayerRow]:
    table: Table[LayerRow] = Table("layer")
    for plan in schedule.layers:
        counts = plan.first_pass, plan.passes, plan.steps, plan.first_weight, plan.results
        table.rows.append(LayerRow(*counts, plan.target.start, plan.target.stop))
    return table


def _rom(table: Table[Any]) -> Rom:
    def packed(weights: Array) -> Array:
        """A word of filters for each bus and input lane."""
        return np.ascontiguousarray(weights, np.int8).reshape(len(weights), -1).view(f"<u{weights.shape[-1]}")

    members = [
        Member(name, packed(field.values) if table.name == "weight" else field.values)
        for name, field in table.fields.items()
    ]
    return Rom(table.name, type(table.rows[0]).__name__.removesuffix("Row"), members)


def _vectors(schedule: Schedule) -> tuple[Array, Array]:
    """Seeded input words, from all zeros to the largest that each value can be, and the outputs that they give."""
    graph, rng = schedule.graph, np.random.default_rng(0)
    calls = min(max(_BENCH_CYCLES // schedule.cycles, _FEWEST_CALLS), _MOST_CALLS)
    shape, largest = (calls, graph.tensors[graph.input].size), graph.largest(graph.input)
    present = rng.random(shape) < np.linspace(0, 1, calls)[:, None]
    encoded = rng.integers(1, largest, shape, np.uint8, endpoint=True) * present
    encoded[-1] = largest
    return schedule.registers.words(encoded), trace(graph, encoded)[graph.output]


def _integer_type(bits: int, signed: bool) -> str:
    return f"{'' if signed else 'u'}int{max(8, 1 << (bits - 1).bit_length())}_t"


def _initialiser(values: Array, form: str = "{:d}") -> str:
    if values.ndim == 0:
        return form.format(values.item())
    if values.ndim == 1:
        items = ", ".join(map(form.format, values.tolist()))
        if len(items) <= 64:
            return f"{{{items}}}"
        lines = textwrap.wrap(items, 104)
    else:
        lines = [f"{_initialiser(row, form)}," for row in values]
    return "{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"
