"""Layers that slide a window: convolutions, dense layers, pooling, padding, and scaling each channel."""

import math
from typing import Any

import numpy as np

from edgealign_codegen.ir import Array, Axis, Window
from edgealign_codegen.ir.combining import Pool
from edgealign_codegen.ir.weighted import Conv, Depthwise, Weighted

from .activations import activate
from .site import Site, Value, lowers


@lowers("Dense")
def lower_dense(site: Site) -> Value:
    kernel = site.array(site.layer.kernel)
    return activate(site, dense(site, site.source, kernel, _bias(site, kernel.shape[-1])), site.layer.activation)


def dense(site: Site, source: Value, kernel: Array, bias: Array, part: str = "") -> Value:
    shape, window = (*source.shape[:-1], len(bias)), Window.pointwise(source.shape)
    return site.add(Conv, [source.tensor], shape, window, part, bias=bias, weights=kernel.reshape(-1, len(bias)))


@lowers("Conv?D")
def lower_conv(site: Site) -> Value:
    site.require("groups", 1)
    kernel = site.array(site.layer.kernel)
    return activate(site, _convolve(site, Conv, kernel, _bias(site, site.layer.filters)), site.layer.activation)


@lowers("DepthwiseConv?D")
def lower_depthwise(site: Site) -> Value:
    kernel = site.array(site.layer.kernel)
    bias = _bias(site, math.prod(kernel.shape[-2:]))
    return activate(site, _convolve(site, Depthwise, kernel, bias), site.layer.activation)


@lowers("SeparableConv?D")
def lower_separable(site: Site) -> Value:
    layer = site.layer
    pointwise, depthwise = site.array(layer.pointwise_kernel), site.array(layer.depthwise_kernel)
    spread = _convolve(site, Depthwise, depthwise, np.zeros_like(pointwise[..., 0].ravel()), "depthwise")
    return activate(site, dense(site, spread, pointwise, _bias(site, layer.filters)), layer.activation)


@lowers("MaxPooling?D", "AveragePooling?D")
def lower_pool(site: Site) -> Value:
    window = _sliding(site, site.layer.pool_size, (1,) * len(site.layer.pool_size))
    shape = _output_shape(site, window, window.channels)
    return site.add(Pool, [site.source.tensor], shape, window, average=_averages(site))


@lowers("GlobalMaxPooling?D", "GlobalAveragePooling?D")
def lower_global_pool(site: Site) -> Value:
    source = site.source
    window = _window(site, [Axis(size, 1, size) for size in _spatial_sizes(site)])
    shape = _output_shape(site, window, window.channels)
    if not site.layer.keepdims:
        shape = (*shape[: site.outer_axes], window.channels)
    inputs = [source.tensor]
    if source.mask and site.layer.supports_masking:
        site.require_rank(2)
        inputs.append(source.mask)
    return site.add(Pool, inputs, shape, window, average=_averages(site))


@lowers("ZeroPadding?D")
def lower_padding(site: Site) -> Value:
    margins = np.reshape(site.layer.padding, (-1, 2)).tolist()
    if np.min(margins) < 0:
        raise site.unsupported(f"padding={site.layer.padding}")
    sizes = zip(_spatial_sizes(site), margins, strict=True)
    window = _window(site, [Axis(size, before + size + after, before=before) for size, (before, after) in sizes])
    shape, ones = _output_shape(site, window, window.channels), np.ones((1, window.channels), np.float32)
    return site.add(Depthwise, [site.source.tensor], shape, window, bias=0 * ones[0], weights=ones)


@lowers("BatchNormalization")
def lower_batch_normalisation(site: Site) -> Value:
    layer = site.layer
    site.require_last_axis(layer.axis)
    gamma = site.array(layer.gamma) if layer.scale else 1
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(site.array(layer.moving_variance) + layer.epsilon)
    offset = (site.array(layer.beta) if layer.center else 0) - site.array(layer.moving_mean) * site.array(scale)
    return _affine(site, scale, offset)


@lowers("Rescaling")
def lower_rescaling(site: Site) -> Value:
    return _affine(site, site.layer.scale, site.layer.offset)


def _affine(site: Site, *scale_and_offset: Any) -> Value:
    channels = site.source.shape[-1]
    arrays = [site.array(np.asarray(values)) for values in scale_and_offset]
    if any(each.size > 1 and (each.size, each.shape[-1]) != (channels, channels) for each in arrays):
        raise site.unsupported("a scale or offset that varies along more than the channels")
    scale, offset = (np.resize(each, channels) for each in arrays)
    return site.pointwise(Depthwise, site.source, bias=offset, weights=scale[None])


def _bias(site: Site, count: int) -> Array:
    return site.array(site.layer.bias) if site.layer.use_bias else np.zeros(count, np.float32)


def _averages(site: Site) -> bool:
    return "Average" in type(site.layer).__name__


def _convolve(site: Site, kind: type[Weighted], kernel: Array, bias: Array, part: str = "") -> Value:
    window = _sliding(site, site.layer.kernel_size, site.layer.dilation_rate)
    shape, weights = _output_shape(site, window, len(bias)), kernel.reshape(-1, len(bias))
    return site.add(kind, [site.source.tensor], shape, window, part, bias=bias, weights=weights)


def _spatial_sizes(site: Site) -> tuple[int, ...]:
    if len(site.source.shape) > 3:
        raise site.unsupported(f"an input of shape {site.source.shape}")
    return site.source.shape[site.outer_axes : -1]


def _window(site: Site, axes: list[Axis]) -> Window:
    """The window with these axes. A 1D layer slides along the columns, where its window is unbroken in memory."""
    steps = math.prod(site.source.shape[: site.outer_axes])
    return Window(axes[0] if len(axes) == 2 else Axis(steps, steps), axes[-1], site.source.shape[-1])


def _output_shape(site: Site, window: Window, channels: int) -> tuple[int, ...]:
    return (*window.output_grid, channels)[-len(site.source.shape) :]


def _sliding(site: Site, kernel: tuple[int, ...], dilation: tuple[int, ...]) -> Window:
    padding = site.layer.padding

    def axis(size: int, length: int, stride: int, spacing: int) -> Axis:
        reach = (length - 1) * spacing + 1
        count = (size - reach) // stride + 1 if padding == "valid" else -(-size // stride)
        before = reach - 1 if padding == "causal" else max((count - 1) * stride + reach - size, 0) // 2
        return Axis(size, count, length, stride, spacing, before)

    return _window(site, list(map(axis, _spatial_sizes(site), kernel, site.layer.strides, dilation)))
