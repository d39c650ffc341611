"""Keras layers to a float32 graph."""

import math
from dataclasses import replace
from typing import Any

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Activation, DType, Graph, Tensor, needed_for
from edgealign_codegen.ir.combining import Multiply, Pool
from edgealign_codegen.ir.curves import TRUNCATE, Curve, Function
from edgealign_codegen.ir.joined import JoinedTensor

from . import nodes
from .catalogue import lower_call
from .loading import import_keras
from .merging import concatenate
from .rearranging import gather, places
from .sequences import with_own_mask
from .site import FLOAT_TYPES, Draft, Site, UnsupportedError, Value

# These convert whatever they are given to float32, as the generated C does.
_CASTING = ("Conv1D", "Conv2D", "Dense", "Embedding", "Rescaling", "Normalization", "Cast", "Divide", "TrueDivide")
# These compute nothing from an integer input, or truncate it themselves.
_TAKING_INTEGERS = ("Embedding", "Flatten", "Reshape", "Sequential", "Functional")


def lower(model: Any, binary_input: bool, steps: int | None = None) -> Graph:
    shapes = input_shapes(model, steps)
    if len(shapes) > 1 and binary_input:
        raise InputError(f'model "{model.name}" has several inputs, which cannot be packed as bits.')
    draft = Draft({"input": Tensor(shapes[0], DType.BIT if binary_input else DType.FLOAT32)})
    outputs = _lower_model(draft, model, _gathered(draft, model, shapes) if shapes[1:] else [Value("input", shapes[0])])
    if draft.refused:
        raise UnsupportedError(*dict.fromkeys(draft.refused))
    site, output = Site(draft, model, outputs), outputs[0]
    tensor = Tensor(output.shape)
    if outputs[1:]:
        tensor = _joined([each.shape for each in outputs], model.output, model.output_names)
        site.name = "outputs"
        output = concatenate(site, [replace(each, shape=(math.prod(each.shape),)) for each in outputs], 0)
    elif output.tensor == "input":
        raise InputError(f'model "{model.name}" has no layer that computes anything.')
    elif any(isinstance(op, Multiply) and op.output == output.tensor for op in draft.ops):
        # In int8 the last op's scale is chosen from one input's, but a product's depends on both.
        output = site.pointwise(Pool, output, "output", average=False)
    draft.tensors[output.tensor] = tensor
    graph = Graph(draft.tensors, (), "input", output.tensor).with_ops(needed_for(draft.ops, output.tensor))
    if len(graph.entries) != len(shapes) or output.tensor in graph.entries:
        raise InputError(f'model "{model.name}" has an input that no layer uses. Remove it.')
    return graph


def has_open_length(model: Any) -> bool:
    """Whether the model has one input, and takes sequences of any length."""
    return [None in source.shape[1:2] for source in _inputs(model)] == [True]


def input_shapes(model: Any, steps: int | None = None) -> list[tuple[int, ...]]:
    """The shape of each input, without the batch. `steps` is the length of those that leave it open."""
    sources, shapes = _inputs(model), []
    for source in sources:
        shape = list(source.shape[1:])
        if None in shape[:1]:
            if steps is None or steps < 1:
                raise InputError(
                    f'input "{source.name}" has shape {source.shape}, so its length must be fixed. '
                    "Give the longest as --steps, and pad shorter sequences with what the model masks."
                )
            shape[0] = steps
        if not shape or not all(shape):
            raise InputError(
                f'input "{source.name}" has shape {source.shape}. Every size but the length must be fixed, above 0.'
            )
        shapes.append(tuple(map(int, shape)))
    if steps not in (None, *(shape[0] for shape in shapes)):
        raise InputError(f'input "{sources[0].name}" always has {shapes[0][0]} steps, not {steps}.')
    return shapes


def _inputs(model: Any) -> list[Any]:
    if not isinstance(model, import_keras().Model):
        raise InputError(f"expected a Keras model, not {type(model).__name__}.")
    if not type(model).__module__.startswith("keras.") or not getattr(model, "inputs", None):
        raise InputError(f'model "{model.name}" must be Sequential or Functional, and start with keras.Input.')
    return list(model.inputs)


def _joined(shapes: list[tuple[int, ...]], structure: object, names: list[str]) -> JoinedTensor:
    """The tensor for a model's inputs or outputs. Keras lists those of a dict in the order of their keys."""
    keys = sorted(structure) if isinstance(structure, dict) and len(structure) == len(shapes) else []
    return JoinedTensor.of(shapes, keys or names, keyed=bool(keys))


