"""Lays a graph's sweeps out in memory and in time. Nothing is decided at run time, so the cycle count is exact."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..ir import INT32_MAX, Array, Graph, memory
from ..ir.combining import POOL_UNIT
from .array import ArraySize
from .finishing import Finish
from .layout import NOTHING, Layout
from .placement import PlacedLayer, Step, Sweep, place_layers
from .registers import Registers
from .tables import Divisor, Pass, Read, Scaling, Table, Weights, Write, bits_for


class Stages:
    """The cycle, counted from a step's issue, in which each part of hls_accel/rtl takes it in."""

    def __init__(self, array: ArraySize, divides: bool) -> None:
        self.buffer, self.array = 2, 4
        self.finish = 8 + array.rows
        self.scale = self.finish + divides
        self.store = self.scale + 2
        self.done = self.store + bits_for(array.lanes - 1)


@dataclass(frozen=True)
class LayerPlan:
    name: str
    first_pass: int
    passes: int
    first_weight: int
    weight_reads: int
    steps: int
    results: int
    input_reads: int  # How many words it reads, over all the banks.
    pause: int
    target: range  # The addresses of its output in every bank.


class Schedule:
    """A graph's run on one array, as tables. A tensor's row `i` is in bank `i % banks`, and the input in every bank."""

    def __init__(self, graph: Graph, array: ArraySize) -> None:
        if not graph.integer:
            raise InputError("the accelerator computes in integers. Use --precision int8, with --calibration.")
        self.graph, self.array = graph, array
        self._layers = layers = place_layers(graph, array)
        self.registers = Registers(graph, layers[0].source)

        # Rows that are a stride apart must not meet in one bank.
        strides = math.lcm(*(layer.row_stride for layer in layers[1:]))
        self.banks = next(count for count in itertools.count(array.diagonals) if math.gcd(count, strides) == 1)
        self._regions, self.depth = self._place_tensors()

        counts = [int(sweep.counts.max()) for layer in layers for sweep in layer.sweeps if sweep.counts is not None]
        self.largest_count = max(counts, default=0)
        self.reciprocal_shift = (255 * self.largest_count**2).bit_length()
        """Enough fractional bits that rounding a reciprocal up never carries a mean of bytes past a whole number."""
        self.stages = Stages(array, divides=bool(counts))
        self.sum_bits, self.value_bits = self._widths()

        self.passes: Table[Pass] = Table("pass")
        self.steps: Table[Step] = Table("step")
        self.reads: Table[Read] = Table("read")
        self.writes: Table[Write] = Table("write")
        self.rescales: Table[Scaling] = Table("rescale")
        self.divisors: Table[Divisor] = Table("divisor")
        self.weights: Table[Weights] = Table("weight")
        self.tables = self.passes, self.steps, self.reads, self.writes, self.rescales, self.divisors, self.weights
        self.divisors.place([Divisor((0,) * array.columns)])
        self.layers = [self._add_layer(number) for number in range(len(layers))]
        self.passes.rows[-1] = self.passes.rows[-1]._replace(final_pass=True)
        self.input_slots = 1 + max(step.input_slot for step in self.steps.rows)
        self.weight_slots = 1 + max(step.weight_slot for step in self.steps.rows)

    @property
    def cycles(self) -> int:
        """How many cycles one call keeps the accelerator busy."""
        return sum(layer.pause + layer.steps for layer in self.layers) + self.stages.done

    def _place_tensors(self) -> tuple[list[range], int]:
        input_depth = -(-4 * self.registers.input_words // self.array.lanes)
        hidden = [layer.target for layer in self._layers[:-1]]
        sizes = [-(-len(target) // self.banks) * target.shape[1] for target in hidden]
        offsets, size = memory.plan(memory.Buffer(str(at), words, at, at + 1) for at, words in enumerate(sizes))
        starts = [input_depth + offsets[str(at)] for at in range(len(sizes))]
        regions = [range(start, start + words) for start, words in zip(starts, sizes, strict=True)]
        return [*regions, range(0)], max(input_depth + size, 2)

    def _widths(self) -> tuple[int, int]:
        """The bits of a sum and of a scaled value. The IR proves that 32 always suffice."""
        finishes = [layer.finish for layer in self._layers]
        one_step = 16 + bits_for(self.array.lanes - 1)
        sum_bits = min(max(1 + bits_for(max(each.largest_sum for each in finishes)), one_step + 1), 32)
        clamps = [abs(end) for each in finishes for end in (each.low, each.high) if abs(end) < INT32_MAX]
        largest = max(*clamps, *(each.largest_scaled for each in finishes), 255)
        return sum_bits, min(max(1 + bits_for(largest), sum_bits), 32)

    def _add_layer(self, number: int) -> LayerPlan:
        layer = self._layers[number]
        if pause := self._pause(self._layers[number - 1], layer) if number else 0:
            self.passes.rows.append(Pass(last_step=pause - 1))
        first_pass, first_weight = len(self.passes), len(self.weights)
        self.passes.rows += [self._pass(number, sweep) for sweep in layer.sweeps]
        steps = [step for sweep in layer.sweeps for step in sweep.steps]
        return LayerPlan(
            layer.name,
            first_pass,
            len(layer.sweeps),
            first_weight,
            weight_reads=len(self.weights) - first_weight,
            steps=len(steps),
            results=sum(step.last for step in steps),
            input_reads=sum(int((_fetches(sweep)[1] != NOTHING).sum()) for sweep in layer.sweeps),
            pause=pause,
            target=self._regions[number],
        )

    def _pause(self, before: PlacedLayer, layer: PlacedLayer) -> int:
        """The least wait after which `layer` reads nothing that `before` has yet to store."""
        never = -sum(len(sweep.steps) for sweep in before.sweeps)
        issued, now = np.full((len(before.target) + 1, before.target.shape[1]), never), never
        for sweep in before.sweeps:
            rows = sweep.target_rows[sweep.target_rows != NOTHING]
            for at, step in enumerate(sweep.steps):
                if step.last:
                    issued[rows, sweep.target_word + step.write_offset] = now + at
            now += len(sweep.steps)

        pause, latency = 0, self.stages.store + 1 - self.stages.buffer
        for sweep in layer.sweeps:
            if now >= latency:
                break
            times, rows, words = _fetches(sweep)
            ready = np.where(rows == NOTHING, 0, issued[rows, words[:, None]] + latency)
            pause = max(pause, int((ready.max(axis=1) - times).max()) - now)
            now += len(sweep.steps)
        return pause

    def _pass(self, number: int, sweep: Sweep) -> Pass:
        layer, final = self._layers[number], number == len(self._layers) - 1
        if sweep.weights is not None:
            self.weights.rows += map(Weights, sweep.weights)
        stored = sweep.target_rows[: 0 if final else None]
        return Pass(
            last_step=len(sweep.steps) - 1,
            first_step=self.steps.place(sweep.steps),
            active=True,
            read=self.reads.place([self._read(number, rows) for rows in sweep.source_rows]),
            write=self.writes.place([Write(*self._route(stored, layer.target, self._regions[number].start))]),
            write_offset=layer.target[sweep.target_rows[0], sweep.target_word, 0] if final else sweep.target_word,
            rescale=self.rescales.place([self._scaling(layer.finish, sweep.channels)]),
            divisor=0 if sweep.counts is None else self.divisors.place([self._divisor(row) for row in sweep.counts]),
            zero_point=layer.finish.zero_point,
            load=sweep.weights is not None,
            bits=number == 0 and self.graph.binary_input,
            dense=layer.dense,
            maximum=layer.maximum,
            final_layer=final,
        )

    def _route(
        self, rows: Array, layout: Layout, start: int, everywhere: bool = False
    ) -> tuple[tuple[bool, ...], tuple[int, ...], tuple[int, ...]]:
        """For each bank: whether it holds one of `rows`, that row's address, and its place in `rows`."""
        enable, base, places = [False] * self.banks, [0] * self.banks, [0] * self.banks
        for place, row in enumerate(rows.tolist()):
            if row != NOTHING:
                line, bank = (row, place) if everywhere else divmod(row, self.banks)
                assert not enable[bank], "two rows meet in one bank"
                enable[bank], base[bank], places[bank] = True, start + line * layout.shape[1], place
        return tuple(enable), tuple(base), tuple(places)

    def _read(self, number: int, rows: Array) -> Read:
        start = self._regions[number - 1].start if number else 0
        enable, base, diagonals = self._route(rows, self._layers[number].source, start, everywhere=number == 0)
        banks = {diagonal: bank for bank, diagonal in enumerate(diagonals) if enable[bank]}
        every = range(self.array.diagonals)
        return Read(enable, base, tuple(each in banks for each in every), tuple(banks.get(each, 0) for each in every))

    def _scaling(self, finish: Finish, channels: Array) -> Scaling:
        most = (1 << self.value_bits - 1) - 1
        multiplier, offset, shift = (
            tuple(each[channels].tolist()) for each in (finish.multiplier, finish.offset, finish.shift)
        )
        used = tuple((channels != NOTHING).tolist())
        return Scaling(used, multiplier, offset, shift, max(finish.low, -most), min(finish.high, most))

    def _divisor(self, counts: Array) -> Divisor:
        return Divisor(tuple(-(-(POOL_UNIT << self.reciprocal_shift) // count) for count in counts.tolist()))


def _fetches(sweep: Sweep) -> tuple[Array, Array, Array]:
    """For each step that reads memory: its place in the sweep, the row on each diagonal, and the word."""
    times, folds, words = np.array([(at, step.fold, step.word) for at, step in enumerate(sweep.steps) if step.fetch]).T
    return times, sweep.source_rows[folds], words
