"""Builds one flat Functional model from a saved config, for the files that Keras 3 would misread or refuse."""

import graphlib
import importlib
from collections.abc import Iterator
from typing import Any

from edgealign_codegen.errors import InputError

from . import tf_operations, wiring
from .importing import import_keras
from .masks import Masks
from .old_layers import STEEPER, is_bare_hard_sigmoid, layer_class, make_layer, steepen
from .saved import Part, Saved, damaged

_MODELS = ("Sequential", "Functional", "Model")

Spec = dict[str, Any]


def rebuild(saved: Saved) -> Any:
    spec = wiring.decoded(saved.config)
    if spec["class_name"] not in _MODELS or not _layers(spec):
        raise InputError(
            f"the model is a subclass ({spec['class_name']}), whose code is not in the file. "
            "Build it as a Sequential or Functional model."
        )
    if strangers := list(_strangers(spec)):
        raise InputError(f"Keras 3 has nothing that stands for {', '.join(strangers)}. Use only stock Keras layers.")
    builder = _Builder(saved)
    root, inputs = builder.part(spec), builder.inputs(spec)
    outputs = builder.run(spec, root, inputs)
    builder.name_operations(outputs, [leaf.layer for leaf in root.leaves()])
    model = import_keras().Model(inputs, outputs, name=root.name.replace("/", "_"))
    for variable, array in saved.match(root):
        if tuple(variable.shape) != array.shape:
            raise damaged(f"{variable.path} has shape {tuple(variable.shape)}, but {array.shape} is stored")
        variable.assign(array)
    for leaf in root.leaves():
        if saved.version < (3, 0):
            steepen(leaf.layer)
        for layer in leaf.layer._flatten_layers():
            if hasattr(layer, "finalize_state"):  # Normalization computes with copies of its weights.
                layer.finalize_state()
    return model


