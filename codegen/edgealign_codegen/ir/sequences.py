"""Ops over the steps of a sequence: masks, embeddings and recurrent cells. They have no integer form."""

import enum
from dataclasses import dataclass

import numpy as np

from . import Array, Direct
from .curves import Function
from .weighted import Conv


@dataclass(frozen=True, eq=False)
class Mask(Direct):
    """Masks each position whose channels all equal `padding`."""

    padding: float

    @property
    def channels(self) -> int:
        return 1

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        steps = inputs[0].reshape(len(inputs[0]), -1, self.window.channels)
        return np.asarray((steps != self.padding).any(axis=2), np.float32)


@dataclass(frozen=True, eq=False)
class Embed(Direct):
    """The row of `table` that each value numbers, or the nearest that exists."""

    table: Array

    @property
    def channels(self) -> int:
        return int(self.table.shape[1])

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        return self.table.take(inputs[0].astype(np.int64), axis=0, mode="clip").reshape(len(inputs[0]), -1)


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
    def output_size(self) -> int:
        return super().output_size if self.sequences else self.channels

    @property
    def macs(self) -> int:
        return self.window.positions * sum(product.macs for product in self.products)

    def run(self, *inputs: Array, zero_point: int = 0) -> Array:
        steps = inputs[0].reshape(len(inputs[0]), self.window.positions, -1)
        state = memory = np.zeros((len(steps), self.channels), np.float32)
        outputs = []
        for step in range(steps.shape[1])[:: -1 if self.backwards else 1]:
            real = inputs[1][:, step, None] != 0 if len(inputs) > 1 else True
            state, memory = np.where(real, self._advance(steps[:, step], state, memory), (state, memory))
            outputs.append(np.where(real, state, 0) if self.zeroes_masked else state)
        return np.hstack(outputs[:: -1 if self.flips else 1]) if self.sequences else outputs[-1]

    def _advance(self, given: Array, state: Array, memory: Array) -> tuple[Array, Array]:
        units, own = self.channels, self.products[0].run(state)
        if self.cell is Cell.SIMPLE:
            return self.activation(given + own), memory
        if self.cell is Cell.LSTM:
            admit, keep, candidate, reveal = np.hsplit(given + own, 4)
            memory = self.gate(keep) * memory + self.gate(admit) * self.activation(candidate)
            return self.gate(reveal) * self.activation(memory), memory
        keep, reset = np.hsplit(self.gate(given[:, : 2 * units] + own[:, : 2 * units]), 2)
        recalled = reset * own[:, 2 * units :] if self.cell is Cell.GRU else self.products[1].run(reset * state)
        return keep * state + (1 - keep) * self.activation(given[:, 2 * units :] + recalled), memory
