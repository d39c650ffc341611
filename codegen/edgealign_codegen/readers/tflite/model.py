"""A .tflite file that has been read and accepted."""

from typing import Any

import numpy as np

from edgealign_codegen.errors import InputError
from edgealign_codegen.ir import Array, Graph
from edgealign_codegen.ir.interpreter import as_float32

from .contents import FileTensor, read_contents
from .integers import to_integers
from .lowering import lower


class LiteModel:
    """The model in `content`. Making one checks the whole graph, so LiteRT is only given files that passed."""

    def __init__(self, content: bytes) -> None:
        contents = read_contents(content)
        self._graph, self._draft = lower(contents)
        self._input, self._output = contents.inputs[0], contents.outputs[0]
        self.content = content
        self.input_shape = self._graph.input_shape  # Without the batch.
        self.quantised = bool(self._draft.codings)  # Whether its activations are integers.
        # Whether only its weights are integers. LiteRT then rounds activations as it goes, which our graph does not.
        self.dynamic_range = not self.quantised and any(
            tensor and tensor.is_quantised for operator in contents.operators for tensor in operator.inputs
        )
        # The file's number for each tensor of the graphs that it also has.
        self.tensor_numbers = {name: n for name, n in self._draft.numbers.items() if name in self._graph.tensors}

    def float_graph(self) -> Graph:
        """The unfused graph in float32. In a quantised file, sums are clamped to the range of their tensor."""
        return self._graph

    def integer_graph(self) -> Graph:
        """The graph of a quantised file, with that file's weights, scales and zero points."""
        if not self.quantised:
            raise InputError("the file computes in float, so int8 needs calibration inputs.")
        return to_integers(self._graph, self._draft)

    def predict(self, batch: object) -> Array:
        """LiteRT's outputs, one input at a time: real inputs in, float32 out."""
        inputs = _encoded(self._input, as_float32(self._graph.tensors[self._graph.input], batch))
        outputs = np.empty((len(inputs), *self._graph.output_shape), np.float32)
        try:
            interpreter = self._interpreter()
            for row, values in enumerate(inputs):
                interpreter.reset_all_variables()  # An LSTM's state would outlive the call.
                interpreter.set_tensor(self._input.number, values.reshape(self._input.shape))
                interpreter.invoke()
                outputs[row] = interpreter.get_tensor(self._output.number).reshape(outputs.shape[1:])
        except (RuntimeError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            raise InputError(f"LiteRT cannot run the file: {reason}.") from None
        if self._output.is_quantised:
            scale, zero_point = self._output.quantisation()
            return np.asarray((outputs - zero_point.item()) * scale.item(), np.float32)
        return outputs

    def _interpreter(self) -> Any:
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        # The reference kernels define the integer arithmetic, and round alike on every processor.
        kernels = OpResolverType.BUILTIN_REF if self.quantised else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        interpreter = Interpreter(model_content=self.content, num_threads=1, experimental_op_resolver_type=kernels)
        interpreter.allocate_tensors()
        return interpreter


def _encoded(tensor: FileTensor, values: Array) -> Array:
    if not tensor.is_quantised:
        return values
    if np.isnan(values).any():
        raise InputError(f"the batch holds NaN, which {tensor.type} cannot represent.")
    (scale, zero_point), limits = tensor.quantisation(), np.iinfo(tensor.type)
    with np.errstate(over="ignore"):
        steps: Array = np.rint(values / scale.item()) + zero_point.item()
    return steps.clip(limits.min, limits.max).astype(tensor.type)
