"""From a Keras model to the checked graph that every back end starts from."""

from dataclasses import replace
from typing import Any

from . import check_precision
from .errors import InputError
from .ir import Graph, Op
from .ir.check import check
from .passes.calibrate import calibrate
from .passes.fuse import fuse
from .passes.grid import OffGridError, to_grid
from .readers.keras.lowering import lower


def convert(
    keras_model: Any,
    precision: str,
    *,
    binary_input: bool = False,
    calibration: object = None,
    steps: int | None = None,
) -> Graph:
    """The model as a graph in `precision`.

    `binary_input` promises inputs of 0 and 1. `calibration`, a batch of inputs, serves int8 off the grid.
    `steps` is the length of the input, if the model leaves that open.
    """
    check_precision(precision)
    graph = check(fuse(check(lower(keras_model, binary_input, steps))))
    for op in graph.ops:
        if precision == "int8" and type(op).quantised is Op.quantised:
            raise InputError(f'layer "{op.name}" is not supported in int8. Use float32.')
    try:
        on_grid = check(to_grid(graph))
    except OffGridError as reason:
        if precision == "float32":
            return graph
        if calibration is None:
            raise InputError(
                f"int8 needs calibration inputs, since the model is not on the integer grid: {reason}. "
                "Give --calibration X.npy (`calibration` in Python), a few hundred typical inputs, or use float32."
            ) from None
        return check(calibrate(graph, calibration))
    return on_grid if precision == "int8" else replace(graph, exact=True)
