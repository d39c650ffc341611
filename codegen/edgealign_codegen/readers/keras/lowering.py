"""Keras layers to a float32 graph."""

from dataclasses import replace
from typing import Any

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Activation, DType, Graph, Op, Tensor
from edgealign_codegen.ir.combining import Multiply, Pool
from edgealign_codegen.ir.curves import TRUNCATE, Curve, Function

from . import nodes
from .catalogue import lower_call
from .loading import import_keras
from .sequences import with_own_mask
from .site import FLOAT_TYPES, Draft, Site, UnsupportedError, Value

# These convert whatever they are given to float32, as the generated C does.
_CASTING = ("Conv1D", "Conv2D", "Dense", "Embedding", "Rescaling", "Normalization", "Cast", "Divide", "TrueDivide")
# These compute nothing from an integer input, or truncate it themselves.
_TAKING_INTEGERS = ("Embedding", "Flatten", "Reshape", "Sequential", "Functional")


def lower(model: Any, binary_input: bool, steps: int | None = None) -> Graph:
    shape = input_shape(model, steps)
    draft = Draft({"input": Tensor(shape, DType.BIT if binary_input else DType.FLOAT32)})
    output = _lower_model(draft, model, Value("input", shape))
    if draft.refused:
        raise UnsupportedError(*dict.fromkeys(draft.refused))
    if output.tensor == "input":
        raise InputError(f'model "{model.name}" has no layer that computes anything.')
    if any(isinstance(op, Multiply) and op.output == output.tensor for op in draft.ops):
        # In int8 the last op's scale is chosen from one input's, but a product's depends on both.
        output = Site(draft, model, [output]).pointwise(Pool, output, "output", average=False)
    draft.tensors[output.tensor] = Tensor(output.shape)
    return Graph(draft.tensors, (), "input", output.tensor).with_ops(_needed(draft.ops, output.tensor))


def has_open_length(model: Any) -> bool:
    """Whether the model takes sequences of any length."""
    return None in _ends(model)[0].shape[1:2]


def input_shape(model: Any, steps: int | None = None) -> tuple[int, ...]:
    source = _ends(model)[0]
    shape = list(source.shape[1:])
    if has_open_length(model):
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
    if steps not in (None, shape[0]):
        raise InputError(f'input "{source.name}" always has {shape[0]} steps, not {steps}.')
    return tuple(map(int, shape))


def _ends(model: Any) -> tuple[Any, Any]:
    if not isinstance(model, import_keras().Model):
        raise InputError(f"expected a Keras model, not {type(model).__name__}.")
    if not type(model).__module__.startswith("keras.") or not getattr(model, "inputs", None):
        raise InputError(f'model "{model.name}" must be Sequential or Functional, and start with keras.Input.')
    if len(model.inputs) != 1 or len(model.outputs) != 1:
        raise InputError(
            f'model "{model.name}" has {len(model.inputs)} inputs and {len(model.outputs)} outputs. '
            "Only one of each is supported."
        )
    return model.inputs[0], model.outputs[0]


def _lower_model(draft: Draft, model: Any, source: Value) -> Value:
    first, last = _ends(model)
    values = {id(first): replace(source, untruncated=True) if "int" in first.dtype else source}
    # Attention takes the masks off its inputs, so it matters which of their readers run after it.
    pending = [last, *reversed(nodes.in_running_order(model))] if nodes.has_attention(model) else [last]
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
            values[id(tensor)] = _lower_node(site, node, values)
        except InputError as error:
            if isinstance(error, UnsupportedError):
                draft.refused += error.layers
            elif not draft.refused:  # After a refusal, the fault may lie with the guess below.
                raise
            # The walk goes on, to find every layer that is refused.
            shape = tuple(source.shape[0] if size is None else size for size in tensor.shape[1:])
            values[id(tensor)] = Value("refused", shape or (1,))
    return values[id(last)]


def _lower_node(site: Site, node: Any, values: dict[int, Value]) -> Value:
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
    return _lower_model(site.draft, site.layer, site.source) if nested else lower_call(site)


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


def _needed(ops: list[Op], output: str) -> list[Op]:
    """The ops on which `output` depends, which leaves out masks that nothing reads."""
    wanted = {output}
    for op in reversed(ops):
        if op.output in wanted:
            wanted.update(op.inputs)
    return [op for op in ops if op.output in wanted]
