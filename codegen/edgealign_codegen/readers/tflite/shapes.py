"""Operators that reshape or join tensors, and those that work out shapes, which are evaluated here and leave no op."""

import math
from collections.abc import Sequence

import numpy as np

from edgealign_codegen.ir import Array, Window
from edgealign_codegen.ir.combining import Concatenate

from .contents import MOST_AXES
from .site import Constant, Lowering, Site, UnsupportedError, Value


def _reshaped(site: Site, shape: Sequence[int]) -> Value | Constant:
    source = site.operand(0)
    fits = min(shape, default=1) > 0 and len(shape) <= MOST_AXES and math.prod(shape) == math.prod(source.shape)
    site.require(fits, f"turns the shape {source.shape} into {tuple(shape)}")
    if isinstance(source, Value):
        return Value(source.tensor, tuple(shape))
    return Constant((source.values if source.scales is None else source.real).reshape(shape))


def _reshape(site: Site) -> Value | Constant:
    if site.has(1) and len(site.constant(1).shape) == 1:
        shape = site.integers(1)
    else:
        shape = list(site.options("ReshapeOptions").integers(0, "axes", MOST_AXES))
    if shape.count(-1) == 1 and 0 not in shape:
        shape[shape.index(-1)] = math.prod(site.operand(0).shape) // -math.prod(shape)
    return _reshaped(site, shape)


def _squeeze(site: Site) -> Value | Constant:
    shape = site.operand(0).shape
    axes = {site.axis(axis, len(shape)) for axis in site.options("SqueezeOptions").integers(0, "axes", MOST_AXES)}
    return _reshaped(site, [size for axis, size in enumerate(shape) if (axis not in axes if axes else size > 1)])


def _expand_dims(site: Site) -> Value | Constant:
    shape, axes = site.operand(0).shape, site.integers(1)
    site.require(len(axes) == 1, f"names {len(axes)} axes")
    axis = site.axis(axes[0], len(shape) + 1)
    return _reshaped(site, (*shape[:axis], 1, *shape[axis:]))


def _concatenation(site: Site) -> Value | Constant:
    options, count = site.options("ConcatenationOptions"), max(len(site.operator.inputs), 1)
    if all(isinstance(site.operand(index), Constant) for index in range(count)):
        return Constant(np.concatenate([_sizes(site, index).ravel() for index in range(count)]))
    sources = [site.value(index) for index in range(count)]
    first = sources[0].shape
    axis = site.axis(options.number(0, "i"), len(first))
    others = {(len(each.shape), each.shape[:axis], each.shape[axis + 1 :]) for each in sources}
    site.require(len(others) == 1, "joins tensors whose shapes do not fit")
    shape = (*first[:axis], sum(each.shape[axis] for each in sources), *first[axis + 1 :])
    widths, ones = tuple(math.prod(each.shape[axis:]) for each in sources), np.ones(count, np.float32)
    window, finish = Window.pointwise((*first[:axis], sum(widths))), site.fused(options, 1)
    return site.add(Concatenate, sources, shape, window, weights=ones, bias=0 * ones, widths=widths, finish=finish)


def _sizes(site: Site, index: int) -> Array:
    """An operand that is a shape, or a part of one."""
    operand = site.operand(index)
    if isinstance(operand, Value) or operand.scales is not None or operand.values.dtype.kind != "i":
        raise UnsupportedError("of anything but a shape")
    if len(operand.shape) > 1 or not 0 < operand.values.size <= MOST_AXES:
        raise UnsupportedError("of integers that are not a shape")
    return operand.values


def _shape(site: Site) -> Constant:
    if not (shape := site.operand(0).shape):
        raise UnsupportedError("of a single number")
    return Constant(np.array(shape, np.int64))


def _pack(site: Site) -> Constant:
    sizes = [_sizes(site, index) for index in range(len(site.operator.inputs))]
    site.require(sizes, "has no inputs")
    if any(each.ndim for each in sizes):
        raise UnsupportedError("of whole shapes")
    return Constant(np.array(sizes, np.int64))


def _gather(site: Site) -> Constant:
    sizes, places = _sizes(site, 0), _sizes(site, 1)
    site.require(sizes.ndim == 1 and ((places >= 0) & (places < sizes.size)).all(), "has an index beyond its input")
    return Constant(np.asarray(sizes[places]))


def _reduce_prod(site: Site) -> Constant:
    keeps = site.options("ReducerOptions").number(0, "?")
    return Constant(np.asarray(_sizes(site, 0).prod(dtype=np.int64, keepdims=keeps)))


LOWERINGS: dict[str, Lowering] = {
    "RESHAPE": _reshape,
    "SQUEEZE": _squeeze,
    "EXPAND_DIMS": _expand_dims,
    "CONCATENATION": _concatenation,
    "SHAPE": _shape,
    "PACK": _pack,
    "GATHER": _gather,
    "REDUCE_PROD": _reduce_prod,
}
