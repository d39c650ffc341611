"""Commands that share a cache."""

import os
from pathlib import Path

import pytest


@pytest.mark.slow
def test_parallel_first_alignments_agree_and_so_does_one_after_damage(spawn, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGEALIGN_CACHE", str(tmp_path / "cache é $(x)"))
    Path("t.fa").write_text(">t\nGATTACAGGC\n>q\nGATTCAGGC\n")
    (result,) = {process.communicate() for process in [spawn("t.fa") for _ in range(4)]}
    assert (b"cg:Z:4=1D5=" in result[0], result[1]) == (True, b"")
    files = [path for path in Path().glob("cache*/*/*/*") if path.name != "contents.sha256"]
    assert {path.parts[1] for path in files} == {"models", "binaries", "declarations"}
    for path in files:
        os.truncate(path, 100)
    assert spawn("t.fa").communicate() == result
