"""Cuts each layer into sweeps of the array.

In a sweep of a convolution, the element in row r and column c convolves filter row r with input row c + r, for one
group of filters. Its column adds up to output row c. A kernel that is taller than the array, or strided, is folded:
each element then interleaves several filter rows. Pooling is the same with one row of the array and weights that
select. In a dense layer each column takes its own inputs and weights, and the columns are added up.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeGuard

import numpy as np

from ..errors import InputError
from ..ir import Array, Axis, Graph, Op, Window
from ..ir.combining import Pool
from ..ir.weighted import Conv
from . import layout
from .array import ArraySize
from .finishing import Finish, finish_of, inside, unchanged
from .layout import NOTHING, Layout


class Step(NamedTuple):
    """One cycle of a sweep."""

    fold: int
    word: int
    first: bool
    last: bool
    fetch: bool = True  # The input word comes from memory. Otherwise the element still has it.
    input_slot: int = 0
    first_use: bool = True  # In a sweep that loads weights, these come from memory.
    weight_slot: int = 0
    write_offset: int = 0
    divisor: int = 0


@dataclass(frozen=True, eq=False)
class Sweep:
    steps: tuple[Step, ...]
    source_rows: Array  # (folds, diagonals)
    target_rows: Array  # (columns,)
    target_word: int
    channels: Array  # (lanes,)
    weights: Array | None  # (first uses, buses, input lanes, filters), or None if the elements already hold them.
    counts: Array | None = None  # (divisors, columns), for a mean that divides.


@dataclass(frozen=True, eq=False)
class PlacedLayer:
    name: str
    source: Layout
    target: Layout
    finish: Finish
    sweeps: list[Sweep]
    dense: bool = False
    maximum: bool = False
    row_stride: int = 1


def place_layers(graph: Graph, array: ArraySize) -> list[PlacedLayer]:
    layers: list[PlacedLayer] = []
    source, previous = _input_layout(graph, array.lanes), graph.input
    for op in graph.ops:
        if op.inputs != (previous,) or not isinstance(op, Conv | Pool):
            raise InputError(f'layer "{op.name}" is not supported by the accelerator. See docs/accelerator.md.')
        if _is_dense(op):
            layers.append(_dense(graph, op, source, array))
        else:
            if not layout.fit(op.window, source):
                layers.append(_reshape(op, source, array))
                source = layers[-1].target
            layers.append(_sliding(graph, op, source, array))
        source, previous = layers[-1].target, op.output
    return layers


def _is_dense(op: Op) -> TypeGuard[Conv]:
    return isinstance(op, Conv) and op.window.positions == 1


def _input_layout(graph: Graph, lanes: int) -> Layout:
    """The input's layout, packed as for the C. Unless its rows are whole words, the first layer must reshape it."""
    tensor = graph.tensors[graph.input]
    if _is_dense(graph.ops[0]) or len(tensor.shape) == 1 or tensor.size // tensor.shape[0] % lanes:
        return layout.vector(tensor.size, lanes)
    return layout.by_position(tensor.shape[0], 1, tensor.size // tensor.shape[0], lanes)


def _padded(values: Array, length: int) -> Array:
    return np.concatenate([values, np.full((length - len(values), *values.shape[1:]), NOTHING)])


def _with_zeros(matrix: Array) -> Array:
    """The matrix with a last row and column of zeros, so that NOTHING as an index gives 0."""
    return np.pad(matrix, ((0, 1), (0, 1)))


def _dense(graph: Graph, op: Conv, source: Layout, array: ArraySize) -> PlacedLayer:
    size = graph.tensors[op.inputs[0]].size
    taps = op.window.patches(np.arange(size), NOTHING).ravel()
    matrix = np.zeros((size, op.channels), np.int8)
    matrix[taps[taps != NOTHING]] = op.weights[taps != NOTHING]
    matrix = _with_zeros(matrix)
    target = layout.vector(op.channels, array.lanes)
    sweeps = _across_columns(source, target, array, lambda inputs, outputs: matrix[:, outputs][inputs], sparse=False)
    return PlacedLayer(op.name, source, target, finish_of(graph, op), list(sweeps), dense=True)


def _reshape(op: Op, source: Layout, array: ArraySize) -> PlacedLayer:
    """Moves values into the rows that `op` expects, as a dense layer whose weights select."""

    def selection(inputs: Array, outputs: Array) -> Array:
        chosen: Array = (inputs[..., None] == outputs) & (outputs != NOTHING)
        return chosen.view(np.int8)

    target = layout.by_position(*op.window.input_shape, array.lanes)
    sweeps = list(_across_columns(source, target, array, selection, sparse=True))
    return PlacedLayer(f"reshape for {op.name}", source, target, unchanged(target.max() + 1), sweeps, dense=True)


def _across_columns(
    source: Layout, target: Layout, array: ArraySize, weights_of: Callable[[Array, Array], Array], sparse: bool
) -> Iterator[Sweep]:
    """A sweep for each word of the target."""
    folds, words = -(-len(source) // array.columns), source.shape[1]
    rows = _padded(np.arange(len(source)), folds * array.columns).reshape(folds, array.columns)
    source_rows = _padded(rows.T, array.diagonals).T
    by_bus = _padded(source, len(source) + 1)[_padded(rows.T, array.buses)]
    inputs = np.moveaxis(by_bus, 0, 2).reshape(folds * words, array.buses, array.lanes)

    @cache
    def steps(used: tuple[int, ...]) -> tuple[Step, ...]:
        return tuple(Step(at // words, at % words, first=at == used[0], last=at == used[-1]) for at in used)

    for row, word in np.ndindex(target.shape[:2]):
        weights = weights_of(inputs, target[row, word])
        used = np.flatnonzero(weights.any(axis=(1, 2, 3))) if sparse else np.arange(len(weights))
        target_rows = _padded(np.array([row]), array.columns)
        yield Sweep(steps(tuple(used.tolist())), source_rows, target_rows, word, target[row, word], weights[used])


def _sliding(graph: Graph, op: Op, source: Layout, array: ArraySize) -> PlacedLayer:
    window, finish, final = layout.fit(op.window, source), finish_of(graph, op), op.output == graph.output
    assert window
    groups = layout.vector(op.channels, array.lanes)[:, 0]
    folds = _folds(window.rows, array.rows if isinstance(op, Conv) else 1)
    matrix = _with_zeros(op.weights if isinstance(op, Conv) else np.eye(op.channels, dtype=np.int8))
    column_counts, divisors = np.unique(inside(window.columns) * finish.divides, return_inverse=True)
    # Only the first column is wired to the outputs.
    strips = list(_strips(window.rows, folds, array, 1 if final else array.columns))

    @cache
    def program(pooled: tuple[int, ...] | None) -> tuple[tuple[Step, ...], Array]:
        reads = [_reads(window, source[0], folds, array, x, pooled) for x in range(window.columns.count)]
        return _allocate(reads, op.channels if final else len(groups), divisors.tolist())

    sweeps = []
    for group, channels in enumerate(groups):
        steps, taps = program(None if isinstance(op, Conv) else tuple(channels))
        weights: Array | None = matrix[:, channels][taps]
        for source_rows, target_rows in strips:
            counts = np.outer(column_counts, inside(window.rows)[target_rows]) if finish.divides else None
            sweeps.append(Sweep(steps, source_rows, target_rows, group, channels, weights, counts))
            weights = None
    target = layout.by_position(window.rows.count, window.columns.count, op.channels, array.lanes)
    maximum = isinstance(op, Pool) and not op.average
    return PlacedLayer(op.name, source, target, finish, sweeps, maximum=maximum, row_stride=window.rows.stride)


def _folds(axis: Axis, height: int) -> dict[int, Array]:
    """By the offset of its first input row, the kernel row that each row of the array holds in a fold."""
    folds: dict[int, Array] = {}
    for kernel_row in range(axis.kernel):
        array_row = kernel_row * axis.dilation // axis.stride % height
        start = kernel_row * axis.dilation - array_row * axis.stride
        folds.setdefault(start, np.full(height, NOTHING))[array_row] = kernel_row
    return folds


def _strips(axis: Axis, folds: dict[int, Array], array: ArraySize, width: int) -> Iterator[tuple[Array, Array]]:
    """For each `width` output rows: the input row on each diagonal in each fold, and each column's output row."""
    for first in range(0, axis.count, width):
        outputs = np.arange(first, min(first + width, axis.count))
        source_rows = np.full((len(folds), array.diagonals), NOTHING)
        for rows, (start, kernel_rows) in zip(source_rows, folds.items(), strict=True):
            diagonals = np.add.outer(outputs - first, np.flatnonzero(kernel_rows != NOTHING)).ravel()
            wanted = (first + diagonals) * axis.stride + start - axis.before
            rows[diagonals] = np.where((wanted >= 0) & (wanted < axis.size), wanted, NOTHING)
        yield source_rows, _padded(outputs, array.columns)


class _Read(NamedTuple):
    fold: int
    word: int
    taps: Array  # (buses, lanes): the row of the weight matrix for each input.


def _reads(
    window: Window, row: Array, folds: dict[int, Array], array: ArraySize, x: int, pooled: tuple[int, ...] | None
) -> list[_Read]:
    """What output column `x` is made from. Padding is skipped."""
    axis = window.columns
    column, channel = np.divmod(row, window.channels)
    tap, between = np.divmod(column - (x * axis.stride - axis.before), axis.dilation)
    seen = (row != NOTHING) & (between == 0) & (tap >= 0) & (tap < axis.kernel)
    # A step adds up its word's lanes, so a maximum must meet its taps one by one.
    parts = [seen] if pooled is None else [seen & np.isin(channel, pooled) & (tap == k) for k in range(axis.kernel)]
    reads = []
    for fold, kernel_rows in enumerate(folds.values()):
        held = _padded(kernel_rows, array.buses)[:, None]
        for part in parts:
            for word in np.flatnonzero(part.any(axis=1)).tolist():
                taps = channel[word] + ((held * axis.kernel + tap[word]) * window.channels if pooled is None else 0)
                reads.append(_Read(fold, word, np.where(part[word] & (held != NOTHING), taps, NOTHING)))
    return reads or [_Read(0, 0, np.full((array.buses, array.lanes), NOTHING))]


def _allocate(outputs: list[list[_Read]], pitch: int, divisors: list[int]) -> tuple[tuple[Step, ...], Array]:
    """Gives inputs and weights their places in the elements, so that a sweep reads each from memory only once."""
    last_use = {(read.fold, read.word): read for reads in outputs for read in reads}
    inputs: dict[tuple[int, int], int] = {}
    free_inputs: list[int] = []
    weights: dict[bytes, int] = {}
    steps, loaded = [], []
    for x, reads in enumerate(outputs):
        for read in reads:
            place, pattern = (read.fold, read.word), read.taps.tobytes()
            if fetch := place not in inputs:
                inputs[place] = heapq.heappop(free_inputs) if free_inputs else len(inputs)
            if first_use := pattern not in weights:
                weights[pattern] = len(weights)
                loaded.append(read.taps)
            ends = read is reads[0], read is reads[-1]
            steps.append(Step(*place, *ends, fetch, inputs[place], first_use, weights[pattern], x * pitch, divisors[x]))
            if last_use[place] is read:
                heapq.heappush(free_inputs, inputs.pop(place))
    return tuple(steps), np.array(loaded)
