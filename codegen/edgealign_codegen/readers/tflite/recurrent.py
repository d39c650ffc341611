"""The fused LSTM operator, as a dense layer over every step and then a cell."""

import numpy as np

from edgealign_codegen.ir import Activation, Window
from edgealign_codegen.ir.curves import Function
from edgealign_codegen.ir.recurrent import Cell, Recurrent
from edgealign_codegen.ir.weighted import Conv

from .site import Lowering, Site, UnsupportedError, Value
from .windows import bias_of

# The operator's inputs. Its four gates are in the same order as the IR's.
_INPUT_WEIGHTS, _STATE_WEIGHTS, _BIASES = range(1, 5), range(5, 9), range(12, 16)
_EXTRAS = (9, 10, 11, 16, 17, 20, 21, 22, 23)
_TANH = 4


def _lstm(site: Site) -> Value:
    source, options = site.value(), site.options("UnidirectionalSequenceLSTMOptions")
    if any(map(site.has, _EXTRAS)) or not site.has(1) or options.number(5, "?"):
        raise UnsupportedError("with peepholes, a projection, normalisation, coupled gates or diagonal weights")
    if options.number(0, "b") != _TANH:
        raise UnsupportedError("with an activation other than tanh")
    site.require(len(source.shape) == 3, f"has an input of shape {source.shape}")
    if source.shape[1 if options.number(3, "?") else 0] != 1:
        raise UnsupportedError("on several sequences at once")
    given, own = ([site.constant(index) for index in indices] for indices in (_INPUT_WEIGHTS, _STATE_WEIGHTS))
    units = given[0].values.size // source.shape[2]
    shapes = [each.shape for each in (*given, *own)]
    site.require(shapes == [(units, source.shape[2])] * 4 + [(units, units)] * 4, "has weights that do not fit")
    bias = np.hstack([bias_of(site, index, source, None, units) for index in _BIASES])
    weights, state_weights = (np.hstack([each.real.T for each in gates]) for gates in (given, own))
    site.require(np.isfinite(state_weights).all(), "holds NaN or infinity")

    outer = source.shape[:2]
    sums = site.add(
        Conv, [source], (*outer, 4 * units), Window.pointwise(source.shape), "gates", weights=weights, bias=bias
    )
    site.draft.codings.pop(sums.tensor, None)  # The file gives these sums no range.
    product = Conv(site.name, (), "", Window.pointwise((units,)), np.zeros_like(bias), Activation(), state_weights)
    return site.add(
        Recurrent,
        [sums],
        (*outer, units),
        Window.pointwise(sums.shape),
        cell=Cell.LSTM,
        products=(product,),
        activation=Function("tanh"),
        gate=Function("sigmoid"),
        backwards=False,
        sequences=True,
        flips=False,
        zeroes_masked=False,
    )


LOWERINGS: dict[str, Lowering] = {"UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm}