class _Builder:
    def __init__(self, saved: Saved) -> None:
        self.saved, self.masks, self.keras = saved, Masks(saved.version), import_keras()
        self.names: set[str] = set()

    def part(self, spec: Spec) -> Part:
        kind, name = spec["class_name"], _name(spec)
        if kind in _MODELS:
            return Part(name, kind, parts=[self.part(each) for each in _layers(spec)])
        if kind in ("InputLayer", *tf_operations.KINDS) or _operation_class(spec):
            return Part(name, kind)
        return Part(name, kind, make_layer(spec, self.saved, self._unique(name)))

    def inputs(self, spec: Spec) -> Any:
        if spec["class_name"] != "Sequential":
            named = {_name(each): each for each in _layers(spec)}
            return wiring.replaced(
                wiring.tensors(spec["config"]["input_layers"]), lambda x: self._input(named[x.layer])
            )
        first = spec
        while first["class_name"] == "Sequential":
            first = _layers(first)[0]
        if first["class_name"] in _MODELS:
            return self.inputs(first)
        return self._input(first, spec["config"].get("build_input_shape") if isinstance(spec["config"], dict) else None)

    def run(self, spec: Spec, model: Part, inputs: Any) -> Any:
        """Calls a model's layers on `inputs`, and gives its outputs."""
        steps = list(zip(_layers(spec), model.parts, strict=True))
        if spec["class_name"] != "Sequential":
            return self._run_graph(spec["config"], steps, inputs)
        for each, part in steps:
            inputs = inputs if part.kind == "InputLayer" else self._call(each, part, [inputs], {})
        return inputs

    def name_operations(self, outputs: Any, named: list[Any]) -> None:
        """Renames whatever else lies before `outputs`, where Keras chose a name that one of the file's layers has."""
        pending, nodes, done = self.keras.tree.flatten(outputs), set(), set(map(id, named))
        while pending:
            operation, call, _ = pending.pop()._keras_history
            if (node := operation._inbound_nodes[call]) not in nodes and not node.is_input:
                nodes.add(node)
                pending += node.input_tensors
                if id(operation) not in done:
                    operation.name = self._unique(operation.name)

    def _run_graph(self, config: Spec, steps: list[tuple[Spec, Part]], inputs: Any) -> Any:
        flatten = self.keras.tree.flatten
        starts, ends = (wiring.tensors(config[key]) for key in ("input_layers", "output_layers"))
        calls = {
            (part.name, n): (spec, part, *wiring.arguments(node))
            for spec, part in steps
            for n, node in enumerate(spec["inbound_nodes"])
        }
        # Whether a nested model's calls count from 0 or 1 depends on the release and on how it was built.
        used = wiring.outputs_in([ends, [call[2:] for call in calls.values()]])
        first = {part.name: min(x.call for x in used if x.layer == part.name) for _, part in steps if part.parts}

        def call_of(output: wiring.Output) -> tuple[str, int]:
            return output.layer, output.call - first.get(output.layer, 0)

        def tensor(output: wiring.Output) -> Any:
            return results[call_of(output)][output.index]

        results = {call_of(start): [x] for start, x in zip(flatten(starts), flatten(inputs), strict=True)}
        needs = {key: [call_of(x) for x in wiring.outputs_in(call[2:])] for key, call in calls.items()}
        for key in graphlib.TopologicalSorter(needs).static_order():
            if key in calls:
                spec, part, args, kwargs = calls[key]
                results[key] = flatten(self._call(spec, part, *wiring.replaced((args, kwargs), tensor)))
            elif key not in results:
                raise damaged(f'it uses the output of a layer "{key[0]}" that it does not describe')
        return wiring.replaced(ends, tensor)

    def _call(self, spec: Spec, part: Part, args: list[Any], kwargs: Spec) -> Any:
        if part.kind in _MODELS:
            return self._call_model(spec, part, args[0], kwargs)
        if part.kind in tf_operations.KINDS:
            return tf_operations.call_operation(spec["config"], args, kwargs)
        if part.layer is None:
            if part.kind == "LogicalOr" and args[0] is args[1]:  # As Keras saves the mask of a residual sum.
                return args[0]
            return _operation_class(spec).from_config(dict(spec["config"]))(*args, **kwargs)
        if hasattr(part.layer, "return_sequences") and isinstance(args[0], list):
            args, kwargs = args[0][:1], kwargs | {"initial_state": args[0][1:]}
        if self.saved.version < (3, 0) and is_bare_hard_sigmoid(part.layer):
            steeper = self.keras.layers.Rescaling(STEEPER, name=f"{part.layer.name}_slope")(args[0])
            self.masks.set(steeper, self.masks.of(args[0]))
            args = [steeper]
        return self.masks.call(part.layer, args, kwargs)

    def _call_model(self, spec: Spec, model: Part, inputs: Any, kwargs: Spec) -> Any:
        if kwargs.get("training"):
            raise InputError(f'model "{model.name}" is called with training=True, which is not supported.')
        sources = self.keras.tree.flatten(inputs)
        before = [self.masks.of(source) for source in sources]
        for source, mask in zip(sources, self.keras.tree.flatten(kwargs.get("mask")), strict=False):
            if mask is not None:
                self.masks.set(source, mask)
        outputs = self.run(spec, model, inputs)
        for source, mask in zip(sources, before, strict=True):
            self.masks.set(source, mask)
        return outputs

    def _input(self, spec: Spec, built_shape: Any = None) -> Any:
        config = spec["config"]
        if not (shape := config.get("batch_shape") or config.get("batch_input_shape") or built_shape):
            raise InputError("the file does not give its input's shape. Start the model with keras.Input.")
        name = _name(spec) if spec["class_name"] == "InputLayer" else f"{_name(spec)}_input"
        dtype = config["dtype"] if isinstance(config.get("dtype"), str) else "float32"
        return self.keras.Input(batch_shape=tuple(shape), dtype=dtype, name=self._unique(name))

    def _unique(self, name: str) -> str:
        """A name that Keras 3 allows, and that no layer from another nested model has taken."""
        name = name.replace("/", "_")
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name


def _layers(model: Spec) -> list[Spec]:
    config = model["config"] or {}  # Until Keras 2.2.3, a Sequential's config was just its layers.
    return config if isinstance(config, list) else list(config.get("layers", []))


def _name(spec: Spec) -> str:
    return str(spec.get("name") or ("sequential" if isinstance(spec["config"], list) else spec["config"]["name"]))


def _operation_class(spec: Spec) -> Any:
    """The class behind a keras.ops call, or None. A .h5 file tells ops.Add from layers.Add only by their options."""
    if "trainable" in spec["config"]:
        return None
    for module in ("numpy", "nn", "math", "core"):
        found = getattr(importlib.import_module(f"keras.src.ops.{module}"), spec["class_name"], None)
        if isinstance(found, type) and issubclass(found, import_keras().Operation):
            return found
    return None


def _strangers(model: Spec) -> Iterator[str]:
    for spec in _layers(model):
        kind = spec["class_name"]
        if kind in _MODELS:
            yield from _strangers(spec)
        elif kind in tf_operations.KINDS:
            if not tf_operations.find_operation(spec["config"]):
                yield f'layer "{_name(spec)}" (tf.{tf_operations.operation_name(spec["config"])})'
        elif not (layer_class(kind) or _operation_class(spec)):
            yield f'layer "{_name(spec)}" ({kind})'
