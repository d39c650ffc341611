"""For processors: replaces the layers that read a binary input by tables indexed by its bytes."""

from dataclasses import replace

import numpy as np

from ..ir import Array, Axis, Graph, Window
from ..ir.weighted import Conv, Lookup

# Larger tables would miss the cache, or crowd a microcontroller's flash, for little gain.
TABLE_BYTES = 64 * 1024

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def tabulate(graph: Graph) -> Graph:
    first = graph.ops[0]
    if not graph.binary_input or not isinstance(first, Conv) or len(graph.readers(graph.input)) > 1:
        return graph
    if (window := _over_bytes(first.window)) is None:
        return graph
    lookup = _two_layers(graph, first, window) or _lookup(graph, (first,), window, _BITS)
    if lookup is None:
        return graph
    return graph.with_ops([lookup, *(op for op in graph.ops if op not in lookup.replaces)])


def _over_bytes(window: Window) -> Window | None:
    """The same window over the packed input, if it always starts and ends on a byte's edge."""
    rows, columns, channels = window.rows, window.columns, window.channels
    if rows.size == columns.size == 1 and window.is_pointwise:
        count = -(-channels // 8)
        return Window(rows, Axis(count, 1, count), 1)
    bits = [length * channels for length in (columns.size, columns.kernel, columns.stride if columns.count > 1 else 8)]
    if window.padded or columns.dilation > 1 or any(length % 8 for length in bits):
        return None
    size, kernel, stride = (length // 8 for length in bits)
    return Window(rows, Axis(size, columns.count, kernel, stride), 1)


def _two_layers(graph: Graph, first: Conv, window: Window) -> Lookup | None:
    """A lookup for `first`, its activation and the next layer, if `first` turns each byte into one position."""
    readers = graph.readers(first.output)
    rows, columns = window.rows.size, window.columns.size
    if window.taps > 1 or window.positions != rows * columns or len(readers) != 1:
        return None
    second = readers[0]
    if not isinstance(second, Conv) or second.window.padded:
        return None
    if second.window.input_shape == (rows, columns, first.channels):
        window = replace(second.window, channels=1)
    elif second.window.input_shape[:2] == (1, 1):
        window = Window(Axis(rows, 1, rows), Axis(columns, 1, columns), 1)
    else:
        return None
    depth = len(first.weights)
    features = replace(first, window=Window.pointwise((depth,))).run(_BITS[:, :depth])
    return _lookup(graph, (first, second), window, features)


def _lookup(graph: Graph, replaces: tuple[Conv, ...], window: Window, features: Array) -> Lookup | None:
    """The op that stands for `replaces`, if it fits. `features` is what the last of them reads at a tap, by byte."""
    last = replaces[-1]
    entries = window.taps * 256 * last.channels
    if entries * 2 > TABLE_BYTES:
        return None
    spare_bits = window.taps * features.shape[1] - len(last.weights)
    weights = np.pad(last.weights, ((0, spare_bits), (0, 0))).reshape(window.taps, -1, last.channels)
    tables, bias = features.astype(float) @ weights, last.bias
    if graph.integer:
        # With no negative entry, 16-bit sums can share a word without carrying into each other.
        least = tables.min(axis=1, keepdims=True)
        tables, bias = tables - least, bias + least.sum(axis=(0, 1)).astype(np.int64)
        tables = tables.astype(np.uint16 if tables.max(axis=1).sum(axis=0).max() < 2**16 else np.int32)
    else:
        tables = tables.astype(np.float32)
    if tables.nbytes > TABLE_BYTES:
        return None
    name = " + ".join(op.name for op in replaces)
    return Lookup(name, replaces[0].inputs, last.output, window, bias, last.finish, tables, replaces)
