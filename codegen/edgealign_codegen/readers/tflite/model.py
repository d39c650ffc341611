"""A .tflite file that has been read and accepted."""

import warnings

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

    @property
    def output_step(self) -> float:
        """What the file rounds its outputs to, or 0."""
        return float(self._output.quantisation()[0].item()) if self._output.is_quantised else 0.0

    def predict(self, batch: object) -> Array:
        """LiteRT's outputs, one input at a time: real inputs in, float32 out."""
        outputs = self._run(batch, [self._output.number])[0].reshape(-1, *self._graph.output_shape)
        return np.asarray(outputs * (self.output_step or 1), np.float32)

    def steps_apart(self, graph: Graph, batch: object) -> dict[str, int]:
        """By output tensor, the most that each op of the integer `graph` differs from LiteRT's on LiteRT's inputs."""
        tensors = zip(self.tensor_numbers, self._run(batch, list(self.tensor_numbers.values())), strict=True)
        theirs, apart = {name: steps + graph.tensors[name].zero_point for name, steps in tensors}, {}
        for op in graph.ops:
            ours = op.run(*(theirs[name] for name in op.inputs), zero_point=graph.tensors[op.inputs[0]].zero_point)
            if op.output in theirs:
                apart[op.output] = int(np.abs(ours - theirs[op.output]).max())
            theirs.setdefault(op.output, ours)
        return apart

    def _run(self, batch: object, numbers: list[int]) -> list[Array]:
        """The values that LiteRT gives these tensors, a row for each input. Integers are less their zero point."""
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        inputs = _encoded(self._input, as_float32(self._graph.tensors[self._graph.input], batch))
        # The reference kernels define the integer arithmetic, and round alike on every processor.
        kernels = OpResolverType.BUILTIN_REF if self.quantised else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        rows: list[list[Array]] = [[] for _ in numbers]
        try:
            with warnings.catch_warnings(action="ignore"):  # That keeping every tensor takes memory.
                interpreter = Interpreter(
                    model_content=self.content,
                    num_threads=1,
                    experimental_op_resolver_type=kernels,
                    experimental_preserve_all_tensors=numbers != [self._output.number],
                )
            interpreter.allocate_tensors()
            zeros = {each["index"]: np.int32(each["quantization"][1]) for each in interpreter.get_tensor_details()}
            for values in inputs:
                interpreter.reset_all_variables()  # An LSTM's state would outlive the call.
                interpreter.set_tensor(self._input.number, values.reshape(self._input.shape))
                interpreter.invoke()
                for number, kept in zip(numbers, rows, strict=True):
                    stored = interpreter.get_tensor(number).ravel()
                    kept.append(stored if stored.dtype.kind == "f" else stored.astype(np.int64) - zeros[number])
        except (RuntimeError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            raise InputError(f"LiteRT cannot run the file: {reason}.") from None
        return list(map(np.array, rows))


def _encoded(tensor: FileTensor, values: Array) -> Array:
    if not tensor.is_quantised:
        return values
    if np.isnan(values).any():
        raise InputError(f"the batch holds NaN, which {tensor.type} cannot represent.")
    (scale, zero_point), limits = tensor.quantisation(), np.iinfo(tensor.type)
    with np.errstate(over="ignore"):
        steps: Array = np.rint(values / scale.item()) + zero_point.item()
    return steps.clip(limits.min, limits.max).astype(tensor.type)
