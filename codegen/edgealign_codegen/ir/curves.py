"""The activations that are more than a clamp, in NumPy. kernels/ea_nn_curves.h has the same names."""

import math
from collections.abc import Callable

import numpy as np

from . import Array, Function

_erfc = np.vectorize(math.erfc, otypes=[float])

# By Keras's name: a function of the values and of `Function.alpha`.
CURVES: dict[str, Callable[[Array, float], Array]] = {
    "leaky_relu": lambda x, alpha: np.where(x > 0, x, alpha * x),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    "selu": lambda x, _: 1.05070098 * CURVES["elu"](x, 1.67326324),
    "sigmoid": lambda x, _: 1 / (1 + np.exp(-x)),
    "tanh": lambda x, _: np.tanh(x),
    "silu": lambda x, _: x / (1 + np.exp(-x)),
    "gelu": lambda x, _: x * _erfc(-x / math.sqrt(2)) / 2,
    "mish": lambda x, _: x * np.tanh(np.logaddexp(x, 0)),
    "softplus": lambda x, _: np.logaddexp(x, 0),
    "softsign": lambda x, _: x / (1 + np.abs(x)),
    "hard_sigmoid": lambda x, _: np.clip(x / 6 + 0.5, 0, 1),
    "hard_silu": lambda x, _: x * np.clip(x / 6 + 0.5, 0, 1),
    "exponential": lambda x, _: np.exp(x),
}


def evaluate(function: Function, values: Array) -> Array:
    with np.errstate(over="ignore"):
        return CURVES[function.name](values.astype(float), function.alpha).astype(np.float32)
