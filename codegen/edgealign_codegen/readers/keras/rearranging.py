"""Layers that move values about: reshapes, slices, transposes and repeats."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from edgealign_codegen.ir import Array, Window
from edgealign_codegen.ir.gather import Gather

from .site import Site, Value, lowers


def places(shape: tuple[int, ...]) -> Array:
    """An array of this shape in which each element holds its own place in memory."""
    return np.arange(math.prod(shape)).reshape(shape)


def gather(site: Site, source: Value, view: Array, part: str = "", shape: tuple[int, ...] | None = None) -> Value:
    """The values of `source` that `view`, a NumPy view of its `places`, picks out. `shape` reshapes the result."""
    shape = shape or view.shape
    if not view.size:
        raise site.no_output()
    axes: list[tuple[int, int]] = []
    for size, stride in zip(view.shape, (each // view.itemsize for each in view.strides), strict=True):
        if axes and axes[-1][1] == size * stride:  # Longer rows are copied faster.
            axes[-1] = axes[-1][0] * size, stride
        elif size > 1:
            axes.append((size, stride))
    sizes, strides = zip(*(axes or [(1, 1)]), strict=True)
    if (sizes, strides) == ((math.prod(source.shape),), (1,)):
        return Value(source.tensor, shape)
    window, offset = Window.pointwise(sizes), int(view.flat[0])
    return site.add(Gather, [source.tensor], shape, window, part, shape=sizes, strides=strides, offset=offset)


def broadcast(site: Site, source: Value, shape: tuple[int, ...]) -> Value:
    return gather(site, source, np.broadcast_to(places(source.shape), shape), "broadcast")


def crop(site: Site, source: Value, kept: list[slice], part: str = "") -> Value:
    """Keeps these parts of the last axes before the channels."""
    key: Any = (..., *kept, slice(None))
    return gather(site, source, places(source.shape)[key], part)


@lowers("Flatten", "Reshape")
def lower_reshape(site: Site) -> Value:
    outer, inner = site.source.shape[: site.outer_axes], site.source.shape[site.outer_axes :]
    try:
        shape = site.layer.compute_output_shape((1, *inner))[1:]
    except ValueError:
        raise site.unsupported(f"an input of shape {inner}") from None
    return replace(site.source, shape=(*outer, *map(int, shape)))


@lowers("ops.Reshape")
def lower_reshape_operation(site: Site) -> Value:
    batch, *shape = site.layer.newshape
    if batch != -1 or not shape or math.prod(shape) != math.prod(site.source.shape):
        raise site.unsupported(f"newshape={site.layer.newshape}")
    return replace(site.source, shape=tuple(shape))


@lowers("ops.ExpandDims", "ops.Squeeze")
def lower_unit_axes(site: Site) -> Value:
    axis = site.layer.axis
    change = np.squeeze if site.kind == "Squeeze" else np.expand_dims
    batch = _batch_of_two(site)
    shape = change(batch, tuple(axis) if isinstance(axis, list) else axis).shape
    if len(shape) < 2 or shape[0] != len(batch):
        raise site.unsupported(f"axis={axis}")
    return replace(site.source, shape=shape[1:])


@lowers("ops.GetItem", reads_arguments=True)
def lower_slice(site: Site) -> Value:
    given = site.arguments["key"]
    key = tuple(given) if isinstance(given, list) else (given,)
    parts = [part for each in key for part in ((each.start, each.stop, each.step) if type(each) is slice else [each])]
    if not all(part is None or part is ... or type(part) is int or isinstance(part, np.integer) for part in parts):
        raise site.unsupported("an index that is not a number or a slice")
    batch = _batch_of_two(site)
    try:
        view = batch[key]
    except IndexError:
        raise site.unsupported(f"an index beyond its input of shape {site.source.shape}") from None
    if key[0] not in (slice(None), ...) or view.ndim < 2 or (view.shape[0], view.strides[0]) != (2, batch.strides[0]):
        raise site.unsupported("an index that cuts the batch, or leaves no other axis,")
    return gather(site, site.source, view[0])


@lowers("Cropping?D")
def lower_cropping(site: Site) -> Value:
    margins = np.reshape(site.layer.cropping, (-1, 2))
    sizes = zip(site.source.shape[site.outer_axes : -1], margins, strict=True)
    return crop(site, site.source, [slice(before, max(size - after, 0)) for size, (before, after) in sizes])


@lowers("Permute")
def lower_permute(site: Site) -> Value:
    order = *range(site.outer_axes), *map(site.axis, site.layer.dims)
    return gather(site, site.source, places(site.source.shape).transpose(order))


@lowers("ops.Transpose")
def lower_transpose(site: Site) -> Value:
    batch, *order = map(site.axis, site.layer.axes or [-1])
    if batch >= 0:
        raise site.unsupported(f"axes={site.layer.axes}")
    return gather(site, site.source, places(site.source.shape).transpose(order))


@lowers("RepeatVector")
def lower_repeat(site: Site) -> Value:
    *outer, channels = site.source.shape
    view = np.broadcast_to(places((*outer, 1, channels)), (*outer, site.layer.n, channels))
    return gather(site, site.source, view)


@lowers("UpSampling?D")
def lower_upsampling(site: Site) -> Value:
    site.require("interpolation", "nearest")
    shape = site.source.shape
    repeats = [*[1] * site.outer_axes, *np.ravel(site.layer.size).tolist(), 1]
    pairs = np.column_stack([shape, repeats])
    view = np.broadcast_to(places(tuple(each for size in shape for each in (size, 1))), pairs.ravel())
    return gather(site, site.source, view, shape=tuple(pairs.prod(axis=1).tolist()))


def _batch_of_two(site: Site) -> Array:
    """The `places` of two inputs, which show whether an operation leaves the batch's axis alone."""
    return places((2, *site.source.shape))
