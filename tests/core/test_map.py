"""The mapper: what it finds, how it ranks it, and that it is valid whatever the input, with the sanitizers watching."""

import random
import subprocess
from pathlib import Path

import parasail
import pytest
from core.test_properties import SANITIZED, SCORINGS, WARNINGS, stretch
from pairs import DEFAULT, mutate, random_bases, rescore

from edgealign import Scoring, models
from edgealign.engine import binding
from edgealign.engine.letters import reverse_complement
from edgealign.engine.reads import ReadMapper, from_words
from edgealign.errors import BoardError, InputError
from edgealign.reference import Reference
from edgealign_codegen.toolchain.compiler import build_program

GENOME = random_bases(random.Random(0), 40_000)


def mapped(reads, *records, xdrop=400, scoring=DEFAULT):
    """Having checked every CIGAR against the bases."""
    records = records or [GENOME]
    reference = Reference((f"record{number}", bases) for number, bases in enumerate(records))
    results = ReadMapper(models.load("default").sources, reference, scoring, xdrop).map_reads(reads)
    for read, mappings in zip(reads, results, strict=True):
        for each in mappings:
            check(records[each.target_index], read, *each[2:6], each.strand == "-", each.cigar, each.score, scoring)
    return results


def check(record, read, target_start, target_end, query_start, query_end, reverse, cigar, score, scoring):
    query = read[query_start:query_end]
    query = reverse_complement(query) if reverse else query
    assert rescore(record[target_start:target_end], query, cigar, scoring) == score


def unlike(bases):
    return bases.translate(str.maketrans("ACGT", "CATG"))


@pytest.mark.parametrize("size", [40_000, 400_000])
def test_noisy_reads_land_on_their_place_with_nearly_the_best_score(size):
    rng = random.Random(size)
    genome, matrix = random_bases(rng, size), parasail.matrix_create("ACGT", 2, -3)
    starts = [rng.randrange(size - 1000) for _ in range(60)]
    forward = [
        random_bases(rng, 30) + mutate(rng, genome[at : at + 1000], 0.1) + random_bases(rng, 30) for at in starts
    ]
    reads = [reverse_complement(read) if number % 2 else read for number, read in enumerate(forward)]
    ours = best = 0
    for number, [found] in enumerate(mapped(reads, genome)):
        assert (found.strand, found.kind, found.quality) == ("+-"[number % 2], "primary", 60)
        assert abs(found.target_start - starts[number]) < 50
        ours += found.score
        best += parasail.sw_scan_16(forward[number], genome[starts[number] :][:1000], 7, 2, matrix).score
    assert ours > 0.99 * best


def test_random_reads_do_not_map():
    rng = random.Random(1)
    assert not any(mapped([random_bases(rng, rng.choice([0, 5, 150, 3000])) for _ in range(1000)] + ["N" * 500]))


def test_short_exact_reads_map_whole():
    reads = [GENOME[at : at + 100] for at in range(0, 39_901, 100)]
    assert [[each.cigar for each in mappings] for mappings in mapped(reads)] == [["100="]] * len(reads)


@pytest.mark.parametrize("reverse", [False, True])
def test_an_alignment_stops_at_the_ends_of_its_record(reverse):
    read = GENOME[:900]
    [found] = mapped(
        [reverse_complement(read) if reverse else read], GENOME[:300], "", GENOME[300:700], GENOME[700:5000]
    )
    assert [(each.target_index, each.cigar, each.kind) for each in found] == [
        (2, "400=", "primary"),
        (0, "300=", "supplementary"),
        (3, "200=", "supplementary"),
    ]


@pytest.mark.parametrize(("xdrop", "pieces"), [(300, 2), (310, 1)])
@pytest.mark.parametrize("gap", ["insertion", "deletion"])
def test_a_gap_is_bridged_only_if_it_stays_within_x(gap, xdrop, pieces):
    """150 bases cost 305."""
    whole, short = GENOME[:1000] + "N" * 150 + GENOME[1000:2000], GENOME[:2000]
    [found] = mapped([whole], short, xdrop=xdrop) if gap == "insertion" else mapped([short], whole, xdrop=xdrop)
    assert len(found) == pieces
    assert [each.bridged for each in found] == [150 * (gap == "insertion" and pieces == 1)] * pieces


def test_a_walk_that_is_never_lost_still_stops_at_x():
    weak = "".join(unlike(base) if at % 8 == 0 else base for at, base in enumerate(GENOME[500:3500]))
    read, harsh = GENOME[:500] + weak + GENOME[3500:9000], Scoring.of("1,8,9,9")
    assert [len(mapped([read], xdrop=x, scoring=harsh)[0]) for x in (100, 2000)] == [2, 1]


def test_every_good_stretch_on_one_diagonal_is_found():
    read = "".join(GENOME[at : at + 200] + unlike(GENOME[at + 200 : at + 300]) for at in range(0, 30_000, 300))
    [found] = mapped([read], xdrop=40)
    assert sorted(each.query_start for each in found) == pytest.approx(range(0, 30_000, 300), abs=20)
    assert min(each.matches for each in found) >= 200


