"""Layers that multiply each value by a constant and add another."""

import math
from typing import Any

import numpy as np

from edgealign_codegen.ir import Array, Window
from edgealign_codegen.ir.weighted import Depthwise

from .loading import import_keras
from .rearranging import broadcast
from .site import Site, Value, lowers


def affine(site: Site, source: Value, scale: Any, offset: Any, part: str = "") -> Value:
    """source * scale + offset, where the constants broadcast as in NumPy."""
    constants = [_without_batch(site, site.array(each), len(source.shape)) for each in (scale, offset)]
    try:
        shape = np.broadcast_shapes(source.shape, *(each.shape for each in constants))
    except ValueError:
        raise site.unsupported(f"a constant that does not fit an input of shape {source.shape}") from None
    # All the axes from the first along which a constant varies serve as channels.
    inner = shape[-max(1, *(each.ndim for each in constants)) :]
    weights, bias = (np.broadcast_to(each, inner).flatten() for each in constants)
    window = Window.pointwise((*shape[: -len(inner)], math.prod(inner)))
    inputs = [broadcast(site, source, shape).tensor]
    return site.add(Depthwise, inputs, shape, window, part, bias=bias, weights=weights[None])


@lowers("BatchNormalization")
def lower_batch_normalisation(site: Site) -> Value:
    layer = site.layer
    site.require_last_axis(layer.axis)
    gamma = site.array(layer.gamma) if layer.scale else 1
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(site.array(layer.moving_variance) + layer.epsilon)
    offset = (site.array(layer.beta) if layer.center else 0) - site.array(layer.moving_mean) * site.array(scale)
    return affine(site, site.source, scale, offset)


@lowers("Rescaling")
def lower_rescaling(site: Site) -> Value:
    return affine(site, site.source, site.layer.scale, site.layer.offset)


@lowers("Normalization")
def lower_normalisation(site: Site) -> Value:
    mean, variance = (site.array(each).astype(float) for each in (site.layer.mean, site.layer.variance))
    with np.errstate(invalid="ignore"):
        spread = np.maximum(np.sqrt(variance), import_keras().config.epsilon())
    if site.layer.invert:
        return affine(site, site.source, spread, mean)
    return affine(site, site.source, 1 / spread, -mean / spread)


def _without_batch(site: Site, constant: Array, rank: int) -> Array:
    while constant.shape[:1] == (1,) and constant.ndim <= rank + 1:
        constant = constant[0, ...]
    if constant.ndim > rank:
        raise site.unsupported(f"a constant of shape {constant.shape}, which reaches into the batch,")
    return constant
