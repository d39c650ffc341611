"""Keras layers to a float32 graph."""

from typing import Any

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import DType, Graph, Op, Tensor

from . import nodes
from .catalogue import lower_call
from .loading import import_keras
from .sequences import with_own_mask
from .site import Draft, Site, Value

# These convert whatever they are given to float32, as the generated C does.
_CASTING = ("Conv1D", "Conv2D", "Dense", "Embedding", "Rescaling", "Sequential", "Functional")


def lower(model: Any, binary_input: bool, steps: int | None = None) -> Graph:
    shape = input_shape(model, steps)
    draft = Draft({"input": Tensor(shape, DType.BIT if binary_input else DType.FLOAT32)})
    output = _lower_model(draft, model, Value("input", shape))
    if output.tensor == "input":
        raise InputError(f'model "{model.name}" has no layer that computes anything.')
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
    values = {id(first): source}
    pending = [last]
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
        _check_call(site, node, operands)
        for mask in masks:
            if mask is None or len(operands) > 1:
                raise site.unsupported("a mask that is neither its input's nor keras.ops.not_equal(x, number)")
            site.inputs = [with_own_mask(site, values[id(mask.tensor)], mask.padding, mask.over_channels)]
        nested = type(site.layer).__module__.startswith("keras.") and site.kind in ("Sequential", "Functional")
        values[id(tensor)] = _lower_model(draft, site.layer, site.source) if nested else lower_call(site)
    return values[id(last)]


def _check_call(site: Site, node: Any, tensors: list[Any]) -> None:
    keras, arguments = import_keras(), node.arguments
    if arguments.kwargs.get("training"):
        raise site.unsupported("training=True")
    if arguments.kwargs.get("initial_state") is not None:
        raise site.unsupported("initial_state")
    given = keras.tree.flatten([arguments.args, [value for key, value in arguments.kwargs.items() if key != "mask"]])
    if sum(each is not None and each is not False for each in given) > len(tensors) or not tensors:
        raise site.unsupported("a constant argument")
    if isinstance(site.layer, keras.Layer) and any(each is not None for each in arguments.args[1:]):
        raise site.unsupported("a second argument")
    for tensor in tensors:
        if tensor.dtype != "float32" and site.kind not in _CASTING:
            raise site.unsupported(f"a {tensor.dtype} input")


def _needed(ops: list[Op], output: str) -> list[Op]:
    """The ops on which `output` depends, which leaves out masks that nothing reads."""
    wanted = {output}
    for op in reversed(ops):
        if op.output in wanted:
            wanted.update(op.inputs)
    return [op for op in ops if op.output in wanted]
