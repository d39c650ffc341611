"""Sums and products of tensors and constants, element by element."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgealign_codegen.ir import Activation, Array, Window
from edgealign_codegen.ir.combining import Multiply, Pool

from .merging import add, shared_mask
from .rearranging import broadcast
from .scaling import affine
from .site import Site, Value, lowers


@lowers("Add", "Subtract", "Average", "ops.Add", "ops.Subtract", sets_mask=True, reads_arguments=True)
def lower_sum(site: Site) -> Value:
    terms = _terms(site)
    count = len(terms)
    weights: dict[str, list[float]] = {"Add": [1] * count, "Subtract": [1, -1], "Average": [1 / count] * count}
    pairs = list(zip(terms, weights[site.kind], strict=True))
    tensors = [(term, weight) for term, weight in pairs if isinstance(term, Value)]
    constants = [term * weight for term, weight in pairs if not isinstance(term, Value)]
    total, scale = tensors[0]
    if len(tensors) > 1 or not constants:
        shape = _joint_shape(site, [term for term, _ in tensors])
        parts = [broadcast(site, term, shape) for term, _ in tensors]
        total, scale = add(site, parts, [weight for _, weight in tensors]), 1
    if constants:
        return affine(site, total, scale, sum(constants))
    return replace(total, mask=shared_mask(site) if site.is_layer else None)


@lowers("Multiply", "ops.Multiply", reads_arguments=True)
def lower_product(site: Site) -> Value:
    terms = _terms(site)
    if site.is_layer and any(each.mask for each in site.inputs):
        raise site.unsupported("a mask (use the * operator)")
    product, *factors = (term for term in terms if isinstance(term, Value))
    for factor in factors:
        product = _multiply(site, product, factor)
    constants = [term for term in terms if not isinstance(term, Value)]
    return affine(site, product, math.prod(constants), 0) if constants else product


@lowers("ops.Divide", "ops.TrueDivide", reads_arguments=True)
def lower_quotient(site: Site) -> Value:
    _, divisor = _terms(site)
    if isinstance(divisor, Value) or not divisor.all():
        raise site.unsupported("a divisor that is zero or is not a constant")
    return affine(site, site.source, 1 / divisor.astype(float), 0)


@lowers("ops.Negative")
def lower_negative(site: Site) -> Value:
    return affine(site, site.source, -1, 0)


@lowers("ops.Square")
def lower_square(site: Site) -> Value:
    return _multiply(site, site.source, site.source)


@lowers("PReLU")
def lower_prelu(site: Site) -> Value:
    above = site.pointwise(Pool, site.source, "above 0", finish=Activation(low=0.0), average=False)
    below = site.pointwise(Pool, site.source, "below 0", finish=Activation(high=0.0), average=False)
    return add(site, [above, affine(site, below, site.layer.alpha, 0, "slope")], [1, 1])


def _terms(site: Site) -> list[Value | Array]:
    given = site.arguments["inputs"] if site.is_layer else [site.arguments["x1"], site.arguments["x2"]]
    return [each if isinstance(each, Value) else site.array(each) for each in given]


def _joint_shape(site: Site, parts: Sequence[Value]) -> tuple[int, ...]:
    shapes = [part.shape for part in parts]
    # A layer adds the missing axes after the batch. An operator would line the batch up with another axis.
    if site.is_layer or len(set(map(len, shapes))) == 1:
        with contextlib.suppress(ValueError):
            return np.broadcast_shapes(*shapes)
    raise site.unsupported(f"inputs of shapes {' and '.join(map(str, shapes))}")


def _multiply(site: Site, *factors: Value) -> Value:
    shape = _joint_shape(site, factors)
    small, large = sorted(factors, key=lambda each: math.prod(each.shape))
    # The op itself repeats a factor that lacks only leading axes, as a squeeze-and-excite block's does.
    inner = tuple(itertools.dropwhile(lambda size: size == 1, small.shape))
    inner = shape[len(shape) - len(inner) :]
    repeated = broadcast(site, replace(small, shape=small.shape[len(small.shape) - len(inner) :]), inner or (1,))
    window = Window.pointwise((*shape[: len(shape) - len(inner)], math.prod(inner)))
    return site.add(Multiply, [broadcast(site, large, shape).tensor, repeated.tensor], shape, window)
