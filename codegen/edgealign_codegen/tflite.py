"""Exports a Keras model for LiteRT, through TensorFlow's converter."""

import contextlib
import io
import warnings
from typing import Any

from . import check_precision
from .errors import InputError
from .ir import Tensor
from .passes.calibration import calibration_inputs
from .readers.keras.loading import import_keras, silenced_stderr
from .readers.keras.lowering import input_shapes


def export_tflite(keras_model: Any, precision: str, *, calibration: object = None, steps: int | None = None) -> bytes:
    """A .tflite file that takes one input at a time. Its input and output have Keras's types in any precision."""
    check_precision(precision)
    keras, (shape, *others) = import_keras(), input_shapes(keras_model, steps)
    if others:
        raise InputError("a model with several inputs cannot be exported for LiteRT. Use TensorFlow's converter.")
    import tensorflow as tf

    # LiteRT's loops need a fixed batch.
    source = keras.Input(batch_shape=(1, *shape), dtype=keras_model.inputs[0].dtype, name=keras_model.inputs[0].name)
    with warnings.catch_warnings(action="ignore"), silenced_stderr(), contextlib.redirect_stdout(io.StringIO()):
        converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(source, keras_model(source, training=False)))
        if precision == "int8":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if precision == "int8" and not is_recurrent(keras_model):
            if calibration is None:
                raise InputError("int8 for LiteRT needs calibration inputs. Give --calibration X.npy, or use float32.")
            inputs = calibration_inputs(Tensor(shape), calibration).reshape(-1, 1, *shape).astype(source.dtype)
            converter.representative_dataset = lambda: ([one] for one in inputs)
        try:
            return bytes(converter.convert())
        except Exception as error:  # The converter passes on whatever TensorFlow and MLIR raise.
            reason = str(error).strip().partition("\n")[0].rpartition("): ")[2][:200].rstrip(".")
            raise InputError(f"TensorFlow cannot convert it for LiteRT: {reason}.") from None


def is_recurrent(keras_model: Any) -> bool:
    """Whether the model has a recurrent layer. The converter cannot calibrate those, and quantises only weights."""
    return any(isinstance(layer, import_keras().layers.RNN) for layer in keras_model._flatten_layers())
