"""The labeller as stock Keras layers, and a quicker way through the same weights for training."""

import warnings
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from edgealign.engine.families import LABELLER_INPUT
from edgealign.labeller.loops import MAX_RESIDUES
from edgealign.labeller.torsions import BIN_CENTRES, BINS, PADDING, UNKNOWN

from .loop_table import ANGLES

_EMBEDDING = 16
# After the embedding and each LSTM. The narrow ends have little to spare.
_DROPOUT_SHARES = (0.5, 1, 1, 0.25)
# Circular distance is a triangle wave, whose series has odd terms alone, so these few carry nearly all of it.
_HARMONICS = np.array([1, 3])


def network(units: int, dropout: float, classes: int = 0) -> Any:
    """The labeller, which gives each class's chance, or with no classes, minus each residue's expected error by bin."""
    layers = keras.layers
    residues = keras.Input((MAX_RESIDUES,), dtype="int32", name=LABELLER_INPUT)
    # Keras's recurrent layers drop a mask after use, and warn of it. Each is handed its own, so nothing is lost.
    warnings.filterwarnings("ignore", "Layer .*lstm.* will therefore destroy the mask")
    real = keras.ops.not_equal(residues, PADDING)
    spread = keras.initializers.RandomNormal(stddev=0.5)
    x = layers.Embedding(UNKNOWN + 1, _EMBEDDING, spread, name="embedding")(residues)
    x = layers.Dropout(dropout * _DROPOUT_SHARES[0], name="dropout_0")(x)
    for depth in (1, 2, 3):
        lstm = layers.LSTM(units >> (depth - 1), return_sequences=depth < 3 or not classes, name="lstm")
        x = layers.Bidirectional(lstm, name=f"lstm_{depth}")(x, mask=real)
        x = layers.Dropout(dropout * _DROPOUT_SHARES[depth], name=f"dropout_{depth}")(x)
    if classes:
        return keras.Model(residues, layers.Dense(classes, "softmax", name="classes")(x), name="labeller")

    x = layers.Concatenate(name="chances")([layers.Dense(BINS, "softmax", name=angle)(x) for angle in ANGLES])
    for name, (kernel, bias) in _expected_error_layers().items():
        x = (fixed := layers.Dense(kernel.shape[1], trainable=False, name=name))(x)
        fixed.set_weights([kernel, np.full(kernel.shape[1], bias)])
    return keras.Model(residues, x, name="labeller")


def _expected_error_layers() -> dict[str, tuple[NDArray[Any], float]]:
    """Fixed layers from chances to expected error. Going by way of Fourier terms takes an eighth of the weights."""
    turns = np.radians(BIN_CENTRES)[:, None] * _HARMONICS
    waves = np.hstack([np.cos(turns), np.sin(turns)])
    closeness = (waves * np.tile(720 / (np.pi * _HARMONICS) ** 2, 2)).T
    of_both = np.vstack([np.repeat(closeness, BINS, axis=1), np.tile(closeness, BINS)]) / 2
    return {"harmonics": (np.kron(np.eye(2), waves), 0), "bins": (of_both, -90)}


def training_logits(model: Any, tokens: Any) -> Any:
    """What goes into the model's softmax, under dropout: (loops, classes), or (loops, residues, 2, BINS).

    `tokens` may be cut to its longest loop. Values at padding mean nothing.
    """
    lengths = tf.math.count_nonzero(tokens, axis=1)
    x = model.get_layer("embedding")(tf.transpose(tokens))
    for depth in (1, 2, 3):
        x = model.get_layer(f"dropout_{depth - 1}")(x, training=True)
        x = _bidirectional(model.get_layer(f"lstm_{depth}"), x, lengths)
    x = model.get_layer("dropout_3")(x, training=True)
    if len(x.shape) == 2:
        return _linear(model.get_layer("classes"), x)
    x = tf.transpose(x, (1, 0, 2))
    return tf.stack([_linear(model.get_layer(angle), x) for angle in ANGLES], axis=2)


def _linear(dense: Any, x: Any) -> Any:
    return tf.matmul(x, dense.kernel) + dense.bias


def _bidirectional(layer: Any, steps: Any, lengths: Any) -> Any:
    def turned(x: Any) -> Any:
        return tf.reverse_sequence(x, lengths, seq_axis=0, batch_axis=1)

    forward, backward = _lstm(layer.forward_layer.cell, steps), _lstm(layer.backward_layer.cell, turned(steps))
    if layer.return_sequences:
        return tf.concat([forward, turned(backward)], axis=-1)
    return turned(tf.concat([forward, backward], axis=-1))[0]


def _lstm(cell: Any, steps: Any) -> Any:
    """Runs an LSTM as one fused operation, in place of Keras's loop.

    BlockLSTMV2 has Keras's order of gates, but TensorFlow gives it the gradient of this op's order, which is wrong.
    """

    def reordered(weights: Any) -> Any:
        input_gate, forget_gate, candidate, output_gate = tf.split(weights, 4, axis=-1)
        return tf.concat([input_gate, candidate, forget_gate, output_gate], axis=-1)

    start, no_peephole = tf.zeros((tf.shape(steps)[1], cell.units)), tf.zeros(cell.units)
    return tf.raw_ops.BlockLSTM(
        x=steps,
        seq_len_max=tf.shape(steps, tf.int64)[0],
        w=reordered(tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)),
        b=reordered(cell.bias),
        forget_bias=0.0,
        cell_clip=-1.0,
        **dict.fromkeys(("cs_prev", "h_prev"), start),
        **dict.fromkeys(("wci", "wcf", "wco"), no_peephole),
    ).h
