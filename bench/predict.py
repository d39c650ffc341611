"""Times `edgealign.compile(...).predict`, one input at a time, beside LiteRT and TFLite Micro.

python bench/predict.py [--labeller FILE] [NETWORK...]
"""

import ctypes
import statistics
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import click
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from pair_sets import simulated_pairs
from tflite_micro.python.tflite_micro import runtime as micro

from edgealign import Aligner, models
from edgealign.engine import families
from edgealign.models.aligners import typical_inputs
from edgealign_codegen.convert import convert
from edgealign_codegen.ir import Array
from edgealign_codegen.readers.keras.loading import import_keras, load_keras, silenced_stderr
from edgealign_codegen.runtime import CompiledModel, encode_for_c
from edgealign_codegen.tflite import export_tflite, is_recurrent
from edgealign_codegen.toolchain.compiler import build_library

keras = import_keras()
layers = keras.layers

INPUTS = 64
ROUNDS, ROUND_SECONDS = 15, 0.002
MICRO_ARENA_BYTES = 8 << 20

# Each answer picks the next input, as in the aligner, so calls cannot overlap.
DEPENDENT_CALLS = """\
#include "ea_model.h"

int decide_in_turn(const ea_model_input_t (*inputs)[EA_MODEL_INPUT_BYTES / sizeof(ea_model_input_t)], int calls)
{
    static ea_model_arena_t arena __attribute__((aligned(64)));
    static ea_model_output_t output[EA_MODEL_OUTPUT_COUNT];
    int next = 0;
    while (calls--)
        next = (next + 1 + ea_model_decide(inputs[next], output, &arena)) & 63;
    return next;
}
"""

Predict = Callable[[Array], Array]


def aligner(name: str) -> tuple[Any, Array]:
    model = load_keras(models.resolve(name))
    return model, typical_inputs(families.family_of(model))


def labeller(name: str) -> tuple[Any, Array]:
    """Loops of the full length, so that no runtime gains from padding."""
    model = load_keras(models.resolve(name))
    return model, np.random.default_rng(0).integers(1, 21, (INPUTS, *model.input_shape[1:]), np.int32)


def keyword_spotter() -> tuple[Any, Array]:
    convolutions = [layers.Conv2D(64, (10, 4), 2, "same")]
    for _ in range(4):
        convolutions += [layers.DepthwiseConv2D(3, padding="same"), layers.Conv2D(64, 1)]
    return _untrained((49, 10, 1), convolutions, layers.GlobalAveragePooling2D(), layers.Dense(12, "softmax"))


def autoencoder() -> tuple[Any, Array]:
    return _untrained((640,), [layers.Dense(units) for units in (*[128] * 4, 8, *[128] * 4)], layers.Dense(640))


def _untrained(shape: tuple[int, ...], hidden: list[Any], *head: Any) -> tuple[Any, Array]:
    steps = [step for layer in hidden for step in (layer, layers.BatchNormalization(), layers.ReLU())]
    model, rng = keras.Sequential([keras.Input(shape), *steps, *head]), np.random.default_rng(0)
    for variable in model.weights:
        if variable.name in ("beta", "moving_variance"):
            variable.assign(rng.uniform(0.1, 0.5, variable.shape))
    return model, rng.normal(size=(INPUTS, *shape)).astype(np.float32)


def on_litert(content: bytes) -> Predict:
    """With its default delegate, XNNPACK, on one thread."""
    runtime = Interpreter(model_content=content, num_threads=1)
    runtime.allocate_tensors()
    source, result = runtime.get_input_details()[0]["index"], runtime.get_output_details()[0]["index"]

    def predict(one: Array) -> Array:
        runtime.set_tensor(source, one)
        runtime.invoke()
        return runtime.get_tensor(result)  # type: ignore[no-any-return]

    return predict


def on_micro(content: bytes) -> Predict | None:
    try:
        runtime = micro.Interpreter.from_bytes(content, arena_size=MICRO_ARENA_BYTES)
    except RuntimeError:  # It lacks one of the model's operators.
        return None

    def predict(one: Array) -> Array:
        runtime.set_input(one, 0)
        runtime.invoke()
        return runtime.get_output(0)  # type: ignore[no-any-return]

    return predict


