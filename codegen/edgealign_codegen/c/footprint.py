"""What a graph costs on a microcontroller."""

from dataclasses import dataclass

from ..ir import Graph
from ..ir.weighted import Conv
from .layout import KernelCall, Layout

# Generous for a Cortex-M7 at -O2.
_LAYER_CODE_BYTES = 1024
_IN_FOURS_BYTES = 1536
# SMLAD's loops are unrolled over this many inputs. Each takes code to widen it, and more if the weights are 16-bit.
_UNROLLED_INPUTS = 256
_WIDENING_BYTES, _WIDE_INPUT_BYTES = 8, 28
_SLIDING_GROWTH = 1.5


@dataclass(frozen=True)
class LayerCost:
    name: str
    output_shape: tuple[int, ...]
    macs: int  # As Keras counts them; a tabulated layer makes none at run time.
    flash_bytes: int
    ram_bytes: int  # Of the arena that is in use while the layer runs.


@dataclass(frozen=True)
class Footprint:
    layers: tuple[LayerCost, ...]
    code_bytes: int  # An estimate; the rest is exact.
    arena_bytes: int
    io_bytes: int

    @property
    def flash_bytes(self) -> int:
        return sum(layer.flash_bytes for layer in self.layers) + self.code_bytes

    @property
    def ram_bytes(self) -> int:
        return self.arena_bytes + self.io_bytes


def footprint(graph: Graph) -> Footprint:
    layout = Layout(graph)
    return Footprint(
        layers=tuple(_cost(layout, step, layer) for step, layer in enumerate(layout.layers)),
        code_bytes=sum(_code_bytes(layout, layer) for layer in layout.layers),
        arena_bytes=layout.arena_bytes,
        io_bytes=graph.tensors[graph.input].bytes + graph.tensors[graph.output].bytes,
    )


def _cost(layout: Layout, step: int, layer: KernelCall) -> LayerCost:
    op = layer.op
    arrays = (constants for part in (layer, *layer.products) for constants in part.constants.values())
    flash = sum(each.scalar.size * each.item_bytes for each in arrays if each.scalar is not None)
    live = sum(buffer.size for buffer in layout.buffers if buffer.first <= step <= buffer.last)
    ram = live * layout.value_bytes + 2 * layer.widened_values
    return LayerCost(op.name, layout.graph.tensors[op.output].shape, op.macs, flash, ram)


def _code_bytes(layout: Layout, layer: KernelCall) -> int:
    code = _LAYER_CODE_BYTES * (3 if layer.products else 1) + _IN_FOURS_BYTES * layer.in_fours
    if isinstance(layer.op, Conv) and layout.graph.integer:
        unrolled = min(len(layer.op.weights), _UNROLLED_INPUTS)
        code += unrolled * (_WIDE_INPUT_BYTES if layer.wide_weights else _WIDENING_BYTES)
    return round(code * _SLIDING_GROWTH) if layer in layout.sliding else code
