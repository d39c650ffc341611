"""Turns a file's operators into a graph in float32, or lists all those that are not supported."""

import math
from dataclasses import replace

import numpy as np

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Direct, Graph, Op, Tensor, needed_for
from edgealign_codegen.ir.check import check

from . import batches, elementwise, moving, recurrent, shapes, transposed, windows
from .contents import Contents, FileTensor
from .flatbuffer import damaged
from .site import Coding, Constant, Draft, Site, UnsupportedError, Value, without_batch

_MODULES = batches, elementwise, moving, recurrent, shapes, transposed, windows
_LOWERINGS = {kind: lowering for module in _MODULES for kind, lowering in module.LOWERINGS.items()}
_INPUT = "input"


def lower(contents: Contents) -> tuple[Graph, Draft]:
    """The checked graph, and the draft that holds what the file says of its integers."""
    if (len(contents.inputs), len(contents.outputs)) != (1, 1):
        raise InputError(
            f"it has {len(contents.inputs)} inputs and {len(contents.outputs)} outputs, "
            "and a .tflite file must have one of each. See docs/tflite.md."
        )
    draft = Draft()
    made: dict[int, Value | Constant] = {contents.inputs[0].number: _input(contents.inputs[0], draft)}
    with np.errstate(all="ignore"):  # Each op's constants are checked for NaN and infinity.
        _lower_all([Site(operator, draft, made) for operator in contents.operators])
    if contents.subgraphs > 1:
        raise InputError(f"it has {contents.subgraphs} subgraphs. Export it with one signature.")
    result = made.get(contents.outputs[0].number)
    if result is None:
        raise damaged("nothing writes its output")
    if isinstance(result, Constant) or result.tensor == _INPUT:
        raise InputError("it computes nothing from its input, so there is nothing to compile.")
    tensors = draft.tensors | {result.tensor: Tensor(without_batch(result.shape))}
    ops = [_within_range(op, draft) for op in needed_for(draft.ops, result.tensor)]
    return check(Graph(tensors, (), _INPUT, result.tensor).with_ops(ops)), draft


def _input(tensor: FileTensor, draft: Draft) -> Value:
    if tensor.stored or 0 in tensor.shape:
        raise damaged("its input is a constant, or is empty")
    if tensor.open_axes - {0}:
        raise InputError("its input has an axis of no fixed length. Export it with a fixed shape.")
    try:
        if coding := Coding.of(tensor):
            draft.codings[_INPUT] = coding
    except UnsupportedError as use:
        raise InputError(f"a model that runs {use} is not supported. See docs/tflite.md.") from None
    draft.tensors[_INPUT], draft.numbers[_INPUT] = Tensor(without_batch(tensor.shape)), tensor.number
    return Value(_INPUT, tensor.shape)


def _lower_all(sites: list[Site]) -> None:
    refused: dict[str, list[str]] = {}
    for site in sites:
        kind = site.operator.kind
        try:
            if kind not in _LOWERINGS:
                raise UnsupportedError
            _lower_one(site)
            continue
        except UnsupportedError as use:
            refused.setdefault(f"{kind} {use}".strip(), []).append(site.name)
        except InputError:
            if not refused:  # Otherwise the fault may lie in the guess below.
                raise
        for tensor in site.operator.outputs:
            site.made[tensor.number] = _guess(tensor)
    if refused:
        uses = [
            f'{use} (layer "{names[0]}"' + (f" and {len(names) - 1} more)" if names[1:] else ")")
            for use, names in refused.items()
        ]
        subject = "this operator is" if len(uses) == 1 else "these operators are"
        raise InputError(f"{subject} not supported: {'; '.join(uses)}. See docs/tflite.md.")


def _guess(tensor: FileTensor) -> Value | Constant:
    """Stands in for a refused operator's output, so that the later ones can still be judged."""
    shape = tuple(size or 1 for size in tensor.shape)
    return Constant(np.broadcast_to(1, shape)) if tensor.type in ("int32", "int64") else Value(_INPUT, shape)


def _lower_one(site: Site) -> None:
    site.require(len(site.operator.outputs) == 1, f"has {len(site.operator.outputs)} outputs")
    output = site.operator.outputs[0]
    site.require(output.number not in site.made and not output.stored, f"overwrites tensor {output.number}")
    result = _LOWERINGS[site.operator.kind](site)
    # Old files leave some shapes out.
    if output.shape and not output.open_axes:
        fits = math.prod(output.shape) == math.prod(result.shape)
        site.require(fits, f"gives the shape {result.shape}, but the file says {output.shape}")
    site.made[output.number] = result


def _within_range(op: Op, draft: Draft) -> Op:
    """The op, clamped to what its output can hold. Converters leave out a ReLU whose work that already does."""
    coding = draft.codings.get(op.output)
    return op if coding is None or isinstance(op, Direct) else replace(op, finish=coding.narrow(op.clamp))
