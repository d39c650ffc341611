"""A simulated genome that is about half repeats: interspersed families, tandem arrays and segmental duplications."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bases = NDArray[np.uint8]
"""0 to 4 for A, C, G, T and N."""

_COMPOSITION = (0.3, 0.2, 0.2, 0.3)
_COPIES_A_BRANCH = 200
_TANDEM_SHARE, _DUPLICATED_SHARE = 0.03, 0.05


class Family(NamedTuple):
    """Copies of one element, in branches that each descend from an earlier one."""

    length: int
    usual_length: int
    """Of a copy, which keeps the element's end."""
    share: float
    """Of the genome."""
    divergence: tuple[float, float]
    """The least and the most, of a copy from its branch."""


_FAMILIES = (
    Family(300, 3000, 0.09, (0.04, 0.16)),
    Family(300, 3000, 0.01, (0.003, 0.04)),
    Family(6000, 1000, 0.10, (0.04, 0.2)),
    Family(6000, 2000, 0.03, (0.003, 0.04)),
    *(Family(length, length, 0.005, (0.02, 0.2)) for length in (200, 400, 800, 1500, 3000) * 4),
)


def letters(bases: Bases) -> str:
    return np.frombuffer(b"ACGTN", np.uint8)[bases].tobytes().decode()


def changed(rng: np.random.Generator, bases: Bases, substitutions: float, insertions: float, deletions: float) -> Bases:
    """A copy in which each base has these chances of being replaced, followed by another, or lost."""
    kinds = np.searchsorted(np.cumsum([substitutions, insertions, deletions]), rng.random(len(bases)), "right")
    copy = (bases + (kinds == 0) * rng.integers(1, 4, len(bases))) % 4
    counts = np.array([1, 2, 0, 1])[kinds]
    copy, added = np.repeat(copy, counts), np.cumsum(counts)[kinds == 1] - 1
    copy[added] = rng.integers(4, size=len(added))
    return np.asarray(copy, np.uint8)


def _diverged(rng: np.random.Generator, bases: Bases, rate: float) -> Bases:
    return changed(rng, bases, 0.9 * rate, 0.05 * rate, 0.05 * rate)


def _random(rng: np.random.Generator, length: int) -> Bases:
    return rng.choice(4, length, p=_COMPOSITION).astype(np.uint8)


def _spread(rng: np.random.Generator, least: float, most: float) -> float:
    """Evenly spread on a logarithmic scale."""
    return float(least * (most / least) ** rng.random())


def _paste(rng: np.random.Generator, genome: Bases, piece: Bases) -> int:
    """Overwrites a random place on either strand, and returns the length."""
    at = rng.integers(len(genome) - len(piece))
    genome[at : at + len(piece)] = piece if rng.random() < 0.5 else 3 - piece[::-1]
    return len(piece)


def _add_family(rng: np.random.Generator, genome: Bases, family: Family) -> None:
    branches, pasted = [_random(rng, family.length)], 0
    while pasted < family.share * len(genome):
        if rng.random() < 1 / _COPIES_A_BRANCH:
            branches.append(_diverged(rng, branches[rng.integers(len(branches))], family.divergence[0] / 2))
        piece = branches[rng.integers(len(branches))][-50 - int(rng.exponential(family.usual_length)) :]
        pasted += _paste(rng, genome, _diverged(rng, piece, rng.uniform(*family.divergence)))


def _tandem_array(rng: np.random.Generator, longest: int) -> Bases:
    """Grows as real ones do, by doubling a few units at a time, so that its copies share their differences."""
    units, divergence = [_random(rng, int(_spread(rng, 2, 500)))], _spread(rng, 0.005, 0.1)
    length = min(len(units[0]) * _spread(rng, 3, 300), longest)
    while len(units) * len(units[0]) < length:
        at = rng.integers(len(units))
        units[at:at] = [changed(rng, unit, divergence, 0, 0) for unit in units[at : at + rng.geometric(0.3)]]
    return np.concatenate(units)[:longest]


def genome(length: int, seed: int) -> Bases:
    rng = np.random.default_rng(seed)
    bases, longest = _random(rng, length), min(length // 100, 100_000)
    for family in _FAMILIES:
        _add_family(rng, bases, family)
    pasted = 0
    while pasted < _TANDEM_SHARE * length:
        pasted += _paste(rng, bases, _tandem_array(rng, longest))
    while pasted < (_TANDEM_SHARE + _DUPLICATED_SHARE) * length:
        size = int(_spread(rng, longest / 100, longest))
        source = bases[rng.integers(length - size) :][:size]
        for _ in range(rng.geometric(0.6)):
            pasted += _paste(rng, bases, _diverged(rng, source, _spread(rng, 0.0005, 0.1)))
    return bases
