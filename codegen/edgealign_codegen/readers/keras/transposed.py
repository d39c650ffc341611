"""Transposed convolutions.

With a stride of s, every s-th output uses the same taps of the kernel. So an ordinary convolution with s times the
filters makes all the outputs, multiplying by none of the zeros between the inputs, and a gather interleaves them.
"""

from dataclasses import replace

import numpy as np

from edgealign_codegen.ir import Axis
from edgealign_codegen.ir.weighted import Conv

from .activations import activate
from .rearranging import crop, gather, places
from .site import Site, Value, lowers
from .windows import bias_of, spatial_sizes, window_along


@lowers("Conv?DTranspose")
def lower_transposed(site: Site) -> Value:
    layer, source, sizes = site.layer, site.source, spatial_sizes(site)
    lengths = layer.compute_output_shape((1, *sizes, source.shape[-1]))[1:-1]
    axes, kept = [], []
    for size, length, taps, stride, dilation in zip(
        sizes, lengths, layer.kernel_size, layer.strides, layer.dilation_rate, strict=True
    ):
        if stride > 1 and dilation > 1:
            raise site.unsupported("both strides and dilation")
        whole = (size - 1) * stride + (taps - 1) * dilation + 1
        skipped, first = divmod(max(whole - length, 0) // 2 if layer.padding == "same" else 0, stride)
        shared = -(-taps // stride)
        axes.append(Axis(size, -(-(first + length) // stride), shared, 1, dilation, (shared - 1) * dilation - skipped))
        kept.append(slice(first, first + length))
    window, kernel = window_along(site, axes), site.array(layer.kernel)
    if len(axes) == 1:
        kernel = kernel[None]
    down, across = (1, *layer.strides)[-2:]
    rows, columns = window.rows.kernel, window.columns.kernel

    kernel = np.pad(
        kernel, ((0, rows * down - kernel.shape[0]), (0, columns * across - kernel.shape[1]), (0, 0), (0, 0))
    )
    kernel = kernel.reshape(rows, down, columns, across, layer.filters, -1)[::-1, :, ::-1]
    bias = np.tile(bias_of(site, layer.filters), down * across)
    weights = kernel.transpose(0, 2, 5, 1, 3, 4).reshape(-1, len(bias))
    blocks = site.add(Conv, [source.tensor], (*window.output_grid, len(bias)), window, bias=bias, weights=weights)
    blocks = activate(site, replace(blocks, shape=(*window.output_grid, down, across, layer.filters)), layer.activation)

    shape = (window.rows.count * down, window.columns.count * across, layer.filters)[-len(source.shape) :]
    image = gather(site, blocks, places(blocks.shape).transpose(0, 2, 1, 3, 4), "interleave", shape)
    return crop(site, image, kept, "crop")
