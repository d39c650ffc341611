"""The AXI4-Lite register map, which follows the conventions of Vitis HLS."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..ir import Array
from ..ir.interpreter import pack
from ..rendering import templates_of
from .layout import Layout

_SCALAR_BYTES = 0x100


@dataclass(frozen=True, eq=False)
class Registers:
    """Where the accelerator's registers, input and outputs lie on the bus. Offsets are in bytes."""

    input_layout: Layout
    input_bits: int  # The width of one input value.
    output_count: int
    expected_signature: int

    control: ClassVar = 0x00
    decision: ClassVar = 0x10
    checksum: ClassVar = 0x20
    signature: ClassVar = 0x30
    START: ClassVar = 1
    DONE: ClassVar = 2
    IDLE: ClassVar = 4

    @property
    def input_words(self) -> int:
        return -(-self.input_layout.size * self.input_bits // 32)

    @property
    def input(self) -> int:
        """The input's offset. HLS aligns an array to its size, rounded up to a power of two."""
        return 1 << (max(_SCALAR_BYTES, 4 * self.input_words, 4 * self.output_count) - 1).bit_length()

    @property
    def output(self) -> int:
        return 2 * self.input

    @property
    def address_bits(self) -> int:
        return self.output.bit_length()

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