def test_copies_of_a_repeat_are_secondary_and_lower_the_quality():
    repeat, rng = GENOME[:1500], random.Random(2)
    genome = GENOME[:10_000] + reverse_complement(repeat) + GENOME[10_000:20_000] + mutate(rng, repeat, 0.01)
    inside, anchored = mapped([repeat[200:1200], GENOME[1000:3000]], genome)
    assert [(each.kind, each.quality) for each in inside] == [("primary", 0), ("secondary", 0), ("secondary", 0)]
    assert [(each.target_start, each.quality) for each in anchored] == [(1000, 60)]


def test_a_read_is_told_from_many_near_copies():
    rng = random.Random(3)
    strains = [mutate(rng, GENOME[:2000], 0.02) for _ in range(100)]
    assert [found[0].target_index for found in mapped([strain[500:1500] for strain in strains], *strains)] == [
        *range(100)
    ]


def test_seeds_that_are_too_common_or_simple_are_not_listed():
    plain, repeats = Reference([("a", GENOME)]), Reference([("a", GENOME + GENOME[:20] * 5000 + "CAG" * 5000)])
    assert len(repeats.entries) < len(plain.entries) + 50


def test_gaps_lie_leftmost_on_either_side_of_a_seed_and_either_strand():
    genome = "".join(GENOME[at : at + 200] + "CAAAAAG" for at in range(0, 2000, 200)) + GENOME[2000:2200]
    read = genome.replace("CAAAAAG", "CAAAAG")
    [forward], [reverse] = mapped([read, reverse_complement(read)], genome)
    assert forward.cigar == reverse.cigar
    assert forward.cigar.startswith("201=1D206=1D")


def test_a_long_rearranged_query_is_covered_once():
    rng = random.Random(4)
    blocks = [GENOME[at : at + 500] for at in range(0, 40_000, 500)][::-1]
    [found] = mapped(["".join(mutate(rng, block, 0.03) for block in blocks)], xdrop=100)
    assert len(found) == len(blocks)
    assert sum(each.target_end - each.target_start for each in found) == pytest.approx(40_000, rel=0.02)


def test_bad_settings_and_references_are_refused():
    with pytest.raises(InputError, match="no bases"):
        Reference([("a", "")])
    with pytest.raises(InputError, match="'a': '-' at base 3"):
        Reference([("a", "AC-T")])
    with pytest.raises(InputError, match="xdrop is 0"):
        mapped([], xdrop=0)
    with pytest.raises(InputError, match="match scores above 0"):
        mapped([], scoring=Scoring.of("0,1,0,1"))
    assert mapped([GENOME[:100]], "A") == mapped([GENOME[:100]], "N" * 100) == [[]]


def test_words_that_a_faulty_board_sends_are_refused():
    reference, read = Reference([("a", GENOME)]), GENOME[:100].encode()
    words = [40 << 2, 0, 60 << 2, 0, 1, 1, 0, 0, 100, 0, 100, 0, 0, 0, 200, 90]
    assert [each.cigar for each in from_words(words, reference, read, DEFAULT)] == ["100="]
    for at in (0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11):
        with pytest.raises(BoardError):
            from_words([*words[:at], words[at] + 4, *words[at + 1 :]], reference, read, DEFAULT)
    for damaged in words[:-1], [*words[:-2], 0, 90]:
        with pytest.raises(BoardError):
            from_words(damaged, reference, read, DEFAULT)


@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.slow)])
def test_any_read_policy_and_scoring_give_valid_mappings(count):
    rng = random.Random(5)
    records = ["".join(stretch(rng) for _ in range(rng.randrange(8))) for _ in range(12)]
    reference = Reference(enumerate(records))

    def piece():
        record = rng.choice(records)
        start = rng.choice([0, rng.randrange(len(record) + 1)])
        part = mutate(rng, record[start : start + rng.choice([40, 300, 9000])], rng.choice([0, 0.01, 0.1, 0.25]))
        return rng.choice([part, part, reverse_complement(part), stretch(rng)])

    scorings = [scoring for scoring in map(Scoring.of, SCORINGS) if scoring.match]
    cases = [
        (
            rng.choice("mw"),
            rng.choice(scorings),
            rng.choice([1, 50, 400, 10**6]),
            "".join(piece() for _ in range(parts)),
        )
        for parts in rng.choices([0, 1, 2, 3], k=count)
    ]
    numbers = [n for array in reference.arrays.values() for n in (array.size, *array.ravel().tolist())]
    lines = [" ".join(map(str, [*numbers, *reference.scalars.values()]))]
    lines += [f"{policy},{scoring},{xdrop} {read}" for policy, scoring, xdrop, read in cases]
    sources = binding.sources(models.load("default").sources, "reads.c")
    sources |= {
        "reads.inc": sources.pop("reads.c"),
        "driver.c": Path(__file__).with_name("map_driver.c").read_text(),
    }
    program = build_program(sources, [*SANITIZED, *WARNINGS])
    done = subprocess.run([program], input="\n".join(lines) + "\n", capture_output=True, text=True, timeout=900)
    assert (done.returncode, done.stderr) == (0, "")

    assert done.stdout.count("\n") > count / 2
    for *fields, cigar in map(str.split, done.stdout.splitlines()):
        number, record, *spans, _kind, quality, score, reverse, _matches, _edits, bridged, _ = map(int, fields)
        _, scoring, _, read = cases[number]
        check(records[record], read, *spans, reverse, cigar, score, scoring)
        assert 0 <= quality <= 60
        assert bridged <= spans[3] - spans[2]
