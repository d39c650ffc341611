"""Recurrent cells, in float32 and in fixed point."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..errors import InputError
from . import Activation, Array, Direct, DType, Graph, Op, Tensor
from .curves import Function
from .weighted import Conv

# In an integer graph, sums, gates and states have this many fractional bits. These mirror kernels/ea_nn_cells.h.
_BITS = 12
_ONE = 1 << _BITS
_LARGEST = 64 * _ONE  # Times a gate, it fits in 32 bits.
_CURVE_REACH, _CURVE_STEP = 8 * _ONE, _ONE // 16
_GIVEN_BITS = 8
# A table can hold only a function that has levelled off at its ends. Such a cell's state stays within 1.
_LEVELLING = ("tanh", "sigmoid", "hard_sigmoid")
_STATE_STEPS, _STATE_ZERO = 127, 128


class Cell(enum.Enum):
    SIMPLE = "simple"
    LSTM = "lstm"
    GRU = "gru"
    GRU_RESET_BEFORE = "gru_reset_before"


@dataclass(frozen=True, eq=False)
class Recurrent(Direct):
    """Runs a cell from a zero state. Its input holds each step's share of the gates' sums, in Keras's order.

    A mask may be its second input. A masked step keeps the state, and gives the last output again or else zeros.
    In an integer graph the products see the state in 8 bits, and `finish` turns it into the output.
    """

    cell: Cell
    products: tuple[Conv, ...]  # The state's share of the sums. Resetting before takes a second, for the candidate.
    activation: Function
    gate: Function
    backwards: bool  # Reads the last step first.
    sequences: bool  # Gives every output, in the order in which they are made, and not only the last.
    flips: bool  # Reverses that order.
    zeroes_masked: bool
    stateful: bool = False  # Starts from the last call's state. It then has no mask, and goes forwards.
    table: Array | None = None  # For integers: the activation, and then the gate, at even steps over their reach.
    given_factor: int = 0  # For integers: a step of the input in fixed point, with `_GIVEN_BITS` more.

    @property
    def channels(self) -> int:
        return len(self.products[0].weights)

    @property
    def output_size(self) -> int:
        return super().output_size if self.sequences else self.channels

    @property
    def macs(self) -> int:
        return self.window.positions * sum(product.macs for product in self.products)

    @property
    def keeps_state(self) -> bool:
        return self.stateful

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        count, length = len(inputs[0]), self.window.positions
        steps = inputs[0].reshape((1, count * length, -1) if self.stateful else (count, length, -1))
        if self.table is not None:
            steps = (steps.astype(np.int64) - zero_point) * self.given_factor >> _GIVEN_BITS
        state = memory = np.zeros((len(steps), self.channels), np.float32 if self.table is None else np.int64)
        outputs = []
        for step in range(steps.shape[1])[:: -1 if self.backwards else 1]:
            real = inputs[1][:, step, None] != 0 if len(inputs) > 1 else True
            state, memory = np.where(real, self._advance(steps[:, step], state, memory), (state, memory))
            outputs.append(np.where(real, state, 0) if self.zeroes_masked else state)
        states = np.hstack(outputs[:: -1 if self.flips and self.sequences else 1]).reshape(count, -1)
        states = states if self.sequences else states[:, -self.channels :]
        return states if self.table is None else self.finish.apply(states + self.bias)

    def sum_range(self, largest: int) -> tuple[Array, Array]:
        return np.array([-2 * _ONE]), np.array([2 * _ONE])

    def final_scale(self, source: Tensor) -> float:
        return 1 / _ONE

    def quantised(self, sources: Sequence[Tensor], target: Tensor, mean_input: Array) -> Op:
        functions = self.activation, self.gate
        if not {function.name for function in functions} <= set(_LEVELLING):
            raise InputError(f'layer "{self.name}" needs one of {", ".join(_LEVELLING)} in int8. Use float32.')
        places = np.arange(-_CURVE_REACH, _CURVE_REACH + 1, _CURVE_STEP) / _ONE
        table = np.rint(np.concatenate([function(places) for function in functions]) * _ONE).astype(np.int16)
        # A step that alone passes the curves' reach may as well end there.
        given_factor = round(min(sources[0].scale * _ONE, _CURVE_REACH) * 2**_GIVEN_BITS)

        step = np.array([1 / _ONE / target.scale])
        bias = np.rint(self.rounding_offset(target) / step - 0.5 * (target.dtype is DType.INT32))
        finish = self.rescale_for(target, step, (2**31 - 1) // (2 * _ONE + np.abs(bias)) - 1)
        bounded = Activation(low=-_LARGEST / _ONE, high=_LARGEST / _ONE)
        ends = product_graph(self.products[0]).tensors
        centred = np.zeros((1, self.channels))
        products = (
            replace(each, finish=bounded).quantised([ends["state"]], ends["sums"], centred) for each in self.products
        )
        return replace(
            self,
            products=cast(tuple[Conv, ...], tuple(products)),
            bias=bias.astype(np.int64),
            finish=finish,
            table=table,
            given_factor=given_factor,
        )

    def _advance(self, given: Array, state: Array, memory: Array) -> tuple[Array, Array]:
        activation, gate = (self._curve(number) for number in range(2))
        units, own, times = self.channels, self._product(0, state), self._times
        if self.cell is Cell.SIMPLE:
            return activation(given + own), memory
        if self.cell is Cell.LSTM:
            admit, keep, candidate, reveal = np.hsplit(given + own, 4)
            memory = times(gate(keep), memory) + times(gate(admit), activation(candidate))
            memory = memory if self.table is None else memory.clip(-_LARGEST, _LARGEST)
            return times(gate(reveal), activation(memory)), memory
        keep, reset = np.hsplit(gate(given[:, : 2 * units] + own[:, : 2 * units]), 2)
        recalled = times(reset, own[:, 2 * units :]) if self.cell is Cell.GRU else self._product(1, times(reset, state))
        fresh = activation(given[:, 2 * units :] + recalled)
        if self.table is None:
            return keep * state + (1 - keep) * fresh, memory
        return fresh + times(keep, state - fresh), memory

    def _times(self, gate: Array, values: Array) -> Array:
        return np.asarray(gate * values if self.table is None else (gate * values + _ONE // 2) >> _BITS)

    def _product(self, number: int, state: Array) -> Array:
        if self.table is not None:
            state = (self._times(np.array(_STATE_STEPS), state) + _STATE_ZERO).clip(0, 255)
        return self.products[number].run(state)

    def _curve(self, number: int) -> Callable[[Array], Array]:
        """The activation or the gate. In fixed point, it goes in straight lines between the table's values."""
        if self.table is None:
            return (self.activation, self.gate)[number]
        values = np.split(self.table.astype(np.int64), 2)[number]

        def interpolate(sums: Array) -> Array:
            at, rest = np.divmod(sums.clip(-_CURVE_REACH, _CURVE_REACH - 1) + _CURVE_REACH, _CURVE_STEP)
            return np.asarray(values[at] + ((values[at + 1] - values[at]) * rest + _CURVE_STEP // 2) // _CURVE_STEP)

        return interpolate


def product_graph(product: Conv) -> Graph:
    """One of an integer cell's products as a graph of its own, from the 8-bit state to sums in fixed point."""
    state = Tensor((len(product.weights),), DType.UINT8, 1 / _STATE_STEPS, _STATE_ZERO)
    tensors = {"state": state, "sums": Tensor((product.channels,), DType.INT32, 1 / _ONE)}
    return Graph(tensors, (replace(product, inputs=("state",), output="sums"),), "state", "sums")
