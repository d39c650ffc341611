"""Adapts a trained aligner to given pairs, and measures it on others."""

import math
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from numpy.typing import NDArray

from edgealign import InputError, Scoring
from edgealign.engine.families import Dotplot, Image, family_of
from edgealign.engine.pairs import Pair

from .distil import lessons
from .distil.image_lessons import ImageTutor
from .distil.rounds import regret_loss
from .networks.banded import banded
from .networks.dotplot import Shape, Student
from .pairs.episodes import LENGTHS
from .pairs.own_pairs import Pieces, Related
from .reinforce import dqn
from .runs import Run

_BATCH = 128
_LESSON_MATCHES = (200, 400)
_STATES_A_PIECE, _FEWEST_STATES_A_PIECE = 30, 0.1

_GRADED_PAIRS = 100
_GRADED_MATCHES = 2000


def by_dqn(model: Any, pairs: list[Related], recipe: dqn.Recipe, run: Run) -> Any:
    _check_gradients(model, "Use --method exact.")
    dqn.reinforce(model, [Pieces(pairs, LENGTHS)], recipe, run)
    return model


def by_exact_labels(model: Any, pairs: list[Related], recipe: dqn.Recipe, scoring: Scoring, run: Run) -> Any:
    """Fine-tunes the model on the exact regrets of `recipe.steps` states, from its own walks over the pairs."""
    keras.utils.set_random_seed(recipe.seed)
    family, grid = family_of(model), _on_grid(model)
    if grid is None:
        _check_gradients(model, "Fine-tune a model whose layers all have gradients.")
    student = grid or banded(model, family.pixels if isinstance(family, Image) else 1)
    prepared = np.asarray if grid else family.unpack
    batches = math.ceil(recipe.steps / recipe.rounds / _BATCH)
    optimizer = keras.optimizers.Adam(recipe.schedule(recipe.rounds * batches), beta_2=0.99)
    student.compile(optimizer, regret_loss, jit_compile=True)
    variables = run.resume(student, optimizer)
    traced = tf.function(student, reduce_retracing=True)
    tutor = (ImageTutor if isinstance(family, Image) else lessons.Tutor)(family, scoring)
    pieces = Pieces(pairs, LENGTHS if isinstance(family, Image) else _LESSON_MATCHES)

    def scores(packed: NDArray[np.uint8]) -> Any:
        return traced(prepared(packed)).numpy()

    def label_new_pairs(rng: np.random.Generator, count: int) -> list[lessons.Lessons]:
        some = [pieces(rng) for _ in range(max(count, _BATCH))]
        parts = tutor.label(rng, some, scores)
        if sum(len(part.packed) for part in parts) < len(some) * _FEWEST_STATES_A_PIECE:
            raise InputError("the pairs hardly differ, so there is nothing to learn from them.")
        return parts

    for done, rng in run.remaining(recipe.seed):
        new = lessons.gather(batches * _BATCH, _STATES_A_PIECE, partial(label_new_pairs, rng))
        order = rng.permutation(batches * _BATCH).reshape(batches, _BATCH)
        losses = [student.train_on_batch(prepared(new.packed[batch]), new.regrets[batch]) for batch in order]
        run.record(variables, steps=(done + 1) * batches * _BATCH, loss=float(np.mean(losses)))
    return grid.export() if grid else model


def graded_pieces(held_out: list[Related]) -> list[Pair]:
    return [pair.piece(0, _GRADED_MATCHES) for pair in held_out[:_GRADED_PAIRS]]


def _on_grid(model: Any) -> Student | None:
    """The trainable form of a model that `edgealign train` exported, which keeps it exact in int8."""
    family = family_of(model)
    if not isinstance(family, Dotplot) or model.name != "dotplot_policy":
        return None
    patterns, features, *hidden, _ = (len(bias) for bias in model.get_weights()[1::2])
    student = Student(Shape(family.forward, patterns, features, tuple(hidden)))
    variables = [variable for layer in zip(student.kernels, student.biases, strict=True) for variable in layer]
    for variable in variables:
        variable.assign(ops.ones(variable.shape))
    for variable, value, unit in zip(variables, model.get_weights(), student.export().get_weights(), strict=True):
        variable.assign((value / unit).reshape(variable.shape))
    return student


def _check_gradients(model: Any, way_out: str) -> None:
    with tf.GradientTape() as tape:
        outputs = model(tf.zeros((1, *model.input_shape[1:])))
    if any(gradient is None for gradient in tape.gradient(outputs, model.trainable_variables)):
        raise InputError(f"the model rounds its activations, which leaves it no gradient. {way_out}")
