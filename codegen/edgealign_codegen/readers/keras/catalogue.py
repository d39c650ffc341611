"""Every supported Keras layer and operation, by the name of its class."""

import math
from collections.abc import Callable
from dataclasses import replace

from . import activations, merging, sequences, windows
from .loading import import_keras
from .site import Site, Value

Lowering = Callable[[Site], Value]


def lower_call(site: Site) -> Value:
    site.require_stock()
    is_layer, kind = isinstance(site.layer, import_keras().Layer), type(site.layer).__name__
    lowering = (_LAYERS | _MASK_AWARE if is_layer else _OPERATIONS).get(kind)
    if lowering is None or (site.outer_axes and kind in _MASK_AWARE):
        raise site.unsupported()
    output = lowering(site)
    # Keras is asked, since its versions differ on whether a recurrent layer passes its mask on.
    if not is_layer or not site.layer.supports_masking or kind.startswith("Global"):
        return replace(output, mask=None)
    return output if kind in _MASK_AWARE else replace(output, mask=site.source.mask)


def _time_distributed(site: Site) -> Value:
    inner = site.inside(site.layer.layer)
    inner.outer_axes += 1
    return replace(lower_call(inner), mask=site.source.mask)


def _reshape(site: Site) -> Value:
    outer, inner = site.source.shape[: site.outer_axes], site.source.shape[site.outer_axes :]
    try:
        shape = site.layer.compute_output_shape((1, *inner))[1:]
    except ValueError:
        raise site.unsupported(f"an input of shape {inner}") from None
    return replace(site.source, shape=(*outer, *map(int, shape)))


def _reshape_operation(site: Site) -> Value:
    batch, *shape = site.layer.newshape
    if batch != -1 or not shape or math.prod(shape) != math.prod(site.source.shape):
        raise site.unsupported(f"newshape={site.layer.newshape}")
    return replace(site.source, shape=tuple(shape))


def _activation(name: str) -> Lowering:
    return lambda site: activations.activate(site, site.source, name)


def _both_ranks(**lowerings: Lowering) -> dict[str, Lowering]:
    return {name + rank: lowering for name, lowering in lowerings.items() for rank in ("1D", "2D")}


# These pass their input's mask on, or drop it.
_LAYERS: dict[str, Lowering] = {
    **_both_ranks(
        Conv=windows.lower_conv,
        DepthwiseConv=windows.lower_depthwise,
        SeparableConv=windows.lower_separable,
        MaxPooling=windows.lower_pool,
        AveragePooling=windows.lower_pool,
        GlobalMaxPooling=windows.lower_global_pool,
        GlobalAveragePooling=windows.lower_global_pool,
        ZeroPadding=windows.lower_padding,
        SpatialDropout=lambda site: site.source,
    ),
    "Dense": windows.lower_dense,
    "BatchNormalization": windows.lower_batch_normalisation,
    "Rescaling": windows.lower_rescaling,
    "Activation": lambda site: activations.activate(site, site.source, site.layer.activation),
    "Softmax": activations.lower_softmax,
    **dict.fromkeys(["ReLU", "LeakyReLU", "ELU"], activations.lower_layer),
    **dict.fromkeys(["Flatten", "Reshape"], _reshape),
    **dict.fromkeys(["Dropout", "GaussianDropout", "GaussianNoise", "Identity"], lambda site: site.source),
}

# These work out their output's mask.
_MASK_AWARE: dict[str, Lowering] = {
    "Add": lambda site: merging.lower_sum(site, [1] * len(site.inputs)),
    "Subtract": lambda site: merging.lower_sum(site, [1, -1]),
    "Average": lambda site: merging.lower_sum(site, [1 / len(site.inputs)] * len(site.inputs)),
    "Concatenate": merging.lower_concatenate,
    "Embedding": sequences.lower_embedding,
    "Masking": sequences.lower_masking,
    **dict.fromkeys(["SimpleRNN", "LSTM", "GRU"], sequences.lower_recurrent),
    "Bidirectional": sequences.lower_bidirectional,
    "TimeDistributed": _time_distributed,
}

# Those of keras.ops.
_OPERATIONS: dict[str, Lowering] = {
    **{name: _activation(name.lower()) for name in ("Relu", "Relu6", "Sigmoid", "Tanh", "Silu")},
    "Floor": activations.lower_floor,
    "Softmax": activations.lower_softmax,
    "Add": lambda site: merging.add(site, site.inputs, [1, 1]),
    "Subtract": lambda site: merging.add(site, site.inputs, [1, -1]),
    "Concatenate": merging.lower_concatenate,
    "Reshape": _reshape_operation,
}
