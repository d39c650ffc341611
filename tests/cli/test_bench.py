"""The benchmark and the examples run, and the benchmark grades soundly. Nothing here depends on a timing."""

import gzip
import importlib
import json
import random
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner
from pairs import mutate, optimal_score, random_bases

ROOT = Path(__file__).parents[2]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("aligners")


def test_every_aligner_is_graded_on_a_stored_set(bench):
    rng = random.Random(1)
    targets = [random_bases(rng, 80) for _ in range(20)]
    queries = [mutate(rng, target, 0.2) for target in targets]
    folder = Path("sets/tiny")
    folder.mkdir(parents=True)
    for name, sequences in ("target", targets), ("query", queries):
        (folder / f"{name}.fa.gz").write_bytes(gzip.compress("".join(f">s\n{s}\n" for s in sequences).encode()))
    (folder / "optimal.tsv").write_text("\n".join(map(str, ["score", *map(optimal_score, targets, queries)])))

    result = CliRunner().invoke(bench.main, ["--sets", "sets", "--rounds", "1", "--json"], catch_exceptions=False)
    excess = {row["aligner"]: row["mean_excess"] for row in json.loads(result.stdout)}
    assert excess.pop("parasail") == excess.pop("WFA2 high memory") == excess.pop("WFA2 medium memory") == 0
    assert excess.pop("edlib") > 0
    assert excess.pop("always forward") >= 0
    assert (len(excess), len(set(excess.values()))) == (4, 1)


def test_simulated_sets_make_a_table(bench, monkeypatch):
    monkeypatch.setattr("pair_sets.PROFILES", {"noisy": importlib.import_module("pair_sets").PROFILES["noisy_reads"]})
    arguments = ["--length", "100", "--bases", "300", "--rounds", "1", "--no-parasail"]
    table = CliRunner().invoke(bench.main, arguments, catch_exceptions=False).stdout
    assert "simulated noisy 100: 3 pairs" in table
    assert "WFA2" in table
    assert "parasail" not in table


def test_no_simulated_sequence_is_empty(bench):
    pairs = importlib.import_module("pair_sets").simulated_pairs("noisy_reads", 2, 2000, seed=0)
    assert (len(pairs), all(map(all, pairs))) == (1000, True)


def test_grading_catches_a_bad_cigar(bench):
    pair_set = bench.PairSet("one", [("GATTACA", "GATTACA")], [14], [])
    assert pair_set.excess_costs(pair_set.scores(["7M"]), [14]) == [0]
    assert pair_set.excess_costs(pair_set.scores(["1I1D6="]), [14]) == [0.16]
    with pytest.raises(ValueError, match="spans 6 x 6"):
        pair_set.scores(["6="])


def test_the_api_example(capsys):
    runpy.run_path(str(ROOT / "examples/align_in_python.py"))
    assert capsys.readouterr().out.startswith("4=1D5= 11 FFFFDFFFFF\n")
