"""Simulated pairs: a sequence with repeats and skewed composition, and a copy of it with errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bases = NDArray[np.uint8]

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_BURST_BASES = 40
_MEAN_REPEAT_BASES = 30
_LONGEST_PERIOD = 100


@dataclass(frozen=True)
class Profile:
    """The errors and repeats of one kind of pair. Rates are per base of the target."""

    substitutions: float  # JC69: each other base is as likely.
    indels: float
    insertion_share: float = 0.5
    zipf: float = 2.0  # An indel of k bases is k^-zipf as likely as one of a single base.
    longest_indel: int = 200
    slippage: float = 0.0  # Units gained or lost in homopolymers and tandem repeats.
    repeats: float = 0.03  # The share of the target that lies in planted homopolymers and tandem repeats.
    skew: float = 0.15  # The spread of the bases' log frequencies.
    burstiness: float = 0.4  # The spread of the log error rate along the sequence.
    coding: bool = False  # Most substitutions fall on every third base, and indels are whole codons.


PROFILES = {
    "strains": Profile(0.03, 0.001, zipf=1.7, slippage=0.002),
    "species": Profile(0.19, 0.002, zipf=1.7, slippage=0.002, burstiness=0.5, coding=True),
    "accurate_reads": Profile(0.01, 0.006, zipf=2.2, slippage=0.02, repeats=0.06, burstiness=1.0),
    "noisy_reads": Profile(0.05, 0.06, insertion_share=0.35, zipf=2.3, slippage=0.06, burstiness=0.6),
}


def random_profile(rng: np.random.Generator) -> Profile:
    """A profile anywhere from near-identical genomes to reads with a third of their bases wrong."""
    errors = float(np.exp(rng.uniform(np.log(0.015), np.log(0.28))))
    is_read = rng.random() < 0.65
    indel_share = rng.uniform(0.3, 0.65) if is_read else rng.uniform(0, 0.12)
    return Profile(
        substitutions=errors * (1 - indel_share),
        indels=errors * indel_share * 0.8,
        insertion_share=rng.uniform(0.3, 0.7),
        zipf=rng.uniform(1.8, 2.8) if is_read else rng.uniform(1.4, 2.2),
        longest_indel=24,
        slippage=rng.uniform(0, 0.08 if is_read else 0.03),
        repeats=rng.choice([0.0, 0.03, 0.1, 0.5]),
        skew=rng.uniform(0, 0.45),
        burstiness=rng.uniform(0.1, 0.9),
        coding=not is_read and rng.random() < 0.6,
    )


def simulate_pair(rng: np.random.Generator, length: int, profile: Profile) -> tuple[str, str]:
    """A target of `length` bases, and its query."""
    target, periods = _sequence(rng, length, profile)
    query = _with_errors(rng, target, periods, profile)
    return _LETTERS[target].tobytes().decode(), _LETTERS[query].tobytes().decode()


def mutate(rng: np.random.Generator, sequence: str, profile: Profile) -> str:
    """A copy with errors. Letters other than C, G and T count as A."""
    letters = np.frombuffer(sequence.upper().encode(), np.uint8)
    bases = (letters[:, None] == _LETTERS).argmax(axis=1).astype(np.uint8)
    periods = _with_homopolymers(bases, np.zeros(len(bases), np.intp))
    return _LETTERS[_with_errors(rng, bases, periods, profile)].tobytes().decode()


def _with_homopolymers(bases: Bases, periods: NDArray[np.intp]) -> NDArray[np.intp]:
    periods[2:][(bases[2:] == bases[1:-1]) & (bases[2:] == bases[:-2])] = 1
    return periods


def _sequence(rng: np.random.Generator, length: int, profile: Profile) -> tuple[Bases, NDArray[np.intp]]:
    """The bases, and for each the period of the repeat that it continues, or 0."""
    weights = np.exp(rng.normal(0, profile.skew, 4)).cumsum()
    bases = np.searchsorted(weights, rng.random(length) * weights[-1]).astype(np.uint8)
    periods = np.zeros(length, np.intp)
    for start in rng.integers(0, max(length, 1), rng.poisson(profile.repeats * length / _MEAN_REPEAT_BASES)):
        period = min(int(rng.zipf(1.5)), int(rng.integers(2, _LONGEST_PERIOD)))
        extent = rng.geometric(1 / 6) if period == 1 else rng.lognormal(2.8, 1.1) + period * rng.exponential(2)
        repeat = bases[start : start + period * 2 + int(extent)]
        # Half of the repeats are made of two bases only, so that even their wrong phases match well.
        if rng.random() < 0.5:
            repeat[:] = np.where(rng.random(len(repeat)) < 0.9, rng.permutation(4)[repeat % 2], repeat)
        worn = rng.random(len(repeat)) < rng.uniform(0, 0.12)
        repeat[:] = np.where(worn, repeat, repeat[np.arange(len(repeat)) % period])
        periods[start + period : start + len(repeat)] = period
    return bases, _with_homopolymers(bases, periods)


def _with_errors(rng: np.random.Generator, bases: Bases, periods: NDArray[np.intp], profile: Profile) -> Bases:
    length = len(bases)
    levels = rng.lognormal(-(profile.burstiness**2) / 2, profile.burstiness, length // _BURST_BASES + 1)
    noise = levels.repeat(_BURST_BASES)[:length]

    codon = np.array([0.5, 0.3, 2.2] if profile.coding else [1.0] * 3)
    changed = rng.random(length) < np.minimum(profile.substitutions * noise * codon[np.arange(length) % 3], 0.75)

    slips = (periods > 0) & (rng.random(length) * np.maximum(periods, 1) < profile.slippage)
    at = np.flatnonzero(slips | (rng.random(length) < profile.indels * noise))
    units = np.where(slips[at], periods[at], 3 if profile.coding else 1)
    size_weights = (np.arange(1, profile.longest_indel + 1.0) ** -profile.zipf).cumsum()
    sizes = units * (1 + np.searchsorted(size_weights, rng.random(len(at)) * size_weights[-1]))
    sizes = np.minimum(sizes, np.maximum(profile.longest_indel // units, 1) * units)
    inserts = rng.random(len(at)) < profile.insertion_share

    deleted_until = np.zeros(length, np.intp)
    deleted_until[at[~inserts]] = (at + sizes)[~inserts]
    copies = (np.maximum.accumulate(deleted_until) <= np.arange(length)).astype(np.intp)
    copies[at[inserts]] += sizes[inserts]

    # Inserted bases come before their base: `ahead` counts down to it.
    source = np.arange(length).repeat(copies)
    ahead = copies.cumsum()[source] - 1 - np.arange(len(source))
    slipped = slips[source] & (ahead > 0)
    query = bases[source - slipped * (1 + (ahead - 1) % np.maximum(periods[source], 1))]
    shift = np.where(
        ahead > 0, rng.integers(0, 4, len(query)) * ~slipped, rng.integers(1, 4, len(query)) * changed[source]
    )
    return np.asarray((query + shift) % 4, np.uint8)
