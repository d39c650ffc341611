"""The layers of a transformer."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from edgealign_codegen.ir import Axis, Window
from edgealign_codegen.ir.attention import Attention, Normalise

from .scaling import affine
from .site import Site, Value, lowers
from .windows import dense


@lowers("LayerNormalization")
def lower_layer_normalisation(site: Site) -> Value:
    layer, source = site.layer, site.source
    site.require("rms_scaling", False)
    axes = [site.axis(number) for number in np.ravel(layer.axis)]
    if axes[0] < 0 or axes != list(range(axes[0], len(source.shape))):
        raise site.unsupported(f"axis={layer.axis}")
    window = Window.pointwise((*source.shape[: axes[0]], math.prod(source.shape[axes[0] :])))
    normal = site.add(Normalise, [source.tensor], source.shape, window, epsilon=float(layer.epsilon))
    if not (layer.scale or layer.center):
        return normal
    return affine(site, normal, layer.gamma if layer.scale else 1, layer.beta if layer.center else 0, "scale")


@lowers("MultiHeadAttention", sets_mask=True, reads_arguments=True)
def lower_attention(site: Site) -> Value:
    layer, arguments = site.layer, site.arguments
    query, value = arguments["query"], arguments["value"]
    key = value if arguments.get("key") is None else arguments["key"]
    _check_attention(site, query, key, value)
    heads, depth, key_mask = layer.num_heads, layer.key_dim, value.mask or key.mask
    steps = query.shape[0]
    inputs = [
        _project(site, query, layer.query_dense, "query", depth**-0.5).tensor,
        _project(site, key, layer.key_dense, "key").tensor,
        _project(site, value, layer.value_dense, "value").tensor,
    ]
    means = site.add(
        Attention,
        [*inputs, *filter(None, (query.mask, key_mask))],
        (steps, heads * layer.value_dim),
        Window(Axis(steps, steps), Axis(heads, heads), depth),
        key_count=value.shape[0],
        value_depth=layer.value_dim,
        causal=bool(arguments.get("use_causal_mask")),
        masks_queries=query.mask is not None,
        masks_keys=key_mask is not None,
        zeroes_masked=layer.dropout > 0,  # Keras then takes another path, even at inference.
    )
    # Keras deletes the masks of the tensors that it is given, so a residual connection around it has none.
    site.draft.unmasked |= {each for each in (query, key, value) if each.mask}
    output = _project(site, means, layer.output_dense, "output")
    return replace(output, shape=(steps, *layer.output_dense.kernel.shape[2:]), mask=query.mask)


def _check_attention(site: Site, query: Any, key: Any, value: Any) -> None:
    settings = site.layer.get_config()
    for option in ("use_gate", "sliding_window"):
        if settings.get(option):
            raise site.unsupported(f"{option}={settings[option]}")
    if site.arguments.get("attention_mask") is not None:
        raise site.unsupported("attention_mask")
    if site.arguments.get("return_attention_scores"):
        raise site.unsupported("return_attention_scores")
    for each in (query, key, value):
        if not isinstance(each, Value):
            raise site.unsupported("a constant argument")
        if len(each.shape) != 2:
            raise site.unsupported(f"an input of shape {each.shape}")
    if tuple(settings["attention_axes"]) != (1,):
        raise site.unsupported(f"attention_axes={settings['attention_axes']}")
    if key.shape[0] != value.shape[0] or len({key.mask, value.mask} - {None}) > 1:
        raise site.unsupported("keys and values that differ in length or mask")


def _project(site: Site, source: Value, projection: Any, part: str, scale: float = 1) -> Value:
    site.inside(projection).require_stock()
    kernel = site.array(projection.kernel).reshape(source.shape[-1], -1)
    bias = np.zeros_like(kernel[0]) if projection.bias is None else site.array(projection.bias).ravel()
    return dense(site, source, kernel * scale, bias * scale, part)
