"""Fits mapping quality on simulated reads of one genome, and checks it on those of another.

A read is right if its primary record overlaps its true place, on its true strand.
"""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cffi
import click
import numpy as np
import reads
import repeats
from numpy.typing import NDArray
from pair_sets import FILE, seed_option

from edgealign import Aligner, Mapping, Reference, Scoring, models
from edgealign.boards import tools
from edgealign.engine import binding
from edgealign.formats import SequenceFile
from edgealign.mapping import DEFAULT_XDROP
from edgealign_codegen.toolchain.compiler import build_library

_GENOME_BASES = 40_000_000
_ONE = 256
"""The core counts terms and weights in 256ths."""

# Short reads go wrong most, and so have most to teach.
_LENGTHS = {100: 0.2, 150: 0.2, 250: 0.2, 400: 0.2, 1000: 0.15, 3000: 0.04, 8000: 0.01}
_ERROR_RATES = (0.005, 0.02, 0.05, 0.1, 0.15)
_MIXES = {"even": (1 / 3, 1 / 3, 1 / 3), "60% substitutions": (0.6, 0.2, 0.2), "substitutions": (1.0, 0.0, 0.0)}
_UNTRIMMED_SHARE = 0.1
_EVENTS = (("inversion", 200), ("inversion", 1500), ("deletion", 400), ("deletion", 2000), ("insertion", 2000))
_BINS = (0, 1, 5, 10, 20, 30, 40, 50, 60, 61)

Numbers = NDArray[np.float64]


class Read(NamedTuple):
    sequence: str
    start: int
    end: int
    strand: str

    def lies_at(self, found: Mapping) -> bool:
        return found.strand == self.strand and found.target_start < self.end and self.start < found.target_end


