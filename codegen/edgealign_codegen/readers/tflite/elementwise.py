"""Operators on each value alone or with its peers: activations, arithmetic, softmax and changes of scale."""

import math

import numpy as np

from edgealign_codegen.ir import Activation, Window
from edgealign_codegen.ir.combining import Add, Multiply, Pool
from edgealign_codegen.ir.curves import Curve, Function, Softmax
from edgealign_codegen.ir.weighted import Depthwise

from .moving import broadcast
from .site import Coding, Constant, Lowering, Site, UnsupportedError, Value

_CLAMPS = {
    "RELU": Activation(low=0),
    "RELU6": Activation(low=0, high=6),
    "RELU_N1_TO_1": Activation(low=-1, high=1),
    "RELU_0_TO_1": Activation(low=0, high=1),
    "FLOOR": Activation(floor=True),
}
_ON_SIZES: dict[str, np.ufunc] = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}
_CURVES = {
    "LOGISTIC": Function("sigmoid"),
    "TANH": Function("tanh"),
    "HARD_SWISH": Function("hard_silu"),
    "ELU": Function("elu", 1.0),
    "EXP": Function("exponential"),
    "GELU": Function("gelu"),
}


def _window(shape: tuple[int, ...]) -> Window:
    return Window.pointwise(shape or (1,))


def _clamped(site: Site, source: Value, finish: Activation) -> Value:
    return site.add(Pool, [source], source.shape, _window(source.shape), average=False, finish=finish)


def _clamp(site: Site) -> Value:
    return _clamped(site, site.value(), _CLAMPS[site.operator.kind])


def _bound(site: Site) -> Value:
    source, constant, _ = _value_and_constant(site)
    if constant.values.size != 1:
        raise UnsupportedError("with more than one bound")
    bound = constant.real.item()
    site.require(math.isfinite(bound), "holds NaN or infinity")
    return _clamped(site, source, Activation(low=bound) if site.operator.kind == "MAXIMUM" else Activation(high=bound))


def _curve(site: Site) -> Value:
    source, kind = site.value(), site.operator.kind
    if kind == "GELU" and site.options("GeluOptions").number(0, "?"):
        raise UnsupportedError("in its approximate form")
    function = _CURVES.get(kind) or Function("leaky_relu", site.options("LeakyReluOptions").number(0, "f"))
    site.require(math.isfinite(function.alpha), "holds NaN or infinity")
    return site.add(Curve, [source], source.shape, _window(source.shape), function=function)


def _softmax(site: Site) -> Value:
    source = site.value()
    if (beta := site.options("SoftmaxOptions").number(0, "f")) != 1:
        raise UnsupportedError(f"with beta {beta:g}")
    return site.add(Softmax, [source], source.shape, _window(source.shape))


def _arithmetic(site: Site) -> Value | Constant:
    kind, first, second = site.operator.kind, site.operand(0), site.operand(1)
    finish = site.fused(site.options(f"{kind.title()}Options"), 0)
    if isinstance(first, Constant) and isinstance(second, Constant) and kind != "DIV":
        return _of_sizes(site, first, second)
    if isinstance(first, Constant) or isinstance(second, Constant) or kind == "DIV":
        return _affine(site, finish)
    shape = _joint_shape(site, first.shape, second.shape)
    if kind == "MUL":
        return _product(site, [first, second], shape, finish)
    weights = np.array([1, -1 if kind == "SUB" else 1], np.float32)
    sources = [broadcast(site, each, shape) for each in (first, second)]
    return site.add(Add, sources, shape, _window(shape), weights=weights, finish=finish)


