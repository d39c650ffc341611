"""Layers that slide a window: convolutions, dense layers, pooling and padding."""

import copy
import math

import numpy as np

from edgealign_codegen.ir import Array, Axis, Window
from edgealign_codegen.ir.combining import Pool
from edgealign_codegen.ir.weighted import Conv, Depthwise, Weighted

from .activations import activate
from .merging import concatenate
from .rearranging import gather, places
from .site import Site, Value, lowers


@lowers("Dense")
def lower_dense(site: Site) -> Value:
    kernel = site.array(site.layer.kernel)
    return activate(site, dense(site, site.source, kernel, bias_of(site, kernel.shape[-1])), site.layer.activation)


def dense(site: Site, source: Value, kernel: Array, bias: Array, part: str = "") -> Value:
    shape, window = (*source.shape[:-1], len(bias)), Window.pointwise(source.shape)
    return site.add(Conv, [source.tensor], shape, window, part, bias=bias, weights=kernel.reshape(-1, len(bias)))


@lowers("Conv?D")
def lower_conv(site: Site) -> Value:
    kernel, bias, groups = site.array(site.layer.kernel), bias_of(site, site.layer.filters), site.layer.groups
    if groups == 1 or kernel.shape[-2] == 1:
        return activate(site, _convolve(site, Conv if groups == 1 else Depthwise, kernel, bias), site.layer.activation)
    parts = []
    shares = (
        np.split(places(site.source.shape), groups, axis=-1),
        np.split(kernel, groups, axis=-1),
        np.split(bias, groups),
    )
    for number, (channels, own_kernel, own_bias) in enumerate(zip(*shares, strict=True), 1):
        group = copy.copy(site)
        group.inputs = [gather(site, site.source, channels, f"input {number}")]
        parts.append(_convolve(group, Conv, own_kernel, own_bias, f"group {number}"))
    return activate(site, concatenate(site, parts, len(site.source.shape) - 1), site.layer.activation)


@lowers("DepthwiseConv?D")
def lower_depthwise(site: Site) -> Value:
    kernel = site.array(site.layer.kernel)
    bias = bias_of(site, math.prod(kernel.shape[-2:]))
    return activate(site, _convolve(site, Depthwise, kernel, bias), site.layer.activation)


@lowers("SeparableConv?D")
def lower_separable(site: Site) -> Value:
    layer = site.layer
    pointwise, depthwise = site.array(layer.pointwise_kernel), site.array(layer.depthwise_kernel)
    spread = _convolve(site, Depthwise, depthwise, np.zeros_like(pointwise[..., 0].ravel()), "depthwise")
    return activate(site, dense(site, spread, pointwise, bias_of(site, layer.filters)), layer.activation)


@lowers("MaxPooling?D", "AveragePooling?D")
def lower_pool(site: Site) -> Value:
    window = _sliding(site, site.layer.pool_size, (1,) * len(site.layer.pool_size))
    shape = _output_shape(site, window, window.channels)
    return site.add(Pool, [site.source.tensor], shape, window, average=_averages(site))


@lowers("GlobalMaxPooling?D", "GlobalAveragePooling?D")
def lower_global_pool(site: Site) -> Value:
    source = site.source
    window = window_along(site, [Axis(size, 1, size) for size in spatial_sizes(site)])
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
    sizes = zip(spatial_sizes(site), margins, strict=True)
    window = window_along(site, [Axis(size, before + size + after, before=before) for size, (before, after) in sizes])
    shape, ones = _output_shape(site, window, window.channels), np.ones((1, window.channels), np.float32)
    return site.add(Depthwise, [site.source.tensor], shape, window, bias=0 * ones[0], weights=ones)


def bias_of(site: Site, count: int) -> Array:
    return site.array(site.layer.bias) if site.layer.use_bias else np.zeros(count, np.float32)


def _averages(site: Site) -> bool:
    return "Average" in type(site.layer).__name__


def _convolve(site: Site, kind: type[Weighted], kernel: Array, bias: Array, part: str = "") -> Value:
    window = _sliding(site, site.layer.kernel_size, site.layer.dilation_rate)
    shape, weights = _output_shape(site, window, len(bias)), kernel.reshape(-1, len(bias))
    return site.add(kind, [site.source.tensor], shape, window, part, bias=bias, weights=weights)


def spatial_sizes(site: Site) -> tuple[int, ...]:
    if len(site.source.shape) > 3:
        raise site.unsupported(f"an input of shape {site.source.shape}")
    return site.source.shape[site.outer_axes : -1]


def window_along(site: Site, axes: list[Axis]) -> Window:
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

    return window_along(site, list(map(axis, spatial_sizes(site), kernel, site.layer.strides, dilation)))
