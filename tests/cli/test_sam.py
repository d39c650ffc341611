import io
import random
import subprocess
from pathlib import Path

import pytest
from pairs import mutate, plain, random_bases

from edgealign import Alignment
from edgealign.engine.letters import reverse_complement
from edgealign.formats import Hit, Record, writer

SAM = ["--format", "sam"]


def samtools(*arguments, sam):
    done = subprocess.run(["samtools", *arguments], input=sam, capture_output=True, text=True, check=True)
    return done.stdout, done.stderr


def records(run):
    """The fields, having checked that they come back from BAM unchanged and with no warning."""
    assert samtools("view", "--no-PG", "-b", "-o", "out.bam", "-", sam=run.out) == ("", "")
    assert samtools("view", "--no-PG", "-h", "out.bam", sam="") == (run.out, "")
    return run.rows


def targets_in_header(run):
    return [line.split("\t")[1:3] for line in run.out.splitlines() if line.startswith("@SQ")]


def test_nm_agrees_with_calmd(align):
    rng = random.Random(1)
    targets, queries = [], []
    for _ in range(60):
        target = "".join(rng.choices("ACGTNRYk", [40, 40, 40, 40, 1, 1, 1, 1], k=rng.randrange(200, 900)))
        query = mutate(rng, target, 0.08)[rng.choice([0, 30]) : rng.choice([None, -30])]
        query = rng.choice(["", random_bases(rng, 20)]) + query
        targets.append(target)
        queries.append(rng.choice([str, str.lower, reverse_complement, lambda dna: dna.replace("T", "U")])(query))
    run = align(targets, queries, options=SAM)
    rows = records(run)
    assert {row[1] for row in rows} == {"0", "16"}
    assert any(row[5].endswith("D") for row in rows)
    for row, query in zip(rows, queries, strict=True):
        assert row[9] == plain(reverse_complement(query) if row[1] == "16" else query)
    recomputed, complaints = samtools("calmd", "-", "t.fa", sam=run.out)
    assert (recomputed.count("MD:Z:"), complaints) == (60, "")
    assert "different NM" in samtools("calmd", "-", "t.fa", sam=run.out.replace("NM:i:", "NM:i:1", 1))[1]


def test_the_other_strand_reverses_bases_and_qualities(align):
    rng = random.Random(2)
    target, quality = random_bases(rng, 3000), "".join(rng.choices("!5?I~", k=3000))
    (row,) = records(align([target], f"@r\n{reverse_complement(target)}\n+\n{quality}\n".encode(), options=SAM))
    assert row[:11] == ["r", "16", "t1", "1", "255", "3000=", "*", "0", "0", target, quality[::-1]]


def test_deletions_at_the_ends_stay_in_the_cigar(align):
    query = "G" + random_bases(random.Random(3), 198) + "G"
    (row,) = records(align(["A" * 50 + query + "C" * 60], [query], options=SAM))
    assert (row[3], row[5], row[11], row[12]) == ("1", "50D200=60D", "AS:i:170", "NM:i:110")


@pytest.mark.parametrize("targets", [["", "GAT", ""], [""]])
def test_a_pair_with_an_empty_side_is_unmapped(align, targets):
    rows = records(align(targets, ["GAT", "", ""], options=SAM))
    assert [(row[1], row[2], row[5], row[9]) for row in rows] == [("4", "*", "*", bases) for bases in ("GAT", "*", "*")]


def test_a_repeated_name_is_one_target_only_if_the_bases_are_the_same(align):
    run = align(b">a\nACGT\n>a~2\nCC\n>a\nacgt\n>a\nGGG\n>a\nGGG\n>a\nTTTT\n", ["ACG"] * 6, options=SAM)
    assert [row[2] for row in records(run)] == ["a", "a~2", "a", "a~3", "a~3", "a~4"]
    assert targets_in_header(run) == [["SN:a", "LN:4"], ["SN:a~2", "LN:2"], ["SN:a~3", "LN:3"], ["SN:a~4", "LN:4"]]
    assert 'The first was "a", now "a~3"' in run.err


def test_names_are_made_legal(align):
    names = ["@r", "*", "=", "é(1,2)", "chr1:5-9|x", "n" * 300]
    fasta = "".join(f">{name}\nACGT\n" for name in names).encode()
    rows = records(align(fasta, fasta, options=SAM))
    assert [row[0] for row in rows] == ["%40r", "%2A", "=", "%C3%A9(1,2)", "chr1:5-9|x", "n" * 254]
    assert [row[2] for row in rows] == ["@r", "%2A", "%3D", "%C3%A9%281%2C2%29", "chr1:5-9|x", "n" * 300]


def test_the_header_is_whole_from_a_pipe(spawn):
    out, err = spawn("-", *SAM, text=True).communicate(">a\nACGT\n>q\nACGT\n>a\nACG\n>q\nACG\n")
    assert [line.split("\t")[:2] for line in out.splitlines()] == [
        ["@HD", "VN:1.6"],
        ["@SQ", "SN:a"],
        ["@SQ", "SN:a~2"],
        ["@PG", "ID:edgealign"],
        ["q", "0"],
        ["q", "0"],
    ]
    assert "a~2" in err


def test_an_output_named_sam_is_sam(align):
    assert align(["ACGT", "ACGT"], options=["-o", "out.sam"]).code == 0
    assert Path("out.sam").read_text().startswith("@HD")


@pytest.mark.parametrize(
    ("format_name", "expected"),
    [
        ("sam", "q\t16\tt\t3\t255\t2S4=1S\t*\t0\t0\tTTGATCG\t7654321\t"),
        ("paf", "q\t7\t1\t5\t-\tt\t8\t2\t6\t"),
        ("text", "target 3 GATC 6\n         ||||\nquery  5 GATC 2\n"),
    ],
)
def test_writers_take_an_alignment_of_part_of_a_pair(format_name, expected):
    target, query, stream = Record("t", "AAGATCAA"), Record("q", "CGATCAA", "1234567"), io.BytesIO()
    with writer(format_name, stream, [target], print) as write:
        write([Hit(target, query, Alignment("4=", 8, "-", 4, 0, 0, 0, 2, 6, 1, 5))])
    assert expected in stream.getvalue().decode()