def best_microseconds(works: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The runtimes take turns, so that a busy spell on the machine falls on all alike."""
    timers = {name: timeit.Timer(work, timer=time.thread_time) for name, work in works.items()}
    calls = {name: max(int(ROUND_SECONDS / min(timer.repeat(3, 1))), 1) for name, timer in timers.items()}
    rounds = [{name: timer.timeit(calls[name]) / calls[name] for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: min(each[name] for each in rounds) * 1e6 for name in works}


def measure(model: Any, inputs: Array, precision: str) -> dict[str, float]:
    aligns = families.Signature.of(model).find_family() is not None
    compiled = CompiledModel(convert(model, precision, binary_input=aligns, calibration=inputs))
    content = export_tflite(model, precision, calibration=inputs)
    with silenced_stderr():
        runtimes = {"edgealign": compiled.predict, "LiteRT": on_litert(content), "Micro": on_micro(content)}
    one, works = inputs[:1].copy(), dict[str, Callable[[], object]]()
    expected = np.asarray(model(one))
    for name, predict in runtimes.items():
        if predict:
            tolerance = (1e-4 if precision == "float32" else 0.15) * max(np.abs(expected).max(), 1)
            np.testing.assert_allclose(predict(one), expected, atol=tolerance, err_msg=f"{name} differs from Keras")
            works[name] = partial(predict, one)
    library = ctypes.CDLL(str(build_library({**compiled.sources, "calls.c": DEPENDENT_CALLS}, ["-fno-lto"])))
    works["C"] = partial(library.decide_in_turn, encode_for_c(compiled.graph, inputs[:INPUTS]).ctypes, INPUTS)
    times = best_microseconds(works)
    return times | {"C": times["C"] / INPUTS}


def while_aligning(name: str, precision: str) -> dict[str, float]:
    """Microseconds for an action. An image that has only moved up costs less than a new one."""
    times = {}
    for profile in ("strains", "noisy_reads"):
        pairs = simulated_pairs(profile, 500, 2000, seed=0)
        for skip in (True, False):
            align = partial(Aligner(name, precision=precision, skip=skip, bridge=skip).align_many, pairs)
            seconds = min(timeit.repeat(align, timer=time.thread_time, number=1, repeat=3))
            label = f"  {profile}, {'skipping' if skip else 'every base'}"
            times[label] = seconds * 1e6 / sum(result.decisions for result in align())
    return times


@click.command(help=__doc__)
@click.option("--labeller", "labeller_name", default="labeller", help="The labeller's name or .keras file.")
@click.argument("names", nargs=-1, metavar="[NETWORK]...")
def main(labeller_name: str, names: tuple[str, ...]) -> None:
    networks: dict[str, Callable[[], tuple[Any, Array]]] = {
        "default": partial(aligner, "default"),
        "paper": partial(aligner, "paper"),
        "labeller": partial(labeller, labeller_name),
        "keywords": keyword_spotter,
        "autoencoder": autoencoder,
    }
    warnings.filterwarnings("ignore", "Layer .* will therefore destroy the mask")
    click.echo("Microseconds of processor time for one input, from Python. The last column is `decide`, from C.")
    row = "{:27}{:10}{:>10}{:>10}{:>8}{:>10}{:>8}{:>10}".format
    click.echo(row("network", "precision", "edgealign", "LiteRT", "ratio", "Micro", "ratio", "in C"))
    gains: dict[str, list[float]] = {}
    for name in names or networks:
        keras.utils.set_random_seed(0)
        model, inputs = networks.get(name, partial(aligner, name))()
        for precision in ["float32"] if is_recurrent(model) else ["float32", "int8"]:
            times = measure(model, inputs, precision)
            ours, cells = times["edgealign"], []
            for peer in ("LiteRT", "Micro"):
                cells += [f"{times[peer]:.1f}", f"{times[peer] / ours:.1f}"] if peer in times else ["cannot", ""]
            click.echo(row(name, precision, f"{ours:.1f}", *cells, f"{times['C']:.3f}"))
            gains.setdefault(precision, []).append(times["LiteRT"] / ours)
            if name == "paper":
                for label, aligning in while_aligning(name, precision).items():
                    click.echo(
                        row(label, precision, f"{aligning:.1f}", "", f"{times['LiteRT'] / aligning:.1f}", *[""] * 3)
                    )
    for precision, ratios in gains.items():
        click.echo(f"{precision}: {statistics.geometric_mean(ratios):.2f} times LiteRT's speed, in geometric mean.")


if __name__ == "__main__":
    main()
