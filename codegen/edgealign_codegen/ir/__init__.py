"""The intermediate representation: a list of ops over named tensors.

Tensors are row-major. An op views its input through a `Window`, so reshaping needs no op, and a dense layer is a
convolution with a 1x1 window. Most ops compute one sum for each output element and then finish it:

    Conv         sum = bias + (weights . window), where padding holds the input's zero point
    Depthwise    the same, over one channel of the window
    Pool         sum = bias + the largest or the mean of the window, padding left out. In an integer graph that value
                       is multiplied by POOL_UNIT first, and the mean rounds down
    Add          sum = bias + (weights . inputs)
    Concatenate  sum = bias + weight * value, with the bias and weight of the input that the value comes from
    float        output = clamp(floor(sum) if floor else sum, low, high)
    integer      output = clamp((sum * multiplier) >> shift, low, high), where >> rounds down

The others, each a `Direct`, say what they compute. A mask is a tensor with 1 for each real step and 0 for padding.

An integer tensor stands for (value - zero_point) * scale. Zero points and rounding are already folded into the bias.
Weights are int8, hidden tensors uint8 and the output int32; `check` proves that nothing above overflows 32 bits.
"""

import dataclasses
import enum
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..toolchain.cache import digest

Array: TypeAlias = NDArray[Any]

POOL_UNIT = 256
INT32_MAX = 2**31 - 1


