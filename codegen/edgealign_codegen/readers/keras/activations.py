"""Activations, in each of the ways that Keras can spell them."""

import math
import sys
from typing import Any

import numpy as np

from edgealign_codegen.ir import Activation
from edgealign_codegen.ir.combining import Pool
from edgealign_codegen.ir.curves import CURVES, Curve, Function, LogSoftmax, Softmax

from .loading import import_keras
from .site import Site, Value, lowers

_CLAMPS = {"linear": Activation(), "relu": Activation(low=0.0), "relu6": Activation(low=0.0, high=6.0)}
_OVER_CHANNELS = {"softmax": Softmax, "log_softmax": LogSoftmax}
_DEFAULT_ALPHAS = {"leaky_relu": 0.2, "elu": 1.0}


def activate(site: Site, source: Value, activation: Any) -> Value:
    """Applies a layer's `activation`."""
    name = _name_of(activation)
    if name in _OVER_CHANNELS:
        return site.pointwise(_OVER_CHANNELS[name], source, "" if source is site.source else name)
    return _apply(site, source, _meaning(site, activation))


def function_of(site: Site, option: str) -> Function:
    """A recurrent cell's activation."""
    activation = getattr(site.layer, option)
    meaning = _meaning(site, activation, option)
    if isinstance(meaning, Function):
        return meaning
    if meaning.high < math.inf:
        raise site.unsupported(f"a capped {option}")
    return Function("leaky_relu", 0.0 if meaning.low == 0 else 1.0)


@lowers("Activation", "ReLU", "LeakyReLU", "ELU")
def lower_layer(site: Site) -> Value:
    return activate(site, site.source, getattr(site.layer, "activation", site.layer))


@lowers("ops.Relu", "ops.Relu6", "ops.Sigmoid", "ops.Tanh", "ops.Silu")
def lower_operation(site: Site) -> Value:
    return activate(site, site.source, type(site.layer).__name__.lower())


@lowers("Softmax", "ops.Softmax", "ops.LogSoftmax")
def lower_softmax(site: Site) -> Value:
    site.require_last_axis(-1 if site.layer.axis is None and len(site.source.shape) == 1 else site.layer.axis or 0)
    if site.source.mask and site.is_layer:
        raise site.unsupported('a mask (use Activation("softmax"))')
    return site.pointwise(LogSoftmax if site.kind == "LogSoftmax" else Softmax, site.source)


@lowers("ops.Floor")
def lower_floor(site: Site) -> Value:
    return _apply(site, site.source, Activation(floor=True))


def _apply(site: Site, source: Value, meaning: Activation | Function) -> Value:
    if isinstance(meaning, Function):
        return site.pointwise(Curve, source, "" if source is site.source else meaning.name, function=meaning)
    return source if meaning == Activation() else site.pointwise(Pool, source, finish=meaning, average=False)


def _name_of(activation: Any) -> str | None:
    keras = import_keras()
    tf_nn = getattr(sys.modules.get("tensorflow"), "nn", None)
    for name in (*_CLAMPS, *CURVES, *_OVER_CHANNELS):
        # keras.ops.gelu is an approximation, unlike the activation of that name.
        spellings = keras.activations.get(name), None if name == "gelu" else getattr(keras.ops, name, None)
        if activation in (name, *spellings, getattr(tf_nn, name, None)):
            return name
    return None


def _meaning(site: Site, activation: Any, option: str = "activation") -> Activation | Function:
    layers = import_keras().layers
    if type(activation) is layers.ReLU:
        if activation.threshold:
            raise site.unsupported(f"threshold={activation.threshold}")
        if not activation.negative_slope:
            cap = math.inf if activation.max_value is None else float(np.float32(activation.max_value))
            return Activation(low=0.0, high=cap)
        if activation.max_value is not None:
            raise site.unsupported("both negative_slope and max_value")
    if type(activation) in (layers.ReLU, layers.LeakyReLU):
        return Function("leaky_relu", float(site.array(activation.negative_slope)))
    if type(activation) is layers.ELU:
        return Function("elu", float(site.array(activation.alpha)))
    name = _name_of(activation)
    if name in _CLAMPS:
        return _CLAMPS[name]
    if name in CURVES:
        return Function(name, _DEFAULT_ALPHAS.get(name, 0.0))
    raise site.unsupported(f"{option}={getattr(activation, '__name__', type(activation).__name__)}")