def _joint_shape(site: Site, first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    rank = max(len(first), len(second), 1)
    pairs = list(zip(_with_rank(first, rank), _with_rank(second, rank), strict=True))
    site.require(all(min(pair) in (1, max(pair)) for pair in pairs), f"combines the shapes {first} and {second}")
    return tuple(map(max, pairs))


def _of_sizes(site: Site, first: Constant, second: Constant) -> Constant:
    """Arithmetic that works out a shape."""
    if any(
        each.scales is not None or each.values.dtype.kind != "i" or each.values.ndim > 1 for each in (first, second)
    ):
        raise UnsupportedError("of two constants")
    _joint_shape(site, first.shape, second.shape)
    return Constant(np.asarray(_ON_SIZES[site.operator.kind](first.values, second.values)))


def _product(site: Site, factors: list[Value], shape: tuple[int, ...], finish: Activation) -> Value:
    small, large = sorted(factors, key=lambda each: math.prod(each.shape))
    # The op itself repeats its second input along the axes before the first over which that varies.
    given = _with_rank(small.shape, len(shape))
    first = _first_varying(given)
    sources = [broadcast(site, large, shape), broadcast(site, Value(small.tensor, given[first:]), shape[first:])]
    return site.add(Multiply, sources, shape, _window((*shape[:first], math.prod(shape[first:]))), finish=finish)


def _first_varying(shape: tuple[int, ...]) -> int:
    return next((axis for axis, size in enumerate(shape) if size > 1), len(shape) - 1)


def _affine(site: Site, finish: Activation) -> Value:
    """Arithmetic with a constant, as a scale and an offset for each of the values over which that varies."""
    kind, (source, constant, constant_first) = site.operator.kind, _value_and_constant(site)
    if kind == "DIV" and constant_first:
        raise UnsupportedError("by a computed tensor")
    shape = _joint_shape(site, source.shape, constant.shape)
    source, given = broadcast(site, source, shape), _with_rank(constant.shape, len(shape))
    first = _first_varying(given)
    site.draft.spend(math.prod(shape[first:]))
    values = np.broadcast_to(constant.real.reshape(given[first:]), shape[first:]).flatten()
    ones = np.ones_like(values)
    if kind in ("MUL", "DIV"):
        scale, offset = values if kind == "MUL" else 1 / values, 0 * ones
    elif kind == "SUB":
        scale, offset = (-ones, values) if constant_first else (ones, -values)
    else:
        scale, offset = ones, values
    window = Window.pointwise((*shape[:first], len(values)))
    return site.add(Depthwise, [source], shape, window, weights=scale[None], bias=offset, finish=finish)


def _value_and_constant(site: Site) -> tuple[Value, Constant, bool]:
    """An operator's two operands, and whether the constant one comes first."""
    first, second = site.operand(0), site.operand(1)
    if isinstance(first, Value) and isinstance(second, Constant):
        return first, second, False
    if isinstance(first, Constant) and isinstance(second, Value):
        return second, first, True
    raise UnsupportedError("of two computed tensors" if isinstance(first, Value) else "of two constants")


def _with_rank(shape: tuple[int, ...], rank: int) -> tuple[int, ...]:
    return (1,) * (rank - len(shape)) + shape


def _quantize(site: Site) -> Value:
    source, coding = site.value(), Coding.of(site.operator.outputs[0])
    site.require(coding, "does not write integers")
    if source.tensor not in site.draft.codings:
        site.record(source.tensor)
    # Between int8 and uint8 at one scale, only the file's way of counting changes.
    return source if site.draft.codings[source.tensor] == coding else _clamped(site, source, Activation())


def _dequantize(site: Site) -> Value | Constant:
    """Costs nothing, since every tensor already stands for its real values."""
    site.require(site.operator.outputs[0].type == "float32", "does not write float32")
    return site.operand(0)


LOWERINGS: dict[str, Lowering] = {
    **dict.fromkeys(_CLAMPS, _clamp),
    **dict.fromkeys([*_CURVES, "LEAKY_RELU"], _curve),
    **dict.fromkeys(["ADD", "SUB", "MUL", "DIV"], _arithmetic),
    **dict.fromkeys(["MINIMUM", "MAXIMUM"], _bound),
    "SOFTMAX": _softmax,
    "QUANTIZE": _quantize,
    "DEQUANTIZE": _dequantize,
}
