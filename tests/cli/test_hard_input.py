"""Input that is repetitive, unrelated or too large. bench/scaling.py times the same pairs."""

import gzip
import importlib
import os
import random
import resource
import subprocess
import sys
from pathlib import Path

import click
import pytest
from pairs import random_bases, rescore

from edgealign import reference
from edgealign.engine.letters import reverse_complement
from edgealign.formats import reading

BENCH = Path(__file__).parents[2] / "bench"


@pytest.fixture
def scaling(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return importlib.import_module("scaling")


def capped(megabytes):
    """Settings for `spawn`. OpenBLAS reserves memory for every processor."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2),
        "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    }


@pytest.mark.parametrize("length", [30_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("command", ["align", "map"])
def test_hard_pairs_get_valid_cigars(on_files, scaling, command, length):
    for kind, make in scaling.hard_pairs.KINDS.items():
        target, query = make(length)
        rows = on_files(command, ([target], [query]), ()).rows
        if command == "align":
            assert [row[2:4] + row[7:9] for row in rows] == [["0", str(len(query)), "0", str(len(target))]], kind
        elif kind in ("related", "runs of N", "pieces out of order", "tandem repeat of 5,000"):
            assert sum(int(row[9]) for row in rows) > 0.4 * length, kind
        for row in rows:
            part = query[int(row[2]) : int(row[3])]
            part = reverse_complement(part) if row[4] == "-" else part
            assert row[12] == f"AS:i:{rescore(target[int(row[7]) : int(row[8])], part, row[14][5:])}", kind


def test_the_parts_of_a_long_query_are_ranked_together(map_reads):
    rng = random.Random(1)
    parts = [random_bases(rng, 300 + 10 * extra) for extra in rng.sample(range(60), 60)]
    rows = map_reads([*parts, parts[7]], [("N" * 500).join(parts)]).rows
    assert [int(row[9]) for row in rows] == sorted(map(len, [*parts, parts[7]]), reverse=True)
    doubtful = [(int(row[9]), row[11], row[16]) for row in rows if row[11] != "60"]
    assert doubtful == [(len(parts[7]), "0", "tp:A:P"), (len(parts[7]), "0", "tp:A:S")]


def test_sam_does_not_grow_with_the_square_of_a_querys_parts(map_reads, scaling):
    target, query = scaling.hard_pairs.KINDS["pieces out of order"](45_000)
    rows = map_reads([target], [query], options=["--format", "sam"]).rows
    assert [row[1] for row in rows] == ["0"] + ["2048"] * 149
    places = [row[3] for row in rows]
    for row in rows:
        listed = [part.split(",")[1] for part in row[-1].removeprefix("SA:Z:").split(";")[:-1]]
        assert listed == [place for place in places if place != row[3]][:100]


@pytest.mark.parametrize("command", ["align", "map"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("line_end", [b"", b"\r\n"])
def test_a_sequence_past_the_limit_is_refused_before_its_end(on_files, monkeypatch, command, pack, line_end):
    monkeypatch.setattr(reading, "MAX_LENGTH", 60_000)
    line = b"GATTAC" * 10 + line_end
    longest = b">a\n" + line * 1000 + b"\n", b"@a\n%s\n+\n%s\n" % (line * 1000, line * 1000)
    for record in longest:
        assert on_files(command, (["A"], pack(record * 3)), ()).code == 0
    error = on_files(command, (["A"], pack(longest[0] + b">b\nA" + line * 1000)), ()).error
    assert 'q.fa: record 2 "b": it has 60,001 bases and the limit is 60,000' in error
    error = on_files(command, (["A"], pack(longest[0] + b">b\n" + line * 2000 + b"*")), ()).error
    assert "q.fa: record 2 is over the limit of 60,000 bases" in error


def test_a_reference_past_the_limit_is_refused_before_its_end(map_reads, monkeypatch):
    monkeypatch.setattr(reference, "MAX_BASES", 1000)
    assert "t.fa: the reference has over 1,000 bases" in map_reads(["A" * 600, "C" * 600, "*"], ["A"]).error


def test_running_out_of_memory_is_an_error_that_keeps_the_old_file(align, spawn):
    align(["A", "A"], options=["-o", "good"])
    before = Path("good").read_bytes()
    Path("large.fa.gz").write_bytes(gzip.compress(b">a\n") + gzip.compress(b"A" * 1_000_000) * 400)
    process = spawn("large.fa.gz", "-o", "good", **capped(200))
    (error,) = process.communicate()[1].splitlines()
    assert (process.returncode, error.startswith(b"Error: out of memory")) == (1, True)
    assert (Path("good").read_bytes(), len(list(Path().iterdir()))) == (before, 3)


@pytest.mark.slow
def test_sequences_of_250_megabases(align, spawn, scaling):
    align(["A", "A"])
    half = scaling.hard_pairs.random_bases(125_000_000)
    with Path("t.fa").open("w") as file:
        file.writelines([">t\n", half, "A", half[::-1], "\n>q\n", half, "C", half[::-1], "\n"])
    del half
    out, error = spawn("t.fa", "-t", "1", **capped(3000)).communicate()
    Path("t.fa").unlink()
    assert error == b""
    assert out.split()[12:15] == [b"AS:i:499999997", b"NM:i:1", b"cg:Z:125000000=1X125000000="]


@pytest.mark.slow
def test_the_scaling_benchmark_runs_and_its_cap_bites():
    command = [sys.executable, BENCH / "scaling.py", "--kind", "related"]
    done = subprocess.run([*command, "--length", "10000", "--reads", "100"], capture_output=True, text=True)
    rows = [line.split()[:2] for line in done.stdout.splitlines()]
    assert rows == [[name, kind] for name in ("align", "map") for kind in ("related", "reads")], done.stderr
    done = subprocess.run([*command, "--cap", "100", "--reads", "0"], capture_output=True, text=True)
    assert (done.returncode, "out of memory" in done.stderr) == (1, True)


def test_the_scaling_benchmark_catches_a_wrong_cigar(align, scaling):
    paf = align(["GATTACAGGC"], ["GATTCAGGC"]).out
    Path("out.paf").write_text(paf)
    scaling.check_cigars("t.fa", "q.fa", "out.paf")
    Path("out.paf").write_text(paf.replace("4=1D5=", "2=1D7="))
    with pytest.raises(click.ClickException, match="does not give its score"):
        scaling.check_cigars("t.fa", "q.fa", "out.paf")
