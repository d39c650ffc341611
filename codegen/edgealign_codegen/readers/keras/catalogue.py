"""Finds the lowering of each Keras call, and has those of the layers that compute nothing themselves."""

from dataclasses import replace

# Importing them registers their lowerings.
from . import activations, arithmetic, attention, merging, rearranging, scaling, sequences, transposed, windows  # noqa: F401
from .site import FLOAT_TYPES, Site, Value, lowers

# RandomCrop is left out, since it also crops at inference.
_RANDOM = (
    "Brightness ColorDegeneration ColorJitter Contrast ElasticTransform Erasing Flip GaussianBlur Grayscale Hue Invert "
    "Perspective Posterization Rotation Saturation Sharpness Shear Translation Zoom"
)
AUGMENTATIONS = (
    *(f"Random{name}" for name in _RANDOM.split()),
    "AugMix",
    "CutMix",
    "MixUp",
    "Mosaic",
    "RandAugment",
    "Solarization",
)


def lower_call(site: Site) -> Value:
    site.require_stock()
    lowering = site.lowering
    if lowering is None or (site.outer_axes and (lowering.sets_mask or lowering.reads_arguments)):
        raise site.unsupported()
    output = lowering.lower(site)
    # Keras is asked, since its versions differ on whether a recurrent layer passes its mask on.
    if not site.is_layer or not site.layer.supports_masking or type(site.layer).__name__.startswith("Global"):
        return replace(output, mask=None)
    return output if lowering.sets_mask else replace(output, mask=site.source.mask)


@lowers("Dropout", "SpatialDropout?D", "SpatialDropout3D", "AlphaDropout", "GaussianDropout", "GaussianNoise")
@lowers("Identity", "ActivityRegularization", "ops.StopGradient", *AUGMENTATIONS)
def _unchanged(site: Site) -> Value:
    return site.source


@lowers("ops.Cast")
def _cast(site: Site) -> Value:
    if site.layer.dtype not in FLOAT_TYPES:
        raise site.unsupported(f"dtype={site.layer.dtype}")
    return site.source


@lowers("Pipeline")
def _pipeline(site: Site) -> Value:
    value = site.source
    for layer in site.layer.layers:
        inner = site.inside(layer)
        inner.inputs = [value]
        value = lower_call(inner)
    return value


@lowers("TimeDistributed", sets_mask=True)
def _time_distributed(site: Site) -> Value:
    inner = site.inside(site.layer.layer)
    inner.outer_axes += 1
    return replace(lower_call(inner), mask=site.source.mask)
