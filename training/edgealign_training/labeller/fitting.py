"""Trains the labeller and scores it."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from edgealign.labeller.loops import MAX_RESIDUES
from edgealign.labeller.torsions import BIN_CENTRES, CLASSES_FILE, PADDING, UNKNOWN, angles_of, apart, tokens_of

from ..runs import Run, warm_cosine
from .loop_table import Loop
from .network import network, training_logits

PASSES = 5
"""How many times a round goes over the loops."""

_BATCH = 64
# A small table gets smaller batches, or it would see too few updates.
_FEWEST_BATCHES, _SMALLEST_BATCH = 40, 8
_LEARNING_RATE = 1e-2
_WEIGHT_DECAY = 0.15
_WARM_UP = 0.03
_BLUR_DEGREES = 10.0
_DEGREES_A_NAT = 22.5
# The error term always gains by more confidence. Giving it that for free leaves the chances themselves honest.
_SHARPENING = 3.0
# Hiding residues makes the model lean on their neighbours, and teaches it the token of an unknown one.
_HIDDEN_SHARE = 0.08
# A batch holds loops whose lengths are about this close, so that little of it is padding.
_LENGTH_JITTER = 6


@dataclass(frozen=True)
class Recipe:
    seed: int
    rounds: int
    units: int
    dropout: float
    loops: str  # A digest, so that a run never resumes on other loops.


class Labeller:
    """A labeller in training. With `classes` it labels loops, and without them residues."""

    def __init__(self, recipe: Recipe, classes: Sequence[str] = ()) -> None:
        keras.utils.set_random_seed(recipe.seed)
        self.recipe, self.classes = recipe, list(classes)
        self.model = network(recipe.units, recipe.dropout, len(classes))
        signature = [tf.TensorSpec((None, MAX_RESIDUES), tf.int32)]
        self._choose = tf.function(lambda tokens: tf.argmax(self.model(tokens), axis=-1), input_signature=signature)

    def fit(self, loops: Sequence[Loop], validation: Sequence[Loop], run: Run) -> None:
        tokens, truth = self.arrays(loops)
        size = min(max(len(loops) // _FEWEST_BATCHES, _SMALLEST_BATCH), _BATCH)
        lengths, batches = np.count_nonzero(tokens, axis=1), -(-len(loops) // size)
        optimizer = _optimizer(self.recipe.rounds * PASSES * batches)
        variables = run.resume(self.model, optimizer)
        signature = tf.TensorSpec((None, None), tf.int32), tf.TensorSpec((None, *truth.shape[1:]), truth.dtype)
        apply = tf.function(optimizer.apply, jit_compile=True)

        @tf.function(input_signature=signature)  # type: ignore[untyped-decorator]
        def learn(tokens: Any, truth: Any) -> Any:
            with tf.GradientTape() as tape:
                loss = self.loss(tokens, truth)
            apply(list(map(tf.convert_to_tensor, tape.gradient(loss, self.model.trainable_variables))))
            return loss

        for _, rng in run.remaining(self.recipe.seed):
            losses = []
            for _ in range(PASSES):
                shown = np.where((tokens != PADDING) & (rng.random(tokens.shape) < _HIDDEN_SHARE), UNKNOWN, tokens)
                alike = np.array_split(np.argsort(lengths + rng.uniform(0, _LENGTH_JITTER, len(loops))), batches)
                for batch in map(alike.__getitem__, rng.permutation(batches)):
                    losses.append(learn(shown[batch, : lengths[batch].max()], truth[batch]))
            figures = {f"validation_{name}": value for name, value in self.score(validation).items()}
            run.record(variables, loss=float(np.mean(losses)), **figures)

    def arrays(self, loops: Sequence[Loop]) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """Tokens, and the truth: class numbers (-1 for one never trained on), or angles with NaN at padding."""
        tokens = tokens_of([loop.sequence for loop in loops])
        if self.classes:
            numbers = {name: number for number, name in enumerate(self.classes)}
            return tokens, np.array([numbers.get(loop.label, -1) for loop in loops], np.int32)
        angles = np.full((*tokens.shape, 2), np.nan, np.float32)
        for row, loop in zip(angles, loops, strict=True):
            row[: len(loop.sequence)] = np.transpose(loop.angles)
        return tokens, angles

    def loss(self, tokens: Any, truth: Any) -> Any:
        """Cross-entropy. For an angle the target spreads over nearby bins, and the expected error is added."""
        logits = training_logits(self.model, tokens)
        if self.classes:
            return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(truth, logits))
        truth = truth[:, : tf.shape(tokens)[1]]
        known = tf.where(~tf.math.is_nan(truth))
        away = (tf.gather_nd(truth, known)[:, None] - BIN_CENTRES + 180) % 360 - 180
        wanted = tf.nn.softmax(-0.5 * tf.square(away / _BLUR_DEGREES))
        log_chances = tf.nn.log_softmax(tf.gather_nd(logits, known))
        error = tf.nn.softmax(_SHARPENING * log_chances) * tf.abs(away)
        total = tf.reduce_sum(error / _DEGREES_A_NAT - wanted * log_chances)
        return tf.math.divide_no_nan(total, tf.cast(len(known), tf.float32))

    def score(self, loops: Sequence[Loop]) -> dict[str, float]:
        """The accuracy and error on `loops` of the Keras model as it is saved, or nothing if none can be scored."""
        if not loops:
            return {}
        tokens, truth = self.arrays(loops)
        chosen = np.concatenate([self._choose(tokens[at : at + _BATCH]) for at in range(0, len(loops), _BATCH)])
        if self.classes:
            return {"accuracy": float(np.mean(chosen == truth))}
        errors = apart(angles_of(chosen), truth)
        in_bin = errors[~np.isnan(errors).any(axis=-1)].max(axis=-1) <= 5
        return {"error": float(np.nanmean(errors)), "accuracy": float(in_bin.mean())} if len(in_bin) else {}

    def save(self, path: Path) -> None:
        self.model.save(path)
        if self.classes:
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr(CLASSES_FILE, json.dumps(self.classes))


def _optimizer(steps: int) -> Any:
    return keras.optimizers.Muon(
        warm_cosine(_LEARNING_RATE, steps, _WARM_UP, last_share=0.02),
        momentum=0.9,
        ns_steps=4,
        weight_decay=_WEIGHT_DECAY,
        adam_weight_decay=_WEIGHT_DECAY,
        adam_beta_2=0.99,
        global_clipnorm=1.0,
        exclude_layers=["^(phi|psi|classes)/"],
    )