class DType(enum.Enum):
    BIT = "bit"
    UINT8 = "uint8"
    INT32 = "int32"
    FLOAT32 = "float32"


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    dtype: DType = DType.FLOAT32
    scale: float = 1.0
    zero_point: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return -(-self.size * {DType.BIT: 1, DType.UINT8: 8}.get(self.dtype, 32) // 8)


@dataclass(frozen=True)
class Axis:
    """Output `i` of `count` reads the inputs `i * stride - before + k * dilation`, for each `k` below `kernel`."""

    size: int
    count: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0

    @property
    def reach(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def after(self) -> int:
        return max((self.count - 1) * self.stride + self.reach - self.before - self.size, 0)


@dataclass(frozen=True)
class Window:
    rows: Axis
    columns: Axis
    channels: int

    @classmethod
    def pointwise(cls, shape: tuple[int, ...]) -> "Window":
        """Reads the last axis of `shape` at each position of the others."""
        positions = math.prod(shape[:-1])
        return cls(Axis(positions, positions), Axis(1, 1), shape[-1])

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.rows.size, self.columns.size, self.channels

    @property
    def positions(self) -> int:
        return self.rows.count * self.columns.count

    @property
    def taps(self) -> int:
        return self.rows.kernel * self.columns.kernel

    @property
    def output_grid(self) -> tuple[int, int]:
        return self.rows.count, self.columns.count

    @property
    def is_pointwise(self) -> bool:
        """Whether each output position reads its own input position, and no other."""
        axes = self.rows, self.columns
        return not self.padded and all(axis.kernel == 1 and axis.count == axis.size for axis in axes)

    @property
    def padded(self) -> bool:
        return any(axis.before or axis.after for axis in (self.rows, self.columns))


@dataclass(frozen=True)
class Activation:
    floor: bool = False
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True, eq=False)
class Rescale:
    """`multiplier` and `shift` have the shape of the op's bias."""

    multiplier: Array
    shift: Array
    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    inputs: tuple[str, ...]
    output: str
    window: Window
    bias: Array
    finish: Activation | Rescale

    @property
    def channels(self) -> int:
        """Of the output."""
        return len(self.bias)

    @property
    def macs(self) -> int:
        return 0


@dataclass(frozen=True, eq=False)
class Weighted(Op):
    weights: Array  # (inputs to one sum, output channels)

    @property
    def macs(self) -> int:
        return self.window.positions * self.weights.size


@dataclass(frozen=True, eq=False)
class Conv(Weighted):
    """Its weights have a row for each channel of each tap."""


@dataclass(frozen=True, eq=False)
class Depthwise(Weighted):
    """Its weights have a row for each tap. With a 1x1 window it scales and offsets each channel, or pads."""

    @property
    def copies(self) -> int:
        """How many neighbouring output channels read the same input channel."""
        return self.channels // self.window.channels


@dataclass(frozen=True, eq=False)
class SameChannels(Op):
    """Has no bias for each channel, and as a rule keeps its window's channels."""

    @property
    def channels(self) -> int:
        return self.window.channels


@dataclass(frozen=True, eq=False)
class Pool(SameChannels):
    """With a 1x1 window this is an activation on its own.

    A mean may take a mask as its second input. It then leaves masked cells out, and is 0 if none is left.
    """

    average: bool


@dataclass(frozen=True, eq=False)
class Merge(SameChannels):
    """Its window is over its output."""

    weights: Array  # (inputs,)


@dataclass(frozen=True, eq=False)
class Add(Merge):
    pass


@dataclass(frozen=True, eq=False)
class Concatenate(Merge):
    widths: tuple[int, ...]  # How many of each position's channels each input gives.


@dataclass(frozen=True, eq=False)
class Direct(SameChannels):
    """Makes no use of a bias. Its `finish` only states the bounds of its output."""


@dataclass(frozen=True)
class Function:
    name: str  # A key of `curves.CURVES`.
    alpha: float = 0.0


@dataclass(frozen=True, eq=False)
class Curve(Direct):
    """A function of each value. An integer graph reads it from `table`."""

    function: Function
    table: Array | None = None  # (256,)


@dataclass(frozen=True, eq=False)
class Softmax(Direct):
    """Over each position's channels.

    In an integer graph each value has the share `table[largest - value]` of `finish.high`, rounded to nearest.
    """

    table: Array | None = None  # (256,)


@dataclass(frozen=True, eq=False)
class Mask(Direct):
    """Masks each position whose channels all equal `padding`."""

    padding: float

    @property
    def channels(self) -> int:
        return 1


@dataclass(frozen=True, eq=False)
class Embed(Direct):
    """The row of `table` that each value numbers, or the nearest that exists."""

    table: Array

    @property
    def channels(self) -> int:
        return int(self.table.shape[1])


class Cell(enum.Enum):
    SIMPLE = "simple"
    LSTM = "lstm"
    GRU = "gru"
    GRU_RESET_BEFORE = "gru_reset_before"


@dataclass(frozen=True, eq=False)
class Recurrent(Direct):
    """Runs a cell from a zero state. Its input holds each step's share of the gates' sums, in Keras's order.

    A mask may be its second input. A masked step keeps the state, and gives the last output again or else zeros.
    """

    cell: Cell
    products: tuple[Conv, ...]  # The state's share of the sums. Resetting before takes a second, for the candidate.
    activation: Function
    gate: Function
    backwards: bool  # Reads the last step first.
    sequences: bool  # Gives every output, in the order in which they are made, and not only the last.
    flips: bool  # Reverses that order.
    zeroes_masked: bool

    @property
    def channels(self) -> int:
        return len(self.products[0].weights)

    @property
    def macs(self) -> int:
        return self.window.positions * sum(product.macs for product in self.products)


@dataclass(frozen=True, eq=False)
class Lookup(Op):
    """For processors only: the window is over the bytes of a binary input, and sum = bias + each tap's table row."""

    tables: Array  # (taps, 256, output channels)
    replaces: tuple[Conv, ...]

    @property
    def macs(self) -> int:
        return sum(op.macs for op in self.replaces)


@dataclass(frozen=True, eq=False)
class Graph:
    tensors: Mapping[str, Tensor]
    ops: tuple[Op, ...]  # In an order in which they can run.
    input: str
    output: str
    exact: bool = False  # Proved to equal Keras in float32 on every input.
    sliding: bool = False  # An input is often the last one moved up by some rows. Only the speed depends on it.

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.tensors[self.input].shape

    @property
    def output_shape(self) -> tuple[int, ...]:
        return self.tensors[self.output].shape

    @property
    def output_scale(self) -> float:
        return self.tensors[self.output].scale

    @property
    def integer(self) -> bool:
        return self.tensors[self.output].dtype is DType.INT32

    @property
    def binary_input(self) -> bool:
        return self.tensors[self.input].dtype is DType.BIT

    @property
    def hash(self) -> int:
        """64 bits that cover what the graph computes, and none of its names."""
        order = [self.input, *(op.output for op in self.ops)]
        wiring = [[order.index(name) for name in op.inputs] for op in self.ops]
        parts = (wiring, *(self.tensors[name] for name in order), *self.ops)
        return int(digest(text for part in parts for text in _content(part))[:16], 16)

    def readers(self, tensor: str) -> list[Op]:
        return [op for op in self.ops if tensor in op.inputs]

    def largest(self, tensor: str) -> int:
        """The most that an element of a binary or uint8 tensor can be."""
        for op in self.ops:
            if op.output == tensor:
                return int(op.finish.high)
        return 1 if self.binary_input else 255

    def with_ops(self, ops: list[Op]) -> "Graph":
        """Drops the tensors that `ops` no longer make."""
        names = (self.input, *(op.output for op in ops))
        return dataclasses.replace(self, ops=tuple(ops), tensors={name: self.tensors[name] for name in names})


def _content(value: Any) -> Iterator[str | bytes]:
    if dataclasses.is_dataclass(value):
        yield type(value).__name__
        for field in dataclasses.fields(value):
            if field.name not in ("name", "inputs", "output"):
                yield from _content(getattr(value, field.name))
    elif isinstance(value, np.ndarray):
        yield value.astype("<f8").tobytes()
    elif isinstance(value, tuple) and any(map(dataclasses.is_dataclass, value)):
        for item in value:
            yield from _content(item)
    else:
        yield str(value)
