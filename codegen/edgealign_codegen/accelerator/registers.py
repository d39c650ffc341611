"""The AXI4-Lite register map, which follows the conventions of Vitis HLS."""

import numpy as np

from ..ir import Array, Graph
from ..ir.interpreter import pack
from ..rendering import templates_of
from .layout import Layout

_SCALAR_BYTES = 0x100


class Registers:
    """Where the accelerator's registers, input and outputs lie on the bus. Offsets are in bytes."""

    control = 0x00
    decision = 0x10
    checksum = 0x20
    signature = 0x30
    START = 1
    DONE = 2
    IDLE = 4

    def __init__(self, graph: Graph, input_layout: Layout) -> None:
        self.input_layout = input_layout
        self.input_bits = 1 if graph.binary_input else 8  # The width of one input value.
        self.input_words = -(-input_layout.size * self.input_bits // 32)
        self.output_count = graph.tensors[graph.output].size
        self.expected_signature = graph.hash & 0xFFFFFFFF
        self.input = 1 << (max(_SCALAR_BYTES, 4 * self.input_words, 4 * self.output_count) - 1).bit_length()
        """The input's offset. HLS aligns an array to its size, rounded up to a power of two."""
        self.output = 2 * self.input
        self.address_bits = self.output.bit_length()

    def words(self, encoded: Array) -> Array:
        """What to write from `input` on, for each row of `interpreter.encode`."""
        values = np.pad(encoded, ((0, 0), (0, self.input_layout.size - encoded.shape[1])))
        packed = pack(values) if self.input_bits == 1 else values
        words: Array = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 4)))).view("<u4")
        return words


def emit_header(registers: Registers) -> dict[str, str]:
    """The C header that gives a driver these offsets, by file name."""
    name = "ea_accel_registers.h"
    return {name: templates_of(__package__).get_template(f"{name}.j2").render(registers=registers)}
