"""Layers that join branches."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgealign_codegen.ir import Window
from edgealign_codegen.ir.combining import Add, Concatenate

from .site import Site, Value, lowers


def add(site: Site, parts: Sequence[Value], weights: Sequence[float]) -> Value:
    """The weighted sum of `parts`, which have one shape."""
    shape = parts[0].shape
    inputs = [part.tensor for part in parts]
    return site.add(Add, inputs, shape, Window.pointwise(shape), weights=np.array(weights, np.float32))


def concatenate(site: Site, parts: Sequence[Value], axis: int) -> Value:
    """Joins `parts` along `axis`. The values from it on lie together, so they serve as one position's channels."""
    first = parts[0].shape
    shape = (*first[:axis], sum(part.shape[axis] for part in parts), *first[axis + 1 :])
    widths = tuple(math.prod(part.shape[axis:]) for part in parts)
    window, ones = Window.pointwise((*first[:axis], sum(widths))), np.ones(len(parts), np.float32)
    inputs = [part.tensor for part in parts]
    return site.add(Concatenate, inputs, shape, window, bias=0 * ones, weights=ones, widths=widths)


@lowers("ops.Stack")
def lower_stack(site: Site) -> Value:
    shape = site.source.shape
    axis = site.layer.axis % (len(shape) + 2) - 1
    if axis < 0:
        raise site.unsupported(f"axis={site.layer.axis}")
    return concatenate(site, [replace(part, shape=(*shape[:axis], 1, *shape[axis:])) for part in site.inputs], axis)


@lowers("Concatenate", "ops.Concatenate", sets_mask=True)
def lower_concatenate(site: Site) -> Value:
    axis = site.axis(site.layer.axis or 0)
    if axis < 0:
        raise site.unsupported(f"axis={site.layer.axis}")
    if axis != len(site.source.shape) - 1 and any(part.mask for part in site.inputs):
        raise site.unsupported(f"a mask and axis={site.layer.axis}")
    return replace(concatenate(site, site.inputs, axis), mask=shared_mask(site))


def shared_mask(site: Site) -> str | None:
    """The mask of a merge's output, in which a step is real if it is real in any input."""
    masks = {part.mask for part in site.inputs}
    if None in masks:
        return None
    if len(masks) > 1:
        raise site.unsupported("inputs that have different masks")
    return masks.pop()
