"""Firmware whose weights or index are damaged while its hashes still name the good ones, as after a fault in flash."""

import copy
import pickle
from dataclasses import dataclass, replace

import numpy as np

from edgealign.models.aligners import aligner_graph
from edgealign_codegen.c.backend import emit_c
from edgealign_codegen.ir import Graph
from edgealign_codegen.readers.keras.loading import load_keras


@dataclass(frozen=True, eq=False)
class MisnamedGraph(Graph):
    hash: int = 0


def with_last_layer(model, damage):
    """`damage(kernel, bias)` changes those arrays in place."""
    network = load_keras(model.path)
    weights = network.layers[-1].get_weights()
    damage(*weights)
    network.layers[-1].set_weights(weights)
    graph = aligner_graph(network, model.precision)
    assert graph.hash != model.hash
    graph = MisnamedGraph(**vars(graph), hash=model.hash)
    return replace(model, sources=emit_c(graph, defines=model.family.defines), pickled_graph=pickle.dumps(graph))


def with_one_wrong_weight(model):
    """The largest weight of the forward move has changed sign."""

    def flip(kernel, _bias):
        forward = kernel[:, kernel.shape[1] // 2]
        forward[np.abs(forward).argmax()] *= -1

    return with_last_layer(model, flip)


def with_a_damaged_index(reference, start, end):
    """The seeds from `start` to before `end` have lost a bit of their hash."""
    damaged = copy.copy(reference)
    positions = reference.entries & reference.position_mask
    flipped = reference.entries ^ np.uint32(reference.position_mask + 1)
    damaged.entries = np.where((start <= positions) & (positions < end), flipped, reference.entries)
    damaged.hash = reference.hash
    return damaged