def _load(path: Path) -> repeats.Bases:
    """A file's records end to end, with 4 for any letter but A, C, G and T."""
    codes = np.full(256, 4, np.uint8)
    codes[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2
    return codes[np.frombuffer("N".join(record.sequence for record in SequenceFile(path)).encode(), np.uint8)]


def _read(rng: np.random.Generator, genome: repeats.Bases, length: int, rate: float, mix: Sequence[float]) -> Read:
    for _ in range(1000):
        start = int(rng.integers(max(len(genome) - length, 1)))
        if genome[start : start + length].max() < 4:
            bases = repeats.changed(rng, genome[start : start + length], *(rate * share for share in mix))
            strand = "+-"[rng.integers(2)]
            return Read(repeats.letters(bases if strand == "+" else 3 - bases[::-1]), start, start + length, strand)
    raise click.ClickException(f"the genome has too few stretches of {length:,} bases without an N.")


def varied_reads(genome: repeats.Bases, count: int, seed: int) -> Iterator[Read]:
    """Of every length, error rate and mix of errors. Some end in foreign bases, as of an adapter."""
    rng, mixes = np.random.default_rng(seed), list(_MIXES.values())
    for length in rng.choice(list(_LENGTHS), count, p=list(_LENGTHS.values())):
        read = _read(rng, genome, int(length), rng.choice(_ERROR_RATES), mixes[rng.integers(len(mixes))])
        foreign = rng.integers(4, size=int(rng.exponential(length / 2)) * (rng.random() < _UNTRIMMED_SHARE))
        yield read._replace(sequence=read.sequence + repeats.letters(foreign.astype(np.uint8)))


def _aligner(genome: repeats.Bases) -> Aligner:
    return Aligner(reference={"genome": repeats.letters(genome)})


def judged(genome: repeats.Bases, count: int, seed: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The quality of each read that maps, and whether it is wrong."""
    aligner = _aligner(genome)
    mapped = ((read, aligner.map(read.sequence)) for read in varied_reads(genome, count, seed))
    rows = np.array([(found[0].quality, not read.lies_at(found[0])) for read, found in mapped if found])
    return rows[:, 0], rows[:, 1].astype(bool)


def _observe(genome: repeats.Bases, count: int, seed: int) -> tuple[Numbers, Numbers, int]:
    """The terms of each read that leads its rivals, whether it is wrong, and how many terms are a rival's."""
    reference = Reference([("genome", repeats.letters(genome))])
    aligner, sources = Aligner(reference=reference), binding.sources(models.load("default").sources, "reads.c")
    sources |= {"reads.inc": sources.pop("reads.c"), "quality.c": Path(__file__).with_suffix(".c").read_text()}
    ffi = cffi.FFI()
    ffi.cdef("extern int rival_terms, quality_terms; int primary_terms(void *, void *, char *, uint32_t, int32_t *);")
    library, settings = ffi.dlopen(str(build_library(sources))), binding.settings(Scoring(), xdrop=DEFAULT_XDROP)
    terms, rows, wrong = ffi.new("int32_t[]", library.quality_terms), [], []
    for read in varied_reads(genome, count, seed):
        if library.primary_terms(reference.pointer, settings, read.sequence.encode(), len(read.sequence), terms):
            rows.append(list(terms))
            wrong.append(not read.lies_at(aligner.map(read.sequence)[0]))
    return np.array(rows) / _ONE, np.array(wrong, float), library.rival_terms


def _likeliest_weights(terms: Numbers, wrong: Numbers, rival_terms: int) -> Numbers:
    """By Fisher scoring, of the model that core/map/ea_quality.h describes. A weak prior holds each weight near 0."""
    nepers, prior = np.log(10) / 10, 0.01
    is_rival = np.arange(terms.shape[1]) < rival_terms
    weights = np.zeros(terms.shape[1])
    for _ in range(300):
        by_rival, by_unseen = (np.exp(-nepers * terms @ (weights * part)) + 1e-300 for part in (is_rival, ~is_rival))
        odds = by_rival + by_unseen
        chance = odds / (1 + odds)
        slopes = -nepers * terms * np.where(is_rival, by_rival[:, None], by_unseen[:, None]) / odds[:, None]
        information = slopes.T @ (slopes * (chance * (1 - chance))[:, None]) + prior * np.eye(len(weights))
        step = np.linalg.solve(information, slopes.T @ (wrong - chance) - prior * weights)
        weights += step / (2 + np.abs(step).max())
    return weights


main = click.Group(help=__doc__)


@main.command()
@click.option("--reads", "count", default=400_000, show_default=True)
@seed_option
def fit(count: int, seed: int) -> None:
    """Prints the WEIGHTS of core/map/ea_quality.c, fitted on a simulated genome."""
    terms, wrong, rival_terms = _observe(repeats.genome(_GENOME_BASES, seed), count, seed)
    weights = _likeliest_weights(terms, wrong, rival_terms)
    click.echo(f"{len(wrong):,} reads lead their rivals, and {wrong.sum():,.0f} of them are wrong.", err=True)
    click.echo("{" + ", ".join(str(round(_ONE * weight)) for weight in weights) + "}")


@main.command()
@click.argument("reference", type=FILE)
@click.option("--reads", "count", default=200_000, show_default=True)
@seed_option
def curve(reference: Path, count: int, seed: int) -> None:
    """How many reads of REFERENCE are wrong at each quality, and how many that quality foretells."""
    qualities, wrong = judged(_load(reference), count, seed)
    click.echo(f"{len(wrong):,} of {count:,} reads map.\n{'MAPQ':8}{'reads':>9}{'wrong':>9}{'expected':>10}")
    for least, beyond in pairwise(_BINS):
        inside = (least <= qualities) & (qualities < beyond)
        name = f"{least}-{beyond - 1}" if beyond - least > 1 else str(least)
        expected = f"{(10 ** (-qualities[inside] / 10)).sum():,.1f}" if least else "-"
        click.echo(f"{name:8}{inside.sum():9,}{wrong[inside].sum():9,}{expected:>10}")


def _minimap2(index: Path, sample: Sequence[Read]) -> list[tuple[int, bool]]:
    fasta = "".join(f">{n}!genome!{read.start}!{read.end}!{read.strand}\n{read[0]}\n" for n, read in enumerate(sample))
    command = [str(tools.require("minimap2")), "-t1", "-cx", "map-ont", str(index), "-"]
    lines = subprocess.run(command, input=fasta, capture_output=True, text=True, check=True).stdout.splitlines()
    primaries = {line.partition("\t")[0]: line.partition("!")[2] for line in reversed(lines)}
    return [(int(line.split("\t")[11]), reads.is_placed_right(line)) for line in primaries.values()]


def _tally(primaries: Sequence[tuple[int, bool]]) -> str:
    right, sure = sum(is_right for _, is_right in primaries), [right for quality, right in primaries if quality >= 20]
    return f"{right:8,}{len(sure):8,}{sure.count(False):7,}"


@main.command()
@click.argument("reference", type=FILE)
@click.option("--reads", "count", default=4000, show_default=True)
@click.option("--length", default=400, show_default=True)
@click.option("--errors", default=0.1, show_default=True, help="A share of the bases.")
@click.option("--rounds", default=3, show_default=True, help="Samples of each mix of errors.")
@seed_option
def placed(reference: Path, count: int, length: int, errors: float, rounds: int, seed: int) -> None:
    """Beside minimap2: reads of REFERENCE placed right, those at MAPQ 20 or more, and how many of those are wrong."""
    genome, rng = _load(reference), np.random.default_rng(seed)
    aligner = _aligner(genome)
    with tempfile.TemporaryDirectory() as scratch:
        index, fasta = Path(scratch, "genome.mmi"), f">genome\n{repeats.letters(genome)}\n".encode()
        indexing = [str(tools.require("minimap2")), "-t1", "-x", "map-ont", "-d", str(index), "-"]
        subprocess.run(indexing, input=fasta, capture_output=True, check=True)
        click.echo(f"{'':18}{'edgealign':>23}{'minimap2':>23}\n{'errors':18}{'   right   >= 20  wrong' * 2}")
        for name, mix in list(_MIXES.items()) * rounds:
            sample = [_read(rng, genome, length, errors, mix) for _ in range(count)]
            mapped = zip(sample, aligner.map_many([read.sequence for read in sample], threads=1), strict=True)
            ours = [(found[0].quality, read.lies_at(found[0])) for read, found in mapped if found]
            click.echo(f"{name:18}{_tally(ours)}{_tally(_minimap2(index, sample))}")


@main.command()
@click.argument("reference", type=FILE)
@click.option("--reads", "count", default=1000, show_default=True, help="For each cell.")
@seed_option
def rearranged(reference: Path, count: int, seed: int) -> None:
    """The share of 8 kb reads across one event that come in the right parts: one for a gap, three for an inversion."""
    genome, rng = _load(reference), np.random.default_rng(seed)
    aligner, rates = _aligner(genome), (0.0, 0.05, 0.1)
    click.echo(f"{'errors':16}" + "".join(f"{rate:8.0%}" for rate in rates))
    for event, size in _EVENTS:
        right = dict.fromkeys(rates, 0)
        for rate in rates * count:
            source = _read(rng, genome, 8000, 0, _MIXES["even"])
            before, middle, after = np.split(
                genome[source.start : source.end], rng.integers(1000, 5000) + np.r_[0, size]
            )
            foreign = rng.integers(4, size=size).astype(np.uint8)
            between = {"inversion": [3 - middle[::-1]], "deletion": [], "insertion": [foreign, middle]}[event]
            read = repeats.changed(rng, np.concatenate([before, *between, after]), *[rate / 3] * 3)
            parts = [found for found in aligner.map(repeats.letters(read)) if found.kind != "secondary"]
            strands = "".join(part.strand for part in sorted(parts, key=lambda part: part.query_start))
            right[rate] += strands == ("+-+" if event == "inversion" else "+")
        click.echo(f"{f'{event} {size:,}':16}" + "".join(f"{each / count:8.1%}" for each in right.values()))


if __name__ == "__main__":
    main()