def _gathered(draft: Draft, model: Any, shapes: list[tuple[int, ...]]) -> list[Value]:
    """Each of several inputs, copied out of the graph's one."""
    draft.tensors["input"] = joined = _joined(shapes, model.input, [source.name for source in model.inputs])
    site, values = Site(draft, model, [Value("input", joined.shape)]), []
    for name, view in zip(joined.names, joined.split(places((1, joined.size))), strict=True):
        site.name = name
        values.append(gather(site, site.source, view[0]))
    return values


def _lower_model(draft: Draft, model: Any, sources: list[Value]) -> list[Value]:
    given = zip(_inputs(model), sources, strict=True)
    values = {id(first): replace(each, untruncated=True) if "int" in first.dtype else each for first, each in given}
    # Attention takes the masks off its inputs, so it matters which of their readers run after it.
    pending = [
        *reversed(model.outputs),
        *(reversed(nodes.in_running_order(model)) if nodes.has_attention(model) else ()),
    ]
    while pending:
        tensor = pending[-1]
        if id(tensor) in values:
            pending.pop()
            continue
        node = nodes.maker(tensor)
        operands, masks = nodes.operands(node), [nodes.comparison(mask) for mask in nodes.own_masks(node)]
        needed = [*operands, *(mask.tensor for mask in masks if mask)]
        if missing := [each for each in needed if id(each) not in values]:
            pending += missing
            continue
        site = Site(draft, node.operation, [values[id(each)] for each in operands])
        try:
            made = _lower_node(site, node, values)
            values.update(zip(map(id, node.outputs if made[1:] else [tensor]), made, strict=True))
        except InputError as error:
            if isinstance(error, UnsupportedError):
                draft.refused += error.layers
            elif not draft.refused:  # After a refusal, the fault may lie with the guess below.
                raise
            # The walk goes on, to find every layer that is refused.
            shape = tuple(sources[0].shape[0] if size is None else size for size in tensor.shape[1:])
            values[id(tensor)] = Value("refused", shape or (1,))
    return [values[id(last)] for last in model.outputs]


def _lower_node(site: Site, node: Any, values: dict[int, Value]) -> list[Value]:
    operands = nodes.operands(node)
    nested = type(site.layer).__module__.startswith("keras.") and site.kind in ("Sequential", "Functional")
    if not nested and site.lowering is None:
        raise site.unsupported()
    _check_call(site, node, operands)
    if site.draft.unmasked.intersection(site.inputs):
        if not nodes.given_masks(node):
            site.inputs = [replace(each, mask=None) if each in site.draft.unmasked else each for each in site.inputs]
        elif len(operands) > 1:
            raise site.unsupported("a mask given for a tensor that attention has read")
        else:
            site.inputs = [replace(site.source, copy=object())]
    if site.kind not in _TAKING_INTEGERS:
        site.inputs = [_truncated(site, each) for each in site.inputs]
    if site.lowering and site.lowering.reads_arguments:
        site.require_stock()
        site.arguments = nodes.arguments(node, dict(zip(map(id, operands), site.inputs, strict=True)))
        if masks := nodes.named_own_masks(node):
            raise site.unsupported(f"a {masks[0]} that is not its input's")
    for mask in map(nodes.comparison, nodes.own_masks(node)):
        if mask is None or len(operands) > 1:
            raise site.unsupported("a mask that is neither its input's nor keras.ops.not_equal(x, number)")
        site.inputs = [with_own_mask(site, values[id(mask.tensor)], mask.padding, mask.over_channels)]
    return _lower_model(site.draft, site.layer, site.inputs) if nested else [lower_call(site)]


def _truncated(site: Site, value: Value) -> Value:
    """`value` without the fractions that Keras drops from an integer input."""
    if not value.untruncated or (value.tensor == "input" and site.draft.tensors["input"].dtype is DType.BIT):
        return value
    # The finish tells int8 that the results are whole numbers.
    whole = site.pointwise(Curve, value, "truncate", function=Function(TRUNCATE), finish=Activation(floor=True))
    return replace(whole, mask=value.mask)


def _check_call(site: Site, node: Any, tensors: list[Any]) -> None:
    arguments = node.arguments
    if nodes.trains(node):
        raise site.unsupported("training=True")
    if arguments.kwargs.get("initial_state") is not None:
        raise site.unsupported("initial_state")
    if not (site.lowering and site.lowering.reads_arguments):
        options = [value for key, value in arguments.kwargs.items() if key not in ("mask", "training")]
        given = import_keras().tree.flatten([arguments.args, options])
        if sum(each is not None and each is not False for each in given) > len(tensors) or not tensors:
            raise site.unsupported("a constant argument")
        if site.is_layer and any(each is not None for each in arguments.args[1:]):
            raise site.unsupported("a second argument")
    for tensor in tensors:
        if tensor.dtype not in FLOAT_TYPES and site.kind not in (*_CASTING, *_TAKING_INTEGERS):
            raise site.unsupported(f"a {tensor.dtype} input")
