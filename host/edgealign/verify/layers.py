"""Runs inputs through a board's model, and checks each layer's output and then the whole against Keras."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from edgealign.boards.connect import Board
from edgealign.errors import InputError
from edgealign.link.call import Stop
from edgealign.link.tensors import stored
from edgealign.verify import TOLERANCE
from edgealign.verify.expectation import Rule
from edgealign.verify.layer_report import Fault, LayerReport, LayerResult
from edgealign.verify.subject import subject_of
from edgealign_codegen.accuracy import MAX_ERROR
from edgealign_codegen.convert import convert
from edgealign_codegen.ir import Array, Graph
from edgealign_codegen.ir.interpreter import as_float32, encode, trace
from edgealign_codegen.passes.calibration import outliers
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_codegen.runtime import encode_for_c

_VALUES_IN_A_BATCH = 1 << 22
# Fewer inputs do not show the outputs' spread, so that of the calibration counts if it is larger.
_INPUTS_FOR_A_SPREAD = 16
_ROLE = "the array of inputs"


def check_inputs(graph: Graph, inputs: Array) -> None:
    if not inputs.ndim or not len(inputs):
        raise InputError(f"{_ROLE} is empty. Save one or more inputs along its first axis.")
    if not np.isfinite(as_float32(graph.tensors[graph.input], inputs, _ROLE)).all():
        raise InputError(f"{_ROLE} holds NaN or infinity.")
    encode_for_c(graph, inputs, _ROLE)


def verify_layers(
    board: Board,
    inputs: Array,
    max_error: float = MAX_ERROR,
    min_agreement: float = 0.0,
    on_input: Callable[[], object] = lambda: None,
) -> LayerReport:
    """Runs inputs on `board` and checks each layer against its model. The two limits are for int8."""
    model, graph = board.model, board.model.graph
    check_inputs(graph, inputs)
    network = load_keras(model.path)
    floats = convert(network, "float32", binary_input=graph.binary_input, steps=graph.input_shape[0])
    rule = Rule.of(model)
    report = LayerReport(
        **vars(subject_of(board)),
        max_error=max_error if rule is Rule.QUANTISED else None,
        min_agreement=min_agreement if rule is Rule.QUANTISED else 0.0,
        counts_instructions=board.simulated and board.description.twin_counts_instructions,
        layers=[LayerResult(op.name, graph.tensors[op.output].shape, op.macs) for op in graph.ops],
    )
    usual = np.ones(len(inputs), bool)
    if graph.accuracy and graph.accuracy.outliers:
        usual = ~outliers(inputs, graph.input_shape[-1])
    if graph.accuracy and len(inputs) < _INPUTS_FOR_A_SPREAD:
        report.error.known_spread = graph.accuracy.spread
    report.outliers = int((~usual).sum())
    sizes = [graph.tensors[op.output].bytes for op in graph.ops]
    step = max(_VALUES_IN_A_BATCH // sum(tensor.size for tensor in graph.tensors.values()), 1)
    for start in range(0, len(inputs), step):
        batch = as_float32(graph.tensors[graph.input], inputs[start : start + step]).reshape(-1, *graph.input_shape)
        wanted = _keras_outputs(network, batch)
        calls = []
        for packed in encode_for_c(graph, batch):
            calls.append(board.call(packed.tobytes(), sizes))
            on_input()
        with np.errstate(all="ignore"):  # A damaged board may give any bits.
            counted = usual[start : start + step]
            _compare_outputs(report, wanted, _compare_layers(report, graph, floats, batch, calls, counted), counted)
        report.inputs += len(batch)
    return report


def _keras_outputs(network: Any, batch: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):
        outputs = np.asarray(network(batch, training=False))
    if not np.isfinite(outputs).all():
        raise InputError("the model overflows float32 on these inputs, even in Keras. Give typical inputs.")
    return outputs


def _compare_layers(
    report: LayerReport, graph: Graph, floats: Graph, batch: Array, calls: list[list[Stop]], counted: Array
) -> Array:
    """Adds each layer's error in `calls` to the report, and returns the board's outputs.

    Each layer is computed again from what the board fed it, so a fault is not blamed on the layers after it.
    """
    unquantised = trace(floats, encode(floats.tensors[floats.input], batch))
    values = {graph.input: encode(graph.tensors[graph.input], batch)}
    hidden = len(graph.ops) - min(map(len, calls))
    for number, (op, layer) in enumerate(zip(graph.ops, report.layers, strict=True)):
        tensor, zero_point = graph.tensors[op.output], graph.tensors[op.inputs[0]].zero_point
        given = expected = op.run(*(values[name] for name in op.inputs), zero_point=zero_point)
        if number >= hidden:
            stops = [call[number - len(graph.ops)] for call in calls]
            given = np.stack([stored(tensor, stop.tensor) for stop in stops])
            layer.cost = (layer.cost or 0) + sum(stop.cycles for stop in stops)
            wrong = _differing(given, expected, exactly=graph.integer)
            layer.wrong_values += int(wrong.sum())
            layer.fault = layer.fault or _first(report, wrong, tensor.real(given), tensor.real(expected), tensor.shape)
        values[op.output] = given
        layer.error.add(tensor.real(given)[counted], unquantised[op.output][counted])
    return graph.tensors[graph.output].real(values[graph.output])


def _compare_outputs(report: LayerReport, wanted: Array, given: Array, counted: Array) -> None:
    rows, shape = wanted.reshape(given.shape), wanted.shape[1:]
    report.error.add(given.reshape(wanted.shape)[counted], wanted[counted])
    if report.rule is not Rule.QUANTISED:
        wrong = _differing(given, rows, exactly=report.rule is Rule.EXACT)
        report.fault = report.fault or _first(report, wrong, given, rows, shape)


def _differing(given: Array, expected: Array, exactly: bool) -> Array:
    """Which values differ. Sums that cancel keep their terms' rounding, so the tolerance follows each row's largest."""
    room = 0 if exactly else TOLERANCE * (1 + np.nan_to_num(np.abs(expected), posinf=0).max(axis=1, keepdims=True))
    same: Array = (given == expected) | (np.abs(given - expected) <= room) | (np.isnan(given) & np.isnan(expected))
    return ~same


def _first(report: LayerReport, wrong: Array, given: Array, expected: Array, shape: tuple[int, ...]) -> Fault | None:
    if not wrong.any():
        return None
    row, at = divmod(int(wrong.argmax()), wrong.shape[1])
    index = [int(each) for each in np.unravel_index(at, shape)]
    return Fault(report.inputs + row, index, float(expected[row, at]), float(given[row, at]))
