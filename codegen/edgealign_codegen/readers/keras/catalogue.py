"""Finds the lowering of each Keras call, and has those of the layers that compute nothing themselves."""

import math
from dataclasses import replace

from . import activations, merging, sequences, windows  # noqa: F401 (Importing them registers their lowerings.)
from .loading import import_keras
from .site import LOWERINGS, Site, Value, lowers


def lower_call(site: Site) -> Value:
    site.require_stock()
    is_layer, kind = isinstance(site.layer, import_keras().Layer), type(site.layer).__name__
    lowering, sets_mask = LOWERINGS.get(kind if is_layer else f"ops.{kind}", (None, False))
    if lowering is None or (site.outer_axes and sets_mask):
        raise site.unsupported()
    output = lowering(site)
    # Keras is asked, since its versions differ on whether a recurrent layer passes its mask on.
    if not is_layer or not site.layer.supports_masking or kind.startswith("Global"):
        return replace(output, mask=None)
    return output if sets_mask else replace(output, mask=site.source.mask)


@lowers("Identity", "Dropout", "SpatialDropout?D", "GaussianDropout", "GaussianNoise")
def _unchanged(site: Site) -> Value:
    return site.source


@lowers("TimeDistributed", sets_mask=True)
def _time_distributed(site: Site) -> Value:
    inner = site.inside(site.layer.layer)
    inner.outer_axes += 1
    return replace(lower_call(inner), mask=site.source.mask)


@lowers("Flatten", "Reshape")
def _reshape(site: Site) -> Value:
    outer, inner = site.source.shape[: site.outer_axes], site.source.shape[site.outer_axes :]
    try:
        shape = site.layer.compute_output_shape((1, *inner))[1:]
    except ValueError:
        raise site.unsupported(f"an input of shape {inner}") from None
    return replace(site.source, shape=(*outer, *map(int, shape)))


@lowers("ops.Reshape")
def _reshape_operation(site: Site) -> Value:
    batch, *shape = site.layer.newshape
    if batch != -1 or not shape or math.prod(shape) != math.prod(site.source.shape):
        raise site.unsupported(f"newshape={site.layer.newshape}")
    return replace(site.source, shape=tuple(shape))
