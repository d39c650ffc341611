"""Pairs with one kind of event planted in random DNA, and the score of the alignment that was planted.

A case is a list of pieces, each (bases in the target, bases in the query). One side of a gap is empty.
"""

from pairs import DEFAULT, random_bases

from edgealign.engine.letters import reverse_complement


class Planter:
    """Its methods without arguments are the kinds of event. `rate` is that of substitutions beside them."""

    def __init__(self, rng, rate):
        self.rng, self.rate = rng, rate

    def bases(self, least, most=None):
        return random_bases(self.rng, self.rng.randint(least, most or least))

    def changed(self, bases, rate):
        choice, roll = self.rng.choice, self.rng.random
        return "".join(choice("ACGT".replace(base, "")) if roll() < rate else base for base in bases)

    def copy(self, bases):
        return bases, self.changed(bases, self.rate)

    def shared(self, least, most=None):
        return self.copy(self.bases(least, most))

    def gap(self, bases):
        return self.rng.choice([(bases, ""), ("", bases)])

    def any_gap(self, longest=400):
        return self.gap(self.bases(1, self.rng.choice([12, 40, longest])))

    def one_gap(self):
        return [self.shared(1, 300), self.any_gap(), self.shared(1, 300)]

    def huge_gap(self):
        return [self.shared(40, 500), self.gap(self.bases(1000, 20_000)), self.shared(40, 500)]

    def ragged_ends(self):
        return [self.any_gap(), self.shared(100, 900), self.any_gap()]

    def short_inside_long(self):
        return [(self.bases(1, 4000), ""), self.shared(18, 120), (self.bases(1, 4000), "")]

    def neighbouring_gaps(self):
        return [self.shared(150), self.any_gap(), self.shared(5, 150), self.any_gap(), self.shared(150)]

    def cancelling_gaps(self):
        length = self.rng.randint(5, 300)
        gaps = [(self.bases(length), ""), ("", self.bases(length))]
        self.rng.shuffle(gaps)
        return [self.shared(200), gaps[0], self.shared(length, 4 * length), gaps[1], self.shared(200)]

    def repeat_copies(self):
        unit = self.bases(1, 60)
        copies = self.copy(unit * self.rng.randint(2, 12))
        return [self.shared(150), copies, self.gap(unit * self.rng.randint(1, 8)), self.shared(150)]

    def gap_before_a_repeat(self):
        """The walk can put the gap after the repeat, at the price of a mismatch before it."""
        unit = self.bases(1, 6)
        array = unit * self.rng.randint(8, 30)
        return [
            self.shared(100),
            self.gap(self.bases(len(unit))),
            self.shared(1, 3),
            self.copy(array),
            self.shared(100),
        ]

    def lost_first_copy(self):
        """Of two copies that differ, one side has only the second."""
        second = self.bases(30, 1500)
        first = self.changed(second, self.rng.choice([0.03, 0.1]))
        return [self.shared(0, 200), self.gap(first), self.copy(second), self.shared(200)]

    def dispersed_copy_in_a_gap(self):
        repeat = self.bases(60, 400)
        inside = self.bases(1, 600) + self.changed(repeat, 0.08) + self.bases(1, 600)
        return [self.shared(200), self.gap(inside), self.copy(repeat), self.shared(200)]

    def gap_between_weak_flanks(self):
        left, right = ((bases, self.changed(bases, 0.3)) for bases in (self.bases(50, 300), self.bases(50, 300)))
        return [self.shared(150), left, self.any_gap(), right, self.shared(150)]

    def unknown(self, longest=3000):
        hidden = self.bases(1, self.rng.choice([30, 600, longest]))
        return self.rng.choice([(hidden, "N" * len(hidden)), ("N" * len(hidden), hidden)])

    def unknown_bases(self):
        return [self.shared(60, 500), self.unknown(), self.shared(60, 500), self.unknown(), self.shared(60, 500)]

    def unknown_of_a_guessed_length(self):
        return [self.shared(200), self.unknown(), self.any_gap(), self.shared(200)]

    def unknown_ragged_ends(self):
        first, last = ((self.bases(length), "N" * length) for length in self.rng.choices(range(1, 300), k=2))
        return [(self.bases(1, 900), ""), first, self.shared(300, 900), last, (self.bases(1, 900), "")]

    def inverted_repeats(self):
        end = self.bases(0, self.rng.choice([1, 40, 300]))
        return [self.copy(end + self.bases(12, self.rng.choice([30, 600])) + reverse_complement(end))]

    def gap_in_a_short_read(self):
        return [self.shared(60, 100), self.gap(self.bases(1, 40)), self.shared(60, 100)]

    def gap_near_a_reads_end(self):
        length = self.rng.randint(1, 20)
        pieces = [self.shared(200), self.gap(self.bases(length)), (tail := self.bases(length + 8, 40), tail)]
        return pieces[:: self.rng.choice([1, -1])]

    def gap_in_a_long_read(self):
        return [self.shared(150, 1500), self.gap(self.bases(30, 2000)), self.shared(150, 1500)]

    def unknown_in_a_read(self):
        return [self.shared(150, 900), self.unknown(), self.shared(150, 900)]

    def unknown_and_a_gap_in_a_read(self):
        return [self.shared(300), self.unknown(), self.any_gap(150), self.shared(300)]


def sides(pieces):
    """The target and the query."""
    return tuple(map("".join, zip(*pieces, strict=True)))


def planted_score(pieces, scoring=DEFAULT):
    return sum(
        sum(scoring.match if a == b != "N" else -scoring.mismatch for a, b in zip(target, query, strict=True))
        if len(target) == len(query)
        else -scoring.gap_open - scoring.gap_extend * len(target + query)
        for target, query in pieces
    )
