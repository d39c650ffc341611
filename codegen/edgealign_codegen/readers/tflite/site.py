"""What an operator's lowering is given: its operands and options, and the graph that it adds to."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgealign_codegen.ir import Activation, Array, Op, Tensor, Window

from .contents import MOST_AXES, FileTensor, Operator, require_small
from .flatbuffer import Table, damaged

# A small file can use one constant many times over, or ask for vast windows.
_MOST_CONSTANT_VALUES, _MOST_WINDOW_VALUES = 1 << 25, 1 << 27
_INNER_SCOPES = re.compile(r"(Tensordot|Repeat|batchnorm|resize)(_\d+)?")  # What TensorFlow opens within a layer.
_FUSED = {0: Activation(), 1: Activation(low=0), 2: Activation(low=-1, high=1), 3: Activation(low=0, high=6)}


class UnsupportedError(Exception):
    """A sound use of an operator that the IR cannot express. The message describes that use."""


@dataclass(frozen=True)
class Coding:
    """How the file holds a tensor in integers: real = (integer - zero_point) * scale, counting integers from 0."""

    scale: float
    zero_point: int
    top: int  # The largest integer.

    @classmethod
    def of(cls, tensor: FileTensor) -> "Coding | None":
        """None for a float tensor."""
        if tensor.type == "float32":
            return None
        if tensor.type not in ("int8", "uint8", "int16") or len(tensor.scales) != 1:
            raise UnsupportedError(f"on {tensor.type} values" + " without one scale" * (tensor.type.endswith("int8")))
        (scale, zero_point), limits = tensor.quantisation(), np.iinfo(tensor.type)
        if not scale.item():
            raise damaged(f"tensor {tensor.number} has a scale of 0")
        return cls(scale.item(), zero_point.item() - limits.min, limits.max - limits.min)

    def narrow(self, clamp: Activation) -> Activation:
        """`clamp`, within the values that can be held."""
        held = -self.zero_point * self.scale, (self.top - self.zero_point) * self.scale
        low, high = np.clip([clamp.low, clamp.high], *held).tolist()
        return Activation(clamp.floor, low, high)


@dataclass(frozen=True)
class Value:
    """A tensor of the graph, seen in a shape that includes the batch."""

    tensor: str
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Constant:
    """Values that are known before the model runs: `values * scales` if they are quantised."""

    values: Array
    scales: Array | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def real(self) -> Array:
        values = self.values.astype(np.float32)
        return values if self.scales is None else np.asarray(values * self.scales.astype(np.float32))


@dataclass
class Draft:
    """A graph in float32 as it is built, with what the file says of its integers. All are by tensor name."""

    tensors: dict[str, Tensor] = field(default_factory=dict)
    ops: list[Op] = field(default_factory=list)
    codings: dict[str, Coding] = field(default_factory=dict)
    weights: dict[str, Constant] = field(default_factory=dict)  # The file's, of the op that makes the tensor.
    numbers: dict[str, int] = field(default_factory=dict)  # In the file.
    constant_values: int = 0

    def spend(self, count: int) -> None:
        """Counts values that are about to be allocated."""
        self.constant_values += count
        require_small(self.constant_values, "the model, counting each use of a constant,", _MOST_CONSTANT_VALUES)


@dataclass(frozen=True)
class Site:
    """One operator of the file."""

    operator: Operator
    draft: Draft
    made: dict[int, Value | Constant]  # By the file's tensor numbers.

    @property
    def name(self) -> str:
        """The layer that it came from. Converters name a tensor `model/layer/op`, and join several with `;`."""
        path = self.operator.outputs[0].name.partition(";")[0].split("/") if self.operator.outputs else []
        scopes = [each for each in path[:-1] if not _INNER_SCOPES.fullmatch(each)]
        words = re.findall("[A-Za-z0-9]+", scopes[-1]) if scopes else []
        fallback = [*re.findall("[a-z0-9]+", self.operator.kind.lower()), str(self.operator.number)]
        return "_".join(words or fallback)[:48]

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            raise damaged(f'layer "{self.name}" ({self.operator.kind}) {fault}')

    def has(self, index: int) -> bool:
        return index < len(self.operator.inputs) and self.operator.inputs[index] is not None

    def operand(self, index: int) -> Value | Constant:
        self.require(self.has(index), f"lacks its input {index}")
        tensor = self.operator.inputs[index]
        assert tensor is not None
        if tensor.number in self.made:
            operand = self.made[tensor.number]
            self.draft.spend(operand.values.size if isinstance(operand, Constant) else 0)
            return operand
        self.require(tensor.stored, f"reads tensor {tensor.number}, which nothing has written")
        if tensor.values is None:
            raise UnsupportedError(f"with constants that are sparse or {tensor.type}")
        self.draft.spend(tensor.values.size)
        if not tensor.is_quantised:
            return Constant(tensor.values)
        scales, zero_points = tensor.quantisation()
        return Constant((tensor.values - zero_points).astype(np.int16 if tensor.values.itemsize == 1 else int), scales)

    def value(self, index: int = 0) -> Value:
        if isinstance(operand := self.operand(index), Constant):
            raise UnsupportedError("of a constant")
        return operand

    def constant(self, index: int) -> Constant:
        if isinstance(operand := self.operand(index), Value):
            raise UnsupportedError("with weights or settings that are computed from the input")
        return operand

    def integers(self, index: int) -> list[int]:
        """A short constant, such as a shape or some axes."""
        values = self.constant(index).values
        self.require(values.dtype.kind == "i" and values.size <= 2 * MOST_AXES, f"has a bad input {index}")
        return [int(each) for each in values.ravel()]

    def axis(self, axis: int, rank: int) -> int:
        self.require(-rank <= axis < rank, f"names axis {axis} of a tensor that has {rank}")
        return axis % rank

    def options(self, kind: str) -> Table:
        operator = self.operator
        if operator.options_kind == "NONE":
            return Table(b"", None, "")
        self.require(operator.options_kind == kind, "has the options of another operator")
        return operator.options

    def fused(self, options: Table, number: int) -> Activation:
        """The activation in field `number` of `options`."""
        if (code := options.number(number, "b")) not in _FUSED:
            raise UnsupportedError("with a fused activation that is not a ReLU")
        return _FUSED[code]

    def add(
        self,
        kind: type[Op],
        inputs: Sequence[Value],
        shape: Sequence[int],
        window: Window,
        /,
        part: str = "",
        **own: Any,
    ) -> Value:
        """Adds an op. `part` names one that prepares an operand, and so keeps that operand's scale."""
        name = stem = f"{self.name}_{part}" if part else self.name
        while name in self.draft.tensors:
            name = f"{stem}_{len(self.draft.ops)}" if name == stem else f"{name}_"
        require_small(math.prod(shape), f'the output of layer "{name}"')
        padded = math.prod(axis.before + axis.size + axis.after for axis in (window.rows, window.columns))
        read = max(padded, window.positions * window.taps) * window.channels
        require_small(read, f'what layer "{name}" reads', _MOST_WINDOW_VALUES)
        own = {"bias": np.zeros(1, np.float32), "finish": Activation(), **own}
        self.require(all(np.isfinite(own.get(key, 0)).all() for key in ("weights", "bias")), "holds NaN or infinity")
        sources = tuple(value.tensor for value in inputs)
        self.draft.ops.append(kind(name=name, inputs=sources, output=name, window=window, **own))
        self.draft.tensors[name] = Tensor(without_batch(tuple(shape)))
        if not part:
            self.record(name)
            if self.draft.numbers.get(sources[0]) == self.draft.numbers[name]:  # That was only a stage on the way.
                del self.draft.numbers[sources[0]]
        elif sources[0] in self.draft.codings:
            self.draft.codings[name] = self.draft.codings[sources[0]]
        return Value(name, tuple(shape))

    def record(self, name: str) -> None:
        """Notes that the graph's tensor `name` is this operator's output."""
        output = self.operator.outputs[0]
        self.draft.numbers[name] = output.number
        if coding := Coding.of(output):
            self.draft.codings[name] = coding


def without_batch(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape as the IR has it. A first axis longer than 1 is part of each input or output."""
    return shape[1:] if len(shape) > 1 and shape[0] == 1 else shape or (1,)


Lowering = Callable[[Site], Value | Constant]
