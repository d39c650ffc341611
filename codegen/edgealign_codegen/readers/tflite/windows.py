"""Operators that slide a window: convolutions, dense layers, pools, reductions and padding."""

import math
from dataclasses import replace

import numpy as np

from edgealign_codegen.ir import Activation, Array, Axis, Window
from edgealign_codegen.ir.combining import Concatenate, Pool
from edgealign_codegen.ir.weighted import Conv, Depthwise, Weighted

from .flatbuffer import Table
from .site import Constant, Lowering, Site, UnsupportedError, Value

_LONGEST_STEP = 1 << 15
_SAME, _VALID = 0, 1


def _fully_connected(site: Site) -> Value:
    source, kernel, options = site.value(), site.constant(1), site.options("FullyConnectedOptions")
    if options.number(1, "b"):
        raise UnsupportedError("with shuffled weights")
    size = math.prod(source.shape)
    site.require(len(kernel.shape) == 2 and size % kernel.shape[1] == 0, "has weights that do not fit its input")
    units, depth = kernel.shape
    outer = source.shape[:-1] if options.number(2, "?") else (size // depth,)
    site.require(math.prod(outer) * depth == size, "has weights that do not fit its input")
    window, finish = Window.pointwise((*outer, depth)), site.fused(options, 0)
    return _layer(site, Conv, window, (*outer, units), as_columns(kernel, 0), finish)


def _conv(site: Site) -> Value:
    kernel, options = site.constant(1), site.options("Conv2DOptions")
    site.require(len(kernel.shape) == 4, f"has weights of shape {kernel.shape}")
    window = sliding(
        site, site.value().shape, options, kernel.shape[1:3], (options.number(5, "i", 1), options.number(4, "i", 1))
    )
    site.require(window.channels % kernel.shape[3] == 0, "has weights that do not fit its input")
    if window.channels != kernel.shape[3]:
        raise UnsupportedError("in groups")
    shape = _images(site, window, kernel.shape[0])
    return _layer(site, Conv, window, shape, as_columns(kernel, 0), site.fused(options, 3))


def _depthwise(site: Site) -> Value:
    kernel, options = site.constant(1), site.options("DepthwiseConv2DOptions")
    site.require(len(kernel.shape) == 4 and kernel.shape[0] == 1, f"has weights of shape {kernel.shape}")
    window = sliding(
        site, site.value().shape, options, kernel.shape[1:3], (options.number(6, "i", 1), options.number(5, "i", 1))
    )
    site.require(kernel.shape[3] % window.channels == 0, "has weights that do not fit its input")
    shape = _images(site, window, kernel.shape[3])
    return _layer(site, Depthwise, window, shape, as_columns(kernel, 3), site.fused(options, 4))


def _pool(site: Site) -> Value:
    options = site.options("Pool2DOptions")
    window = sliding(site, site.value().shape, options, (options.number(4, "i"), options.number(3, "i")), (1, 1))
    shape, average = _images(site, window, window.channels), site.operator.kind == "AVERAGE_POOL_2D"
    return site.add(Pool, [site.value()], shape, window, average=average, finish=site.fused(options, 5))


def _reduce(site: Site) -> Value:
    source = site.value()
    axes = sorted({site.axis(axis, len(source.shape)) for axis in site.integers(1)})
    if not axes or any(source.shape[axis] > 1 for axis in range(axes[0], axes[-1]) if axis not in axes):
        raise UnsupportedError("over axes that are not neighbours")
    first, end = axes[0], axes[-1] + 1
    outer, count, inner = map(math.prod, (source.shape[:first], source.shape[first:end], source.shape[end:]))
    keeps = site.options("ReducerOptions").number(0, "?")
    shape = [1 if axis in axes else size for axis, size in enumerate(source.shape) if keeps or axis not in axes]
    window = Window(Axis(outer, outer), Axis(count, 1, count), inner)
    return site.add(Pool, [source], shape, window, average=site.operator.kind == "MEAN")


def _pad(site: Site) -> Value:
    value, margins = site.value(), site.integers(1)
    site.require(len(margins) == 2 * len(value.shape) and min(margins, default=0) >= 0, f"has the margins {margins}")
    if site.has(2) and site.constant(2).values.any():
        raise UnsupportedError("with a value other than 0")
    return zero_padded(site, value, margins)


def zero_padded(site: Site, value: Value, margins: list[int]) -> Value:
    """`value` with zeros around it. `margins` has how many go before and after each axis."""
    sides = zip(value.shape, margins[::2], margins[1::2], strict=True)
    axes = [Axis(size, before + size + after, before=before) for size, before, after in sides]
    padded = [number for number, axis in enumerate(axes) if axis.count > axis.size]
    # An image's rows and columns take one op, which a convolution can absorb. Any other axis takes its own.
    if len(axes) == 4 and axes[0].count == 1 and padded and 3 not in padded:
        shape = [axis.count for axis in axes]
        return _padded(site, value, shape, Window(axes[1], axes[2], shape[3]), "")
    for number in padded:
        shape = [*value.shape[:number], axes[number].count, *value.shape[number + 1 :]]
        outer, inner = math.prod(shape[:number]), math.prod(shape[number + 1 :])
        part = "" if number == padded[-1] else f"axis{number}"
        value = _padded(site, value, shape, Window(Axis(outer, outer), axes[number], inner), part)
    return value


def _padded(site: Site, source: Value, shape: list[int], window: Window, part: str) -> Value:
    site.draft.spend(window.channels)
    ones = np.ones((1, window.channels), np.float32)
    return site.add(Depthwise, [source], shape, window, part, weights=ones, bias=0 * ones[0])


def sliding(
    site: Site, shape: tuple[int, ...], options: Table, kernel: tuple[int, ...], dilation: tuple[int, int]
) -> Window:
    """The window over images of `shape`. Every kind of options starts with the padding and the strides."""
    padding = options.number(0, "b")
    strides = options.number(2, "i"), options.number(1, "i")
    site.require(len(shape) == 4 and min(shape) > 0, f"has images of shape {shape}")
    site.require(padding in (_SAME, _VALID), f"has the unknown padding {padding}")
    steps = (*kernel, *strides, *dilation)
    site.require(0 < min(steps) <= max(steps) < _LONGEST_STEP, f"has the size, strides and dilation {steps}")
    if shape[0] != 1 and (kernel[0], strides[0]) != (1, 1):
        raise UnsupportedError("down the rows of several images at once")

    def axis(size: int, length: int, stride: int, spacing: int) -> Axis:
        reach = (length - 1) * spacing + 1
        count = (size - reach) // stride + 1 if padding == _VALID else -(-size // stride)
        site.require(count > 0, "has a window larger than its input")
        return Axis(size, count, length, stride, spacing, max((count - 1) * stride + reach - size, 0) // 2)

    rows, columns = map(axis, (shape[0] * shape[1], shape[2]), kernel, strides, dilation)
    return Window(rows, columns, shape[3])


def _images(site: Site, window: Window, channels: int) -> tuple[int, ...]:
    """The output's shape. The window takes several images as one, each below the last."""
    images = site.value().shape[0]
    return images, window.rows.count // images, window.columns.count, channels


def as_columns(kernel: Constant, axis: int) -> Constant:
    """Weights with a column and a scale for each output channel, which is along `axis`."""
    channels = kernel.shape[axis]
    values = np.moveaxis(kernel.values, axis, -1).reshape(-1, channels)
    if kernel.scales is None:
        return Constant(values)
    if kernel.scales.size not in (1, kernel.scales.shape[axis]):
        raise UnsupportedError("with scales that are not along its output channels")
    return Constant(values, np.resize(kernel.scales, channels))


def bias_of(site: Site, index: int, source: Value, kernel_scales: Array | None, channels: int) -> Array:
    """The real values of an optional bias."""
    if not site.has(index):
        return np.zeros(channels, np.float32)
    bias, coding = site.constant(index), site.draft.codings.get(source.tensor)
    site.require(bias.values.size == channels, f"has {bias.values.size:,} biases for {channels:,} channels")
    if bias.values.dtype.kind == "i" and bias.values.itemsize >= 4 and coding and kernel_scales is not None:
        # Integer kernels add it straight to their sums, whatever scale the file states.
        return np.asarray(bias.values.ravel() * kernel_scales.ravel() * coding.scale, np.float32)
    return bias.real.ravel()


def _layer(
    site: Site, kind: type[Weighted], window: Window, shape: tuple[int, ...], kernel: Constant, finish: Activation
) -> Value:
    """An operator whose inputs are its source, its weights and its bias."""
    bias = bias_of(site, 2, site.value(), kernel.scales, shape[-1])
    return weighted(site, kind, site.value(), window, shape, kernel, bias, finish)


def weighted(
    site: Site,
    kind: type[Weighted],
    source: Value,
    window: Window,
    shape: tuple[int, ...],
    kernel: Constant,
    bias: Array,
    finish: Activation,
) -> Value:
    """Adds a weighted op, and keeps the file's own weights for its integer form."""
    if kernel.scales is not None and source.tensor in site.draft.codings and np.abs(kernel.values).max() > 127:
        source, window, kernel = _shared_out(site, kind, source, window, kernel)
    value = site.add(kind, [source], shape, window, weights=kernel.real, bias=bias, finish=finish)
    site.draft.weights[value.tensor] = kernel
    return value


def _shared_out(
    site: Site, kind: type[Weighted], source: Value, window: Window, kernel: Constant
) -> tuple[Value, Window, Constant]:
    """The same sums from weights within -127..127: each is shared among copies of its input.

    A uint8 weight can lie up to 255 from its zero point.
    """
    copies = -(-int(np.abs(kernel.values).max()) // 127)
    if copies > 3:
        raise UnsupportedError("with weights of more than 8 bits")
    columns, shape = window.columns, (1, window.rows.size, window.columns.size, copies * window.channels)
    if kind is Conv:
        wider = replace(window, channels=shape[-1])
    elif columns.dilation == 1:  # The copies count as further columns, so that a channel's sum takes in all of them.
        size, length, stride, before = (
            copies * n for n in (columns.size, columns.kernel, columns.stride, columns.before)
        )
        wider = replace(window, columns=Axis(size, columns.count, length, stride, 1, before))
    else:
        raise UnsupportedError("with both dilation and weights beyond -127..127")
    ones = np.ones(copies, np.float32)
    own = {"weights": ones, "bias": 0 * ones, "widths": (window.channels,) * copies}
    source = site.add(Concatenate, [source] * copies, shape, Window.pointwise(shape), "copies", **own)
    taps = kernel.values.reshape(window.taps, 1, -1)
    shares = np.hstack([(taps + copy) // copies for copy in range(copies)])
    return source, wider, Constant(shares.reshape(-1, kernel.shape[1]), kernel.scales)


LOWERINGS: dict[str, Lowering] = {
    "FULLY_CONNECTED": _fully_connected,
    "CONV_2D": _conv,
    "DEPTHWISE_CONV_2D": _depthwise,
    "AVERAGE_POOL_2D": _pool,
    "MAX_POOL_2D": _pool,
    "MEAN": _reduce,
    "REDUCE_MAX": _reduce,
    "PAD": _pad,
    "PADV2": _pad,
}
