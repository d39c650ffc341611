"""Distils a teacher into a student of either family, in rounds that can be resumed."""

from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from numpy.typing import NDArray

from edgealign import Scoring
from edgealign.engine.families import Dotplot

from ..networks.dotplot import Shape, Student
from ..runs import Run, warm_cosine
from .image_lessons import ImageTutor
from .image_network import ImageShape, ImageStudent
from .lessons import Lessons, NetworkTeacher, Tutor

# Moves within about this many mismatches of the best share the target distribution.
_TEMPERATURE = 0.2
_REGRET_WEIGHT = 4.0


@dataclass(frozen=True)
class Recipe:
    seed: int
    rounds: int
    states: int  # New states in each round.
    scoring: Scoring = field(default_factory=Scoring)
    shape: Shape | ImageShape = field(default_factory=Shape)
    teacher: NetworkTeacher | None = None  # None for the exact programme.


def distil(recipe: Recipe, run: Run) -> Any:
    """The trained Keras model. The curve's regret is the student's mean, in mismatches, on states new to it."""
    keras.utils.set_random_seed(recipe.seed)
    shape = recipe.shape
    course = _DotplotCourse(recipe, shape) if isinstance(shape, Shape) else _ImageCourse(recipe, shape)
    variables = run.resume(course.student, course.optimizer)
    for done, rng in run.remaining(recipe.seed):
        run.record(variables, regret=course.teach(rng, done))
    return course.student.export()


def regret_loss(regrets: Any, logits: Any) -> Any:
    """The students' loss. Cross-entropy ranks the moves, and expected regret weighs the mistakes that cost most."""
    log_chances = ops.log_softmax(logits)
    wanted = ops.softmax(-regrets / _TEMPERATURE)
    return ops.sum(_REGRET_WEIGHT * ops.exp(log_chances) * regrets - wanted * log_chances, axis=-1)


class _DotplotCourse:
    BATCH = 1024
    PASSES = 4
    LEARNING_RATE = 6e-3

    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        self._states, self._batches = recipe.states, 2 * recipe.states // self.BATCH
        self._tutor = Tutor(Dotplot(shape.diagonals), recipe.scoring, recipe.teacher)
        self.student = Student(shape)
        schedule = warm_cosine(self.LEARNING_RATE, recipe.rounds * self.PASSES * self._batches)
        self.optimizer = keras.optimizers.Adam(schedule, beta_2=0.99)
        self.student.compile(self.optimizer, regret_loss, jit_compile=True, steps_per_execution=min(128, self._batches))
        self._traced = tf.function(self.student, input_signature=[tf.TensorSpec((None, shape.diagonals * 4), tf.uint8)])

    def teach(self, rng: np.random.Generator, done: int) -> float:
        new = self._tutor.collect(rng, self._states, self._scores if done else None)
        regret = _mean_regret(new.regrets, self._scores(new.packed))
        both = new.with_mirror_images()
        for _ in range(self.PASSES):
            order = _batches(rng, both, self.BATCH)
            batched = tf.data.Dataset.from_tensor_slices((both.packed[order], both.regrets[order]))
            self.student.fit(batched, shuffle=False, verbose=0)
        return regret

    def _scores(self, packed: NDArray[np.uint8]) -> Any:
        return self._traced(packed).numpy()


class _ImageCourse:
    """Trains an image student. Convolutions cost far more than labels do, so each state is studied once."""

    BATCH = 128
    LEARNING_RATE = 1e-2
    HINT_WEIGHT = 10.0
    WEIGHT_DECAY = 0.05

    SIGHTS = ((0.0, 16), (0.8, 24), (0.95, 100))
    """Rounds that end past this share of the run show the student this many bases. A few teach most of it."""

    def __init__(self, recipe: Recipe, shape: ImageShape) -> None:
        self._recipe, self._family = recipe, shape.family
        self.student = ImageStudent(shape, self.SIGHTS[0][1])
        schedule = warm_cosine(self.LEARNING_RATE, recipe.rounds * (recipe.states // self.BATCH))
        self.optimizer = keras.optimizers.Muon(schedule, weight_decay=self.WEIGHT_DECAY, momentum=0.9)
        self._apply = tf.function(self.optimizer.apply, jit_compile=True)
        self._step = tf.function(self._learn)
        self._traced = tf.function(self.student)

    def teach(self, rng: np.random.Generator, done: int) -> float:
        recipe, family = self._recipe, self._family
        sight = max(bases for share, bases in self.SIGHTS if done + 1 > share * recipe.rounds)
        rows = min(sight, family.window) * family.pixels
        forward = self._traced.get_concrete_function(tf.TensorSpec((None, rows, *family.input_shape[1:])))

        def scores(packed: NDArray[np.uint8]) -> Any:
            return forward(family.unpack(packed)[:, :rows])[0].numpy()

        new = ImageTutor(family, recipe.scoring, recipe.teacher).collect(rng, recipe.states, scores if done else None)
        order = _batches(rng, new, self.BATCH)
        before = [self._step(family.unpack(new.packed[batch])[:, :rows], new.regrets[batch]) for batch in order]
        return _mean_regret(new.regrets[order.ravel()], np.concatenate(before))

    def _learn(self, images: Any, regrets: Any) -> Any:
        with tf.GradientTape() as tape:
            scores, guesses = self.student(images)
            wrong_guesses = ops.binary_crossentropy(self.student.hints(images), guesses, from_logits=True)
            loss = ops.mean(regret_loss(regrets, scores)) + self.HINT_WEIGHT * ops.mean(wrong_guesses)
        self._apply(tape.gradient(loss, self.student.trainable_variables))
        return scores


def _batches(rng: np.random.Generator, among: Lessons, size: int) -> NDArray[np.intp]:
    count = len(among.packed)
    return rng.permutation(count)[: count // size * size].reshape(-1, size)


def _mean_regret(regrets: NDArray[np.float32], scores: NDArray[np.float32]) -> float:
    return float(np.take_along_axis(regrets, scores.argmax(axis=1)[:, None], axis=1).mean())
