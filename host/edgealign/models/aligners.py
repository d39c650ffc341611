"""Converts an aligner's model. Simulated inputs set its int8 ranges, unless it was trained onto the grid."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgealign_codegen.convert import convert
from edgealign_codegen.ir import Graph

from ..engine.families import DOTPLOT_WIDTH, Family, Image, family_of
from ..stepping import Walks

_COUNT = 2048
_IMAGES = 512


def aligner_graph(keras_model: Any, precision: str, calibration: object = None) -> Graph:
    family = family_of(keras_model)
    inputs = typical_inputs(family) if calibration is None else calibration
    graph = convert(keras_model, precision, binary_input=True, calibration=inputs)
    return replace(graph, sliding=isinstance(family, Image))


def typical_inputs(family: Family) -> NDArray[np.float32]:
    return _typical_images(family) if isinstance(family, Image) else _typical_dotplots(family.diagonals, DOTPLOT_WIDTH)


def _typical_images(family: Image) -> NDArray[np.float32]:
    """Pairs from identical to unrelated, with gaps, skewed composition and, now and then, an end in sight."""
    rng, pairs = np.random.default_rng(0), []
    for _ in range(_IMAGES):
        target = rng.choice(list("ACGT"), rng.integers(1, 6 * family.window), p=rng.dirichlet([4] * 4))
        changed, gapped = rng.random((2, len(target))) < rng.uniform(0, 1, (2, 1)) ** 3 * [[1], [0.2]]
        query = np.where(changed, rng.choice(list("ACGT"), len(target)), target)
        query = query.repeat(np.where(gapped, rng.choice([0, 0, 2, 4], len(target)), 1))
        shift = int(rng.exponential(2)) * (rng.random() < 0.5)
        pair = "".join(target), "".join(query[shift:]) or "A"
        pairs.append(pair if rng.random() < 0.5 else pair[::-1])
    return Walks(pairs, family=family, skip=False, bridge=False).steps.inputs


def _typical_dotplots(diagonals: int, width: int) -> NDArray[np.float32]:
    """Chance matches, with a path that changes diagonal now and then; one in eight is dense, as in a repeat."""
    rng = np.random.default_rng(0)
    background = np.where(rng.random(_COUNT) < 1 / 8, rng.uniform(0.25, 0.9, _COUNT), 0.25)
    plots = rng.random((_COUNT, diagonals, width)) < background[:, None, None]

    gaps = np.rint(rng.laplace(0, 2, (_COUNT, width))) * (rng.random((_COUNT, width)) < [0.5] + [0.05] * (width - 1))
    rows = (diagonals // 2 + gaps.cumsum(axis=1)).clip(0, diagonals - 1).astype(int)
    identity = rng.uniform(0.7, 1, (_COUNT, 1))
    plots[np.arange(_COUNT)[:, None], rows, np.arange(width)] = rng.random((_COUNT, width)) < identity
    plots[:, diagonals // 2, 0] = False
    return plots[..., None].astype(np.float32)
