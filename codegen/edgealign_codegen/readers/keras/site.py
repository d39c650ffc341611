"""One call of a Keras layer, and the means to turn it into ops."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Activation, Array, Op, Tensor, Window

from .loading import import_keras

NO_BIAS = np.zeros(1, np.float32)
# Mixed precision only rounds more, so such a model is computed in float32.
FLOAT_TYPES = ("float32", "float16", "bfloat16")


class UnsupportedError(InputError):
    """Refuses layers, each described as `layer "name" (Kind) with option`."""

    def __init__(self, *layers: str) -> None:
        self.layers = layers
        *others, last = layers
        listed = f"{', '.join(each.rstrip(',') for each in others)} and {last} are" if others else f"{last} is"
        super().__init__(f"{listed} not supported. See docs/layers.md.")


@dataclass(frozen=True)
class Value:
    """A Keras tensor. Its shape may differ from that of the tensor that holds it, since reshaping makes no op."""

    tensor: str
    shape: tuple[int, ...]
    mask: str | None = None
    untruncated: bool = False  # Keras holds it as integers, but `tensor` still has the caller's fractions.
    copy: object = None  # Tells apart two Keras tensors that are equal in all else.


@dataclass
class Draft:
    tensors: dict[str, Tensor] = field(default_factory=dict)
    ops: list[Op] = field(default_factory=list)
    unmasked: set[Value] = field(default_factory=set)  # Attention has taken their masks away.
    refused: list[str] = field(default_factory=list)


class Site:
    def __init__(self, draft: Draft, layer: Any, inputs: list[Value]) -> None:
        self.draft, self.layer, self.inputs = draft, layer, inputs
        self.name: str = layer.name
        self.kind = type(layer).__name__
        self.outer_axes = 0  # Those that TimeDistributed hides from the layer.
        self.arguments: dict[str, Any] = {}  # The call's, by name and with a Value for each tensor, if they are read.

    @property
    def source(self) -> Value:
        return self.inputs[0]

    @property
    def is_layer(self) -> bool:
        """Whether it calls a layer, and not a function of keras.ops."""
        return isinstance(self.layer, import_keras().Layer)

    @property
    def lowering(self) -> "Registration | None":
        kind = type(self.layer).__name__
        return LOWERINGS.get(kind if self.is_layer else f"ops.{kind}")

    def inside(self, layer: Any) -> "Site":
        """The site of a layer that this one wraps. Users know it by the wrapper's name."""
        site = copy.copy(self)
        site.layer, site.kind = layer, f"{self.kind} of {type(layer).__name__}"
        return site

    def add(
        self,
        kind: type[Op],
        inputs: list[str],
        shape: tuple[int, ...],
        /,
        window: Window,
        part: str = "",
        **fields: Any,
    ) -> Value:
        """Appends an op of this `kind` to the graph, and gives its output. `part` tells apart the ops of one layer."""
        name = f"{self.name} ({part})" if part else self.name
        output = f"{len(self.draft.ops)}:{name}"  # A layer may be called more than once.
        if min(shape) < 1:
            raise self.no_output()
        fields = {"bias": NO_BIAS, "finish": Activation(), **fields}
        self.draft.tensors[output] = Tensor(shape)
        self.draft.ops.append(kind(name, tuple(inputs), output, window, **fields))
        return Value(output, shape)

    def pointwise(self, kind: type[Op], source: Value, part: str = "", **fields: Any) -> Value:
        return self.add(kind, [source.tensor], source.shape, Window.pointwise(source.shape), part, **fields)

    def array(self, variable: Any) -> Array:
        with np.errstate(over="ignore"):
            values = np.asarray(import_keras().ops.convert_to_numpy(variable), np.float32)
        if not np.isfinite(values).all():
            raise InputError(f'layer "{self.name}" has weights that are NaN or infinite. Did its training diverge?')
        return values

    def axis(self, number: int) -> int:
        """An axis as the layer numbers it, as an index of the source's shape. The batch is below 0."""
        if number < 0:
            return number + len(self.source.shape)
        return number - 1 + self.outer_axes if number else -1

    def no_output(self) -> InputError:
        return InputError(f'layer "{self.name}" has no output for an input of shape {self.source.shape}.')

    def unsupported(self, option: str = "") -> InputError:
        detail = f" with {option}" if option else ""
        return UnsupportedError(f'layer "{self.name}" ({self.kind}){detail}')

    def require(self, option: str, supported: object) -> None:
        if (value := getattr(self.layer, option, supported)) != supported:
            raise self.unsupported(f"{option}={value}")

    def require_rank(self, rank: int) -> None:
        if len(self.source.shape) != rank:
            raise self.unsupported(f"an input of shape {self.source.shape}")

    def require_last_axis(self, axis: int | list[int] | tuple[int, ...]) -> None:
        if [self.axis(number) for number in np.ravel(axis)] != [len(self.source.shape) - 1]:
            raise self.unsupported(f"axis={axis}")

    def require_stock(self) -> None:
        if not type(self.layer).__module__.startswith("keras."):
            raise self.unsupported()
        if getattr(self.layer, "compute_dtype", None) not in FLOAT_TYPES:
            self.require("compute_dtype", "float32")
        self.require("data_format", "channels_last")
        self.require("quantization_mode", None)


Lowering = Callable[[Site], Value]


class Registration(NamedTuple):
    lower: Lowering
    sets_mask: bool
    reads_arguments: bool


LOWERINGS: dict[str, Registration] = {}


def lowers(*kinds: str, sets_mask: bool = False, reads_arguments: bool = False) -> Callable[[Lowering], Lowering]:
    """Registers a function for these classes of layer. "ops.Add" is one of keras.ops, and "Conv?D" is 1D and 2D.

    With `sets_mask` it works out its output's mask. Otherwise its input's is passed on or dropped, as in Keras.
    With `reads_arguments` it answers for all of `Site.arguments`. Otherwise a call that has a constant is refused.
    """

    def register(lowering: Lowering) -> Lowering:
        registration = Registration(lowering, sets_mask, reads_arguments)
        LOWERINGS.update({kind.replace("?", rank): registration for kind in kinds for rank in "12"})
        return lowering

    return register
