"""Sums are kept in 16 bits only where no input can overflow them."""

import numpy as np
import pytest
from codegen.networks import chain, dotplot_network, floored, inputs_for
from codegen.targets import TARGETS, assert_matches_interpreter
from keras import layers

import edgealign
from edgealign import models
from edgealign_codegen.c import narrow_sums
from edgealign_codegen.c.layout import Layout
from edgealign_codegen.convert import convert

VECTORS = [target for target in ("avx2", "neon") if target in TARGETS]


def saturated(weight):
    """Every hidden value is 127, against weights that all pull one way."""
    model = chain((3,), *floored(layers.Dense(70)), layers.Dense(9))
    model.layers[1].set_weights([np.ones((3, 70)), np.full(70, 127)])
    model.layers[-1].set_weights([np.full((70, 9), weight), np.zeros(9)])
    return convert(model, "int8", binary_input=True)


@pytest.mark.parametrize(("weight", "groups"), [(16, 8), (17, 7), (-43, 3), (64, 2), (65, 0), (-65, 0)])
def test_a_run_is_the_longest_that_cannot_overflow(weight, groups):
    graph = saturated(weight)
    assert narrow_sums.groups_in_16_bits(graph, graph.ops[-1]) == groups


@pytest.mark.parametrize("weight", [-43, 64])
def test_the_fullest_run_is_right(weight, tmp_path):
    assert_matches_interpreter(saturated(weight), np.eye(3), VECTORS[0], tmp_path)


@pytest.mark.parametrize("target", VECTORS)
def test_the_default_model_takes_both_paths(target, tmp_path):
    graph = models.load("default").graph
    tabulated = Layout(graph).graph
    assert narrow_sums.finishes_in_16_bits(tabulated, tabulated.ops[0])
    assert narrow_sums.groups_in_16_bits(tabulated, tabulated.ops[1]) > 2
    batch = np.random.default_rng(0).random((60, *graph.input_shape)) < np.linspace(0, 1, 60)[:, None, None, None]
    assert_matches_interpreter(graph, batch, target, tmp_path)


def test_a_lookup_that_can_reach_its_clamp_is_widened():
    model = dotplot_network(peak=40)
    graph = Layout(convert(model, "int8", binary_input=True, calibration=inputs_for(model, 9, True))).graph
    assert not narrow_sums.finishes_in_16_bits(graph, graph.ops[0])


@pytest.mark.parametrize("layers_after", [0, 1])
@pytest.mark.parametrize("filters", [4, 12, 32])
def test_a_gentle_lookup_is_right_wherever_it_stands(filters, layers_after):
    """The last layer writes 32 bits, however few it needs."""
    model = chain((24,), *floored(layers.Dense(filters)), *[layers.Dense(5)] * layers_after)
    rng = np.random.default_rng(filters)
    model.set_weights([rng.integers(-3, 4, weights.shape) for weights in model.get_weights()])
    batch = inputs_for(model, 20, binary=True)
    compiled = edgealign.compile(model, precision="int8", binary_input=True)
    assert ("short_finish" in compiled.sources["ea_model.c"]) == bool(layers_after)
    np.testing.assert_array_equal(compiled.predict(batch), model(batch))
