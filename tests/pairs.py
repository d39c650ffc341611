"""Pairs for tests, and checks that share no code with the aligner."""

import re

import pytest

from edgealign import Scoring

DEFAULT = Scoring()

# Target, query, CIGAR, score, edits.
KNOWN_ALIGNMENTS = [
    ("GATTACA", "gattaca", "7=", 14, 0),
    ("GATTACA", "GAUUACA", "7=", 14, 0),
    ("GATNACA", "GATNACA", "3=1X3=", 9, 1),
    ("GATRACA", "GAURACA", "3=1X3=", 9, 1),
    ("GATTACA", "NNNNNNN", "7X", -21, 7),
    ("GAT", "", "3D", -11, 3),
    ("", "GAT", "3I", -11, 3),
    ("", "", "", 0, 0),
    ("A", "C", "1X", -3, 1),
    ("GATTACAGGC", "GATTCAGGC", "4=1D5=", 11, 1),
    ("GATTACAGGC", "GATTACATGGC", "7=1I3=", 13, 1),
    pytest.param("ACGTCAGTCC" + "T" * 200 + "GAGCATGCAG", "ACGTCAGTCCGAGCATGCAG", "10=200D10=", -365, 200, id="200D"),
    pytest.param("GATTACAGGC" * 7000, "GATTACAGGC" * 7000, "70000=", 140_000, 0, id="70000="),
]


def random_bases(rng, count):
    return "".join(rng.choices("ACGT", k=count))


def mutate(rng, sequence, rate):
    """A copy with errors at `rate`: half substitutions, half indels of 1 to 3 bases. `rng` is a random.Random."""
    out, skip = [], 0
    for base in sequence:
        roll = rng.random() / rate if rate else 1
        if skip:
            skip -= 1
        elif roll < 0.5:
            out.append(rng.choice([other for other in "ACGT" if other != base]))
        elif roll < 0.75:
            out.append(random_bases(rng, rng.choice([1, 1, 2, 3])) + base)
        elif roll < 1:
            skip = rng.choice([0, 0, 1, 2])
        else:
            out.append(base)
    return "".join(out)


def indel_pair(rng, size, where, kind, rate=0.05, shared=2000):
    """A pair with one "insertion" or "deletion" of `size` bases at its "start", "middle" or "end"."""
    short = random_bases(rng, shared)
    at = {"start": 0, "middle": shared // 2, "end": shared}[where]
    long = mutate(rng, short[:at], rate) + random_bases(rng, size) + mutate(rng, short[at:], rate)
    return {"insertion": (short, long), "deletion": (long, short)}[kind]


def plain(sequence):
    return sequence.upper().replace("U", "T")


def rescore(target, query, cigar, scoring=DEFAULT):
    """The CIGAR's score, having checked that it spells out both sequences."""
    assert re.fullmatch(r"([1-9]\d*[=XID])*", cigar)
    target, query = plain(target), plain(query)
    t = q = score = 0
    previous = None
    for digits, operation in re.findall(r"(\d+)(\D)", cigar):
        length = int(digits)
        assert operation != previous
        if operation in "=X":
            columns = zip(target[t : t + length], query[q : q + length], strict=True)
            assert all((a == b and a in "ACGT") == (operation == "=") for a, b in columns)
            score += length * (scoring.match if operation == "=" else -scoring.mismatch)
        else:
            score -= scoring.gap_open + length * scoring.gap_extend
        t += length * (operation != "I")
        q += length * (operation != "D")
        previous = operation
    assert (t, q) == (len(target), len(query))
    return score


def optimal_score(target, query, scoring=DEFAULT):
    """For sequences of A, C, G and T that are not empty."""
    import parasail  # hil_tests imports this file, and is installed without it.

    matrix = parasail.matrix_create("ACGT", scoring.match, -scoring.mismatch)
    return parasail.nw_scan_32(query, target, scoring.gap_open + scoring.gap_extend, scoring.gap_extend, matrix).score


def excess_cost(target, query, cigar):
    """Over the optimum under the default scoring, where a pair's cost is its two lengths less its score."""
    best = optimal_score(target, query)
    return (best - rescore(target, query, cigar)) / max(len(target) + len(query) - best, 100)
