"""Short simulated pairs for the environment."""

from dataclasses import dataclass

import numpy as np

from edgealign.engine.pairs import Pair

from .simulator import Profile, simulate_pair

SUBSTITUTIONS, INDELS, LONGEST_INDEL = (0.01, 0.25), (0.0, 0.08), (1, 10)

# The shortest pairs end within an episode, and the longest fill the widest window throughout one.
LENGTHS = (12, 220)

# Pairs start up to this many bases off their diagonal. Indels alone are too rare to teach a lost walk the way back.
FURTHEST_START = 6


@dataclass(frozen=True)
class Simulator:
    """A source of pairs: with one profile, or with rates drawn anew for each pair."""

    profile: Profile | None = None

    def __call__(self, rng: np.random.Generator) -> Pair:
        while True:
            target, query = simulate_pair(rng, int(rng.integers(*LENGTHS)), self.profile or _random_rates(rng))
            offset = int(rng.integers(-FURTHEST_START, FURTHEST_START, endpoint=True))
            if all(pair := (target[max(offset, 0) :], query[max(-offset, 0) :])):
                return pair


def varied_simulators(seed: int, count: int) -> list[Simulator]:
    """Simulators that each have their own rates, as MAML's tasks."""
    rng = np.random.default_rng(seed)
    return [Simulator(_random_rates(rng)) for _ in range(count)]


def _random_rates(rng: np.random.Generator) -> Profile:
    longest = int(rng.integers(*LONGEST_INDEL, endpoint=True))
    return Profile(rng.uniform(*SUBSTITUTIONS), rng.uniform(*INDELS), longest_indel=longest)
