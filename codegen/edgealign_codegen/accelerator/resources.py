"""What a schedule's Verilog takes of a 7-series FPGA, estimated without running a tool."""

import math
from typing import NamedTuple

from .schedule import Schedule
from .tables import bits_for
from .verilog import Rom, roms

# The shapes of half a BRAM36, as (depth, width).
_BLOCK_SHAPES = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))
_LUT_DEPTH = 64
_DEEPEST_IN_LUTS = 256


class Resources(NamedTuple):
    luts: int = 0
    flip_flops: int = 0
    dsps: int = 0
    brams: float = 0  # Block RAMs of 36 kilobits.

    def beyond(self, budget: "Resources") -> list[str]:
        titles = ("LUTs", "flip-flops", "DSPs", "block RAMs")
        rows = zip(titles, self, budget, strict=True)
        return [f"{need:,g} {title} where {left:,g} are left" for title, need, left in rows if need > left]


def estimate(schedule: Schedule) -> Resources:
    tables = roms(schedule)
    parts = [_array(schedule), _buffer(schedule), _finishing(schedule, tables), *map(_rom, tables.values())]
    return Resources(*map(sum, zip(*parts, strict=True)))


def _blocks(depth: int, width: int) -> float:
    return min(math.ceil(depth / deep) * math.ceil(width / wide) for deep, wide in _BLOCK_SHAPES) / 2


def _lut_memory(depth: int, width: int) -> int:
    """How many LUTs a distributed RAM takes. Four hold 32 words of 6 bits, or 64 of 3."""
    return 4 * math.ceil(width / 6) if depth <= 32 else 4 * math.ceil(width / 3) * math.ceil(depth / _LUT_DEPTH)


def _multiplier(signed_bits: int, other_signed_bits: int) -> int:
    narrow, wide = sorted((signed_bits, other_signed_bits))
    return math.ceil(max(wide - 8, 1) / 17) * math.ceil((narrow - 1) / 17)


def _array(schedule: Schedule) -> Resources:
    array, sum_bits = schedule.array, schedule.sum_bits
    lanes, elements = array.lanes, array.rows * array.columns
    bus, word = 8 * lanes**2, 9 * lanes
    scratch = _lut_memory(schedule.weight_slots, bus) + _lut_memory(schedule.input_slots, word)
    luts = scratch + 2 * bus + word + 26 * lanes * (lanes - 1) + 3 * lanes * sum_bits
    flip_flops = lanes * (2 * sum_bits + 19) + bus
    skews = (array.rows - 1) * (bus + array.columns * word) * 2
    totals = array.columns * lanes * sum_bits
    return Resources(elements * luts + totals, elements * flip_flops + skews + totals, elements * lanes**2 // 2)


def _buffer(schedule: Schedule) -> Resources:
    array, banks, word = schedule.array, schedule.banks, 8 * schedule.array.lanes
    routing = word * (array.diagonals * (2 + banks // 3) + banks * (2 + array.columns // 3))
    if schedule.depth > _LUT_DEPTH:
        return Resources(routing, array.diagonals * word, brams=banks * _blocks(schedule.depth, word * 9 // 8))
    return Resources(routing + banks * _lut_memory(schedule.depth, word), (array.diagonals + banks) * word)


def _finishing(schedule: Schedule, tables: dict[str, Rom]) -> Resources:
    """What the rescaling of sums takes, with the outputs, the sequencer and the registers."""
    array, bits, multiplier = schedule.array, schedule.value_bits, schedule.rescales.fields["multiplier"]
    values = array.columns * array.lanes
    dsps = 0 if multiplier.values.max() == 1 else _multiplier(schedule.sum_bits, multiplier.bits + 1)
    if "divisor" in tables:
        dsps += _multiplier(bits_for(255 * schedule.largest_count) + 1, tables["divisor"].ports[0].bits + 1)
    outputs = array.lanes * _lut_memory(math.ceil(schedule.registers.output_count / array.lanes), bits)
    luts = values * (3 * bits + 20) + array.lanes * 8 * bits + outputs + 400
    return Resources(luts, values * (bits + 8) + array.lanes * 4 * bits + 500, values * dsps)


def _rom(rom: Rom) -> Resources:
    if rom.name == "weight" or rom.depth > _DEEPEST_IN_LUTS:
        return Resources(brams=_blocks(rom.depth, rom.width))
    return Resources(rom.width * math.ceil(rom.depth / _LUT_DEPTH), rom.width)
