import pickle
import random

import parasail
import pytest
from pairs import mutate, random_bases, rescore

from edgealign import Aligner, InputError
from edgealign.engine.letters import reverse_complement

MATRIX = parasail.matrix_create("ACGT", 2, -3)


@pytest.fixture(scope="module")
def aligner():
    return Aligner(ends="free")


def spans(result):
    return result.target_start, result.target_end, result.query_start, result.query_end


def test_the_coordinates_show_the_aligned_part(aligner):
    result = aligner.align("CCCCGATTACAGGCCCCC", "GATTACAGGC")
    assert (result.cigar, result.score, result.edits, spans(result)) == ("10=", 20, 0, (4, 14, 0, 10))
    assert pickle.loads(pickle.dumps(aligner)).align("CCCCGATTACAGGCCCCC", "GATTACAGGC") == result


@pytest.mark.parametrize(("shared", "extra"), [(16, 20), (40, 3000), (200, 30), (200, 3000), (2000, 3000)])
@pytest.mark.parametrize("strand", "+-")
def test_overlaps_and_containments_are_optimal(aligner, shared, extra, strand):
    rng = random.Random(f"{shared} {extra}")
    for _ in range(40):
        common, (before, after) = random_bases(rng, shared), (random_bases(rng, rng.randrange(extra)) for _ in "ab")
        copy = mutate(rng, common, 0.05 if shared > 40 else 0)
        target, query = rng.choice([(before + common, copy + after), (before + common + after, copy)])[
            :: rng.choice([1, -1])
        ]
        given = query if strand == "+" else reverse_complement(query)
        result = aligner.align(target, given)
        part = given[result.query_start : result.query_end]
        part = part if strand == "+" else reverse_complement(part)
        assert result.strand == strand
        assert rescore(target[result.target_start : result.target_end], part, result.cigar) == result.score
        assert result.score == parasail.sg_scan_32(query, target, 7, 2, MATRIX).score
        assert result.bridged <= len(part)


def test_unrelated_sequences_barely_overlap(aligner):
    rng = random.Random(1)
    results = aligner.align_many([(random_bases(rng, 2000), random_bases(rng, 1500)) for _ in range(20)])
    assert all(0 <= result.score < 30 and result.matches + result.edits < 70 for result in results)


@pytest.mark.parametrize("reverse", [False, True])
def test_padding_is_left_out_but_unknown_bases_inside_are_not(aligner, reverse):
    genome = random_bases(random.Random(2), 3000)
    query = "N" * 54 + genome[54:400] + "N" * 2000 + genome[2400:2700] + "n" * 70
    result = aligner.align(genome, reverse_complement(query) if reverse else query)
    assert (result.cigar, spans(result)) == ("346=2000X300=", (54, 2700, *((70, 2716) if reverse else (54, 2700))))


@pytest.mark.parametrize("pair", [("", ""), ("GATTACA", ""), ("", "GATTACA"), ("NNNN", "GATTACA"), ("AAAA", "CCCC")])
def test_nothing_in_common_aligns_nothing(aligner, pair):
    result = aligner.align(*pair)
    assert (result.cigar, result.score, result.edits) == ("", 0, 0)
    assert (result.target_start, result.query_start) == (result.target_end, result.query_end)


@pytest.mark.parametrize(
    "settings",
    [{"ends": "loose"}, {"scoring": "0,1,0,1"}, {"bridge": False}, {"start": "lcs"}, {"reference": {"a": "AC"}}],
)
def test_what_cannot_go_with_free_ends_is_refused(settings):
    with pytest.raises(InputError, match="ends"):
        Aligner(**{"ends": "free"} | settings)
