"""Makes a Keras 3 layer from a saved config, and translates what Keras 2 spelt or computed differently."""

from typing import Any

import numpy as np

from edgealign_codegen.errors import InputError

from .importing import import_keras
from .saved import Saved, holders

# Keras 2's hard_sigmoid is 0.2x + 0.5 and Keras 3's is x/6 + 0.5, so the first is the second of 1.2x.
STEEPER = 1.2

_TRAINING_ONLY = ("_initializer", "_regularizer", "_constraint")
_NO_EFFECT = {
    "batch_input_shape", "input_length", "implementation", "noise_shape", "query_shape", "key_shape", "value_shape",
    "softmax_robust_masking", "enable_caching_device", "fused", "rng_type",
}  # fmt: skip
_ONLY_IF_UNSET = {"time_major", "renorm", "virtual_batch_size", "sparse", "use_one_hot_matmul"}
_RENAMED = {"LeakyReLU": {"alpha": "negative_slope"}, "ThresholdedReLU": {"theta": "threshold"}}
_KERAS_2_ACTIVATIONS = {
    "linear", "relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "silu", "swish", "mish", "sigmoid", "hard_sigmoid",
    "tanh", "softplus", "softsign", "exponential", "softmax", "log_softmax",
}  # fmt: skip
# Which blocks of a cell's columns go into its recurrent_activation, and which into its activation.
_GATES = {"LSTMCell": ([1, 1, 0, 1], None), "GRUCell": ([1, 1, 0], [0, 0, 1]), "SimpleRNNCell": ([0], [1])}


def layer_class(kind: str) -> Any:
    """The stock layer of that name, or None."""
    keras = import_keras()
    found = getattr(keras.layers, "ReLU" if kind == "ThresholdedReLU" else kind, None)
    return found if isinstance(found, type) and issubclass(found, keras.Layer) else None


def make_layer(spec: dict[str, Any], saved: Saved, name: str | None = None) -> Any:
    """The layer that `spec` describes, without its weights. One that lies inside another layer is given no `name`."""
    kind, config = spec["class_name"], spec["config"]
    options = {
        _RENAMED.get(kind, {}).get(key, key): value
        for key, value in config.items()
        if not key.endswith(_TRAINING_ONLY) and key not in _NO_EFFECT
    }
    options["name"] = name or config["name"].replace("/", "_")
    if layer_class(kind) is None or (kind == "PReLU" and not name):  # Keras would not build it there.
        raise InputError(f'layer "{config["name"]}" ({kind}) is not supported inside another layer.')
    policy = options.pop("dtype", None)
    if "float" in str(policy := policy["config"]["name"] if isinstance(policy, dict) else policy):
        options["dtype"] = policy
    if saved.version < (3, 0):
        _translate(kind, options, saved)
    for key, value in options.items():
        if isinstance(value, dict) and value.get("class_name") == "function":
            options[key] = import_keras().saving.deserialize_keras_object(value, safe_mode=True)
        elif isinstance(value, dict) and key in ("layer", "backward_layer", "cell", "activation"):
            options[key] = make_layer(value, saved)
    trainable = options.pop("trainable", True)  # Not every layer takes it as an argument.
    layer = layer_class(kind)(**options)
    if not trainable:
        layer.trainable = False
    if kind == "Bidirectional" and saved.version < (2, 4) and not saved.release.endswith("-tf"):
        # Before Keras was part of TensorFlow, a masked step repeated the last output.
        layer.forward_layer.zero_output_for_mask = layer.backward_layer.zero_output_for_mask = False
    return layer


def _translate(kind: str, options: dict[str, Any], saved: Saved) -> None:
    def refusal(what: str) -> InputError:
        return InputError(f'layer "{options["name"]}" ({kind}) of Keras {saved.release} {what}.')

    for key in _ONLY_IF_UNSET & options.keys():
        if value := options.pop(key):
            raise refusal(f"has {key}={value}, which Keras 3 lacks")
    for key in ("activation", "recurrent_activation"):
        name, known = options.get(key), _KERAS_2_ACTIVATIONS
        if isinstance(name, dict) and name["class_name"] == "function":  # TensorFlow's, or the user's own.
            name, known = name["config"], known - {"hard_sigmoid"}
        if isinstance(name, str) and name not in known:
            raise refusal(f'has the activation "{name}", whose code is not in the file')
    if "Conv" in kind and saved.backend == "theano":
        raise refusal("was trained on Theano, which flips kernels. Convert the weights to TensorFlow's order")
    if options.get("interpolation") == "bilinear" and saved.version < (2, 3):
        raise refusal("is bilinear, which TensorFlow 1 aligned differently")
    if kind.startswith(("Depthwise", "Separable")) or kind.endswith("Transpose"):
        options.pop("groups", None)
    if kind == "BatchNormalization" and isinstance(axis := options.get("axis"), list | tuple):
        if len(axis) != 1:
            raise refusal("has several axes, which Keras 3 lacks")
        options["axis"] = axis[0]
    if kind in ("GRU", "GRUCell"):
        options.setdefault("reset_after", False)


def is_bare_hard_sigmoid(layer: Any) -> bool:
    """Whether a layer is a hard_sigmoid alone, with no weights to steepen it."""
    inner = getattr(layer, "layer", layer)
    return type(inner).__name__ == "Activation" and _is_hard(inner, "activation")


def steepen(layer: Any) -> None:
    """Scales the weights that feed a hard_sigmoid, so that Keras 3's gives what Keras 2's gave."""
    for _, holder in holders(layer):
        kind, hard = type(holder).__name__, [_is_hard(holder, key) for key in ("recurrent_activation", "activation")]
        if not any(hard) or kind == "Activation":
            continue
        choices = _GATES.get(kind, (None, [1]))
        chosen = [blocks for blocks, is_hard in zip(choices, hard, strict=True) if is_hard and blocks]
        if len(chosen) != sum(hard):
            raise InputError(
                f'layer "{layer.name}" ({type(layer).__name__}) applies Keras 2\'s hard_sigmoid to its state, '
                "which Keras 3 cannot express. Train it with another activation."
            )
        scales = np.where(np.any(chosen, axis=0), STEEPER, 1).astype(np.float32)
        for variable in holder.weights[kind.startswith("Separable") :]:
            variable.assign(variable.numpy() * np.repeat(scales, variable.shape[-1] // len(scales)))


def _is_hard(layer: Any, option: str) -> bool:
    return getattr(layer, option, None) is import_keras().activations.hard_sigmoid
