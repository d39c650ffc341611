"""The pairs that benchmarks run on, and the grading of their alignments."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import click
import numpy as np
import parasail

from edgealign.formats import read_pairs
from edgealign.scoring import DEFAULT_SCORING as SCORING
from edgealign_training.pairs.simulator import PROFILES, simulate_pair

# N matches nothing, not even itself.
MATRIX = parasail.matrix_create("ACGT", SCORING.match, -SCORING.mismatch)
PARASAIL_GAPS = (SCORING.gap_open + SCORING.gap_extend, SCORING.gap_extend)

LENGTHS = (150, 2000, 30_000, 1_000_000)
_MOST_CELLS = 2_000_000_000

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
sets_option = click.option(
    "--sets",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A set, or a folder of sets. Without it, pairs are simulated.",
)
lengths_option = click.option(
    "--length", "lengths", type=click.IntRange(10), multiple=True, default=LENGTHS, help="Of simulated sequences."
)
seed_option = click.option("--seed", type=click.IntRange(0), default=2718, help="Another gives fresh sequences.")


@dataclass(frozen=True)
class PairSet:
    name: str
    pairs: list[tuple[str, str]]
    optimal_scores: list[int] | None
    """None where the exact programme would take too long."""
    files: list[Path]
    """The same pairs, for the command line."""

    @property
    def query_bases(self) -> int:
        return sum(len(query) for _, query in self.pairs)

    def scores(self, cigars: list[str]) -> list[int]:
        return [rescore(*pair, cigar) for pair, cigar in zip(self.pairs, cigars, strict=True)]

    def excess_costs(self, scores: list[int], best_scores: list[int]) -> list[float]:
        """A pair's cost is its two lengths less its score. The floor keeps near-identical pairs from dominating."""
        return [
            (best - score) / max(len(target) + len(query) - best, 100)
            for (target, query), score, best in zip(self.pairs, scores, best_scores, strict=True)
        ]


def rescore(target: str, query: str, cigar: str) -> int:
    """From the bases alone, since aligners differ on M, =, X and on whether N matches N."""
    target_at = query_at = score = 0
    for digits, operation in re.findall(r"(\d+)([MX=ID])", cigar):
        length = int(digits)
        if operation in "ID":
            score -= SCORING.gap_open + length * SCORING.gap_extend
        else:
            columns = zip(target[target_at : target_at + length], query[query_at : query_at + length], strict=True)
            matches = sum(a == b and a in "ACGT" for a, b in columns)
            score += matches * SCORING.match - (length - matches) * SCORING.mismatch
        target_at += length * (operation != "I")
        query_at += length * (operation != "D")
    if (target_at, query_at) != (len(target), len(query)):
        raise ValueError(f"a CIGAR spans {target_at} x {query_at} bases of {len(target)} x {len(query)}")
    return score


def stored_sets(folder: Path) -> Iterator[PairSet]:
    """Each set is a folder with target.fa.gz, query.fa.gz and, in optimal.tsv, a column "score"."""
    tables = sorted(folder.glob("*/optimal.tsv")) or list(folder.glob("optimal.tsv"))
    if not tables:
        raise click.ClickException(f"{folder}: no sets. Each is a folder of target.fa.gz, query.fa.gz and optimal.tsv.")
    for table in tables:
        files = [table.with_name("target.fa.gz"), table.with_name("query.fa.gz")]
        pairs = [(target.sequence.upper(), query.sequence.upper()) for target, query in read_pairs(*files)]
        with table.open(encoding="utf-8") as lines:
            scores = [int(row["score"]) for row in csv.DictReader(lines, delimiter="\t")]
        yield PairSet(table.resolve().parent.name, pairs, scores, files)


def simulated_sets(lengths: Sequence[int], bases: int, seed: int, scratch: Path) -> Iterator[PairSet]:
    """About `bases` bases for each of the simulator's profiles at each length."""
    for profile in PROFILES:
        for length in lengths:
            pairs = simulated_pairs(profile, length, bases, seed)
            path = scratch / f"{profile}-{length}.fa"
            path.write_text("".join(f">t{i}\n{target}\n>q{i}\n{query}\n" for i, (target, query) in enumerate(pairs)))
            yield PairSet(f"simulated {profile} {length:,}", pairs, optimal_scores(pairs), [path])


def simulated_pairs(profile: str, length: int, bases: int, seed: int) -> list[tuple[str, str]]:
    rng = np.random.default_rng([seed, length, *profile.encode()])
    drawn = (simulate_pair(rng, length, PROFILES[profile]) for _ in count())
    # A long deletion can take a whole short query, which the peers refuse.
    return list(islice(filter(all, drawn), max(bases // length, 1)))


def optimal_scores(pairs: list[tuple[str, str]]) -> list[int] | None:
    if any(len(target) * len(query) > _MOST_CELLS for target, query in pairs):
        return None
    return [parasail.nw_scan_32(query, target, *PARASAIL_GAPS, MATRIX).score for target, query in pairs]
