"""What a board ought to return: the C walker, driven by Keras or by the host's integer build."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgealign import stepping
from edgealign.alignment import Alignment
from edgealign.engine.method import DEFAULT_METHOD, Method
from edgealign.link.client import Walk
from edgealign.link.messages import DIGEST_FACTOR
from edgealign.models import AnyModel, Model
from edgealign.scoring import Scoring
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_codegen.runtime import CompiledModel


class Rule(StrEnum):
    """What a build is held to."""

    EXACT = "exact"
    """An integer build of a model on the grid gives Keras's outputs."""
    QUANTISED = "quantised"
    """Any other integer build gives those of the host's, which mostly chooses as Keras does."""
    FLOAT = "float"
    """A float32 build chooses as Keras does, near-ties aside."""

    @classmethod
    def of(cls, model: AnyModel) -> "Rule":
        return cls.FLOAT if model.precision == "float32" else cls.EXACT if model.exact else cls.QUANTISED


class Outputs(NamedTuple):
    """The network's outputs for a batch of observations, a row for each."""

    keras: NDArray[np.float32]
    expected: NDArray[Any]
    """Raw, as the board should give them."""
    moves: NDArray[np.intp]

    @property
    def checksums(self) -> NDArray[np.uint32]:
        """What each state adds to a digest."""
        checksums: NDArray[np.uint32] = np.bitwise_xor.reduce(self.expected.view(np.uint32), axis=1)
        return checksums


@dataclass
class Agreement:
    """How Keras judges the expected moves. A margin is how far it rates one below its own choice."""

    decisions: int = 0
    differing: int = 0
    total_margin: float = 0.0
    worst_margin: float = 0.0

    @property
    def fraction(self) -> float:
        return 1 - self.differing / max(self.decisions, 1)

    @property
    def mean_margin(self) -> float:
        return self.total_margin / max(self.differing, 1)

    def add(self, outputs: Outputs) -> None:
        margins = outputs.keras.max(axis=1) - outputs.keras[np.arange(len(outputs.moves)), outputs.moves]
        self.decisions += len(margins)
        self.differing += int(np.count_nonzero(outputs.keras.argmax(axis=1) != outputs.moves))
        self.total_margin += float(margins.sum())
        self.worst_margin = max(self.worst_margin, float(margins.max()))


class Expectation:
    """The results that a board should give for an aligner's model, and how far Keras agrees with them."""

    def __init__(self, model: Model, method: Method = DEFAULT_METHOD) -> None:
        self.model, self.family, self.method = model, model.family, method
        self.rule = Rule.of(model)
        self.agreement = Agreement()
        """Over every pair or read so far."""
        network = load_keras(model.path)
        self._keras = _traced(network, model.family.input_shape)
        self._integer_build = CompiledModel(model.graph) if self.rule is Rule.QUANTISED else None

    def outputs(self, packed: NDArray[np.uint8]) -> Outputs:
        inputs = self.family.unpack(packed)
        keras = self._keras(inputs).numpy()
        if self._integer_build:
            integers = self._integer_build.predict_raw(inputs)
            return Outputs(keras, integers, integers.argmax(axis=1))
        expected = keras if self.rule is Rule.FLOAT else np.rint(keras / self.model.output_scale).astype(np.int32)
        return Outputs(keras, expected, keras.argmax(axis=1))

    def walk_with(self, policy: stepping.Policy, pairs: Sequence[tuple[str, str]], scoring: Scoring) -> list[Alignment]:
        method = self.method
        return stepping.walk(pairs, policy, scoring, self.family, method.skip, method.bridge, method.free_ends)

    def walk(self, pairs: Sequence[tuple[str, str]], scoring: Scoring) -> list[Walk]:
        """The expected alignment and digest of each pair. Digests mean nothing under Rule.FLOAT."""
        # A walk that starts again, on either strand, starts a new digest.
        digests = np.zeros((len(pairs), 2), np.uint32)

        def policy(steps: stepping.Steps) -> NDArray[np.intp]:
            outputs = self.outputs(steps.packed)
            self.agreement.add(outputs)
            walks = steps.pair, steps.reverse.astype(np.intp)
            digests[walks] = digests[walks] * (steps.decisions > 0) * np.uint32(DIGEST_FACTOR) + outputs.checksums
            return outputs.moves

        alignments = self.walk_with(policy, pairs, scoring)
        return [
            Walk(alignment, int(digest[int(alignment.strand == "-")]))
            for alignment, digest in zip(alignments, digests, strict=True)
        ]


def _traced(network: Any, input_shape: Sequence[int]) -> Any:
    """The same layers as one graph: a call takes a tenth of the time, and a walk makes one for each step."""
    import tensorflow as tf  # Only after load_keras, which has quietened it.

    function = tf.function(lambda batch: network(batch, training=False), autograph=False)
    return function.get_concrete_function(tf.TensorSpec([None, *input_shape], tf.float32))
