"""A model that keeps rows between calls gives the outputs of one that does not."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from codegen.networks import chain, randomise
from codegen.targets import OTHER_BUILDS, TARGETS, assert_matches_interpreter
from keras import layers

from edgealign_codegen.c.backend import emit_c
from edgealign_codegen.c.layout import Layout
from edgealign_codegen.convert import convert
from edgealign_codegen.runtime import CompiledModel

SHAPE = (41, 3, 4)


def pictures(seed, count=60):
    """A window that moves down a strip by any number of rows. Some have a border, or one changed value."""
    rng = np.random.default_rng(seed)
    strip = rng.integers(0, 2, (50 * count, *SHAPE[1:]))
    tops = rng.choice([0, 1, 2, 2, 3, 4, 6, 12, 30, 45], count).cumsum()
    batch = np.array([strip[top : top + SHAPE[0]] for top in tops], np.float32)
    batch[count // 2 :, [0, -1]] = 1
    batch[np.arange(0, count, 7), rng.integers(0, SHAPE[0], -(-count // 7)), 1, 2] = 1
    return batch


def like_the_paper():
    steps = [layers.Conv2D(32, 3, padding="same", activation="relu") for _ in range(2)]
    return [*steps, layers.MaxPooling2D(), layers.Conv2D(48, 3, padding="same", activation="relu")]


def random_steps(seed):
    rng = np.random.default_rng(seed)
    steps = [layers.Conv2D(16, (int(rng.integers(1, 5)), 2), (int(rng.integers(1, 3)), 1), "same")]
    for kind in rng.integers(0, 4, 3):
        size, stride, padding = (int(rng.integers(1, 4)), 1), int(rng.integers(1, 3)), rng.choice(["same", "valid"])
        steps.append(
            [
                layers.Conv2D(32, size, padding=str(padding), dilation_rate=(stride, 1), activation="relu"),
                layers.DepthwiseConv2D(size, padding=str(padding)),
                layers.MaxPooling2D(size, (stride, 1), str(padding)),
                layers.AveragePooling2D(size, (stride, 1), str(padding)),
            ][kind]
        )
    return steps


@functools.cache
def sliding_graph(seed, precision):
    steps = like_the_paper() if seed is None else random_steps(seed)
    model = randomise(chain(SHAPE, *steps, layers.Flatten(), layers.Dense(5)), np.random.default_rng(0))
    graph = replace(convert(model, precision, binary_input=True, calibration=pictures(0)), sliding=True)
    assert len(Layout(graph).sliding) == len(graph.ops) - 1
    return graph


def cases():
    for target in [*TARGETS, *OTHER_BUILDS]:
        for precision in ("int8", "float32"):
            quick = target in ("standard_c", "smlad", "avx2") and precision == "int8"
            yield pytest.param(precision, target, marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize(("precision", "target"), list(cases()))
def test_sliding_c_equals_the_interpreter(precision, target, tmp_path):
    assert_matches_interpreter(sliding_graph(None, precision), pictures(1), target, tmp_path)


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 20))])
def test_any_stack_of_windows_slides(seed, tmp_path):
    assert_matches_interpreter(sliding_graph(seed, "int8"), pictures(seed), "standard_c", tmp_path)


def test_a_batch_gives_the_same_floats_as_its_inputs_one_by_one():
    model, batch = CompiledModel(sliding_graph(None, "float32")), pictures(2)
    np.testing.assert_array_equal(model.predict(batch), [model.predict(one[None])[0] for one in batch])


def test_a_model_with_no_layer_that_can_slide_still_runs():
    model = randomise(chain(SHAPE, layers.Conv2D(5, 3), layers.Flatten(), layers.Dense(3)), np.random.default_rng(0))
    graph = replace(convert(model, "float32", binary_input=True), sliding=True)
    assert not Layout(graph).sliding
    np.testing.assert_allclose(CompiledModel(graph).predict(pictures(3)), model(pictures(3)), atol=1e-4)


def test_keeping_a_row_too_many_is_caught(tmp_path):
    graph = sliding_graph(None, "int8")
    sources = {name: text.replace("input.kept.end - 1 -", "input.kept.end -") for name, text in emit_c(graph).items()}
    with pytest.raises(AssertionError, match="Mismatched elements"):
        assert_matches_interpreter(graph, pictures(1), "baseline", tmp_path, sources)
