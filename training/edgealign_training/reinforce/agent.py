"""Dueling Double DQN's networks and updates, around any aligner's model."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from edgealign import InputError
from edgealign.engine.families import Image, family_of

from ..networks.banded import banded
from .replay import Transitions

_INNER_RATE = 0.01
_LONGEST_GRADIENT = 1.0
_RIDGE = 1e-3


class Agent:
    """Trains `model` in place. Its outputs are the advantages; the value head stays here, since it is never a move."""

    def __init__(self, model: Any, learning_rate: Any) -> None:
        self._online, self._target = _Dueling(model), _Dueling(keras.models.clone_model(model))
        self._weights = self._online.trainable_variables
        self._optimizer = keras.optimizers.Adam(learning_rate, beta_2=0.99)
        self._optimizer.build(self._weights)
        self.variables = [*self._online.weights, *self._target.weights, *self._optimizer.variables]
        self.greedy = tf.function(lambda states: ops.argmax(self._online(states), axis=1), jit_compile=True)
        self.update_target()

    def update_target(self) -> None:
        for target, online in zip(self._target.weights, self._online.weights, strict=True):
            target.assign(online)

    @tf.function(jit_compile=True)  # type: ignore[untyped-decorator]
    def learn(self, batch: Transitions) -> Any:
        """Takes one step of gradient descent, and returns the loss."""
        loss, gradients = self._gradients(batch)
        self._optimizer.apply(gradients)
        return loss

    @tf.function(jit_compile=True)  # type: ignore[untyped-decorator]
    def meta_learn(self, support: Sequence[Transitions], query: Transitions) -> Any:
        """First-order MAML: adapts on `support`, then moves the weights from before that by `query`'s gradient."""
        before = [tf.identity(weight.value) for weight in self._weights]
        for batch in support:
            gradients, _ = tf.clip_by_global_norm(self._gradients(batch)[1], _LONGEST_GRADIENT)
            for weight, gradient in zip(self._weights, gradients, strict=True):
                weight.assign_sub(_INNER_RATE * gradient)
        loss, gradients = self._gradients(query)
        for weight, value in zip(self._weights, before, strict=True):
            weight.assign(value)
        self._optimizer.apply(gradients)
        return loss

    def fit_value(self, batches: Sequence[Transitions]) -> None:
        """Solves for the value head by least-squares temporal differences.

        A saved model has none, and the errors of a random one would undo what its other layers have learnt.
        """
        parts = tf.function(self._online.parts, jit_compile=True)
        left = right = np.zeros(())
        for batch in batches:
            (here, advantages), (there, next_advantages) = (
                [np.asarray(part, np.float64) for part in parts(states)] for states in (batch.states, batch.next_states)
            )
            here, there = (np.column_stack([features, np.ones(len(features))]) for features in (here, there))
            taken = advantages[np.arange(len(here)), batch.moves]
            left = left + here.T @ (here - batch.discounts[:, None] * there)
            right = right + here.T @ (batch.rewards + batch.discounts * next_advantages.max(axis=1) - taken)
        head = np.linalg.solve(left + _RIDGE * np.trace(left) / len(left) * np.eye(len(left)), right)
        self._online.value.set_weights([head[:-1, None], head[-1:]])
        self.update_target()

    def _gradients(self, batch: Transitions) -> tuple[Any, list[Any]]:
        # Double DQN: one network picks the next move and the other values it, so that their errors do not add up.
        next_moves = ops.argmax(self._online(batch.next_states), axis=1)
        wanted = batch.rewards + batch.discounts * tf.gather(self._target(batch.next_states), next_moves, batch_dims=1)
        with tf.GradientTape() as tape:
            loss = keras.losses.huber(wanted, tf.gather(self._online(batch.states), batch.moves, batch_dims=1))
        return loss, tape.gradient(loss, self._weights)


class _Dueling(keras.Model):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__(name="dueling")
        family, last = family_of(model), model.layers[-1]
        if not isinstance(last, keras.layers.Dense) or last.activation is not keras.activations.linear:
            raise InputError(f'layer "{last.name}" must be a Dense with no activation, to give a DQN\'s advantages.')
        both = keras.Model(model.inputs[0], [last.input, last.output])
        self._body = banded(both, family.pixels if isinstance(family, Image) else 1)
        self.value = keras.layers.Dense(1)
        self.value.build(last.input.shape)
        self.built = True

    def parts(self, states: Any) -> tuple[Any, Any]:
        features, advantages = self._body(states)
        return features, advantages - ops.mean(advantages, axis=1, keepdims=True)

    def call(self, states: Any) -> Any:
        features, advantages = self.parts(states)
        return self.value(features) + advantages
