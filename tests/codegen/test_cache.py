"""The cache of compiled code, when it is shared, damaged, full or from another computer."""

import platform
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from edgealign_codegen.errors import EdgeAlignError
from edgealign_codegen.toolchain import compiler
from edgealign_codegen.toolchain.cache import cached_folder

# Says when it has begun to fill, and goes on once its standard input closes.
FILLER = """
import sys
from edgealign_codegen.toolchain.cache import cached_folder

def fill(folder):
    (folder / "result").write_text("half")
    print("filling", flush=True)
    sys.stdin.read()
    (folder / "result").write_text("whole")

print((cached_folder("things", ["key"], fill) / "result").read_text())
"""


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGEALIGN_CACHE", str(tmp_path / "cache é $(x)"))


def fill(folder):
    (folder / "result").write_text("whole")


def start_filler():
    return subprocess.Popen([sys.executable, "-c", FILLER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_second_run_waits_for_the_first_and_uses_its_result():
    with start_filler() as first:
        assert first.stdout.readline() == "filling\n"
        with start_filler() as second:
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(0.5)
            assert (first.communicate()[0], second.communicate()[0]) == ("whole\n", "whole\n")


def test_a_run_that_is_killed_half_way_neither_blocks_nor_misleads_the_next():
    with start_filler() as first:
        assert first.stdout.readline() == "filling\n"
        first.send_signal(signal.SIGKILL)
    assert start_filler().communicate()[0] == "filling\nwhole\n"


@pytest.mark.parametrize("name", ["result", "contents.sha256"])
@pytest.mark.parametrize("content", [None, "", "wh0le"])
def test_a_damaged_entry_is_made_again(name, content):
    folder = cached_folder("things", ["key"], fill)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_text(content)
    assert {path: path.read_bytes() for path in cached_folder("things", ["key"], fill).iterdir()} == before


def test_a_full_cache_is_named_and_keeps_nothing():
    with pytest.raises(EdgeAlignError, match=r"cache é \$\(x\): No space left.*EDGEALIGN_CACHE"):
        cached_folder("things", ["key"], lambda _: Path("/dev/full").write_text("more"))
    assert [path.suffix for path in Path().glob("*/things/*")] in ([], [".lock"])


def test_code_for_another_processor_is_not_used(monkeypatch):
    """The command is the same on both, but -march=native means something else."""
    older, newer = {"x86_64": ("-march=x86-64", "-march=haswell")}.get(
        platform.machine(), ("-mcpu=cortex-a53", "-mcpu=cortex-a76")
    )
    Path("cc").write_text('#!/bin/sh\nexec cc "$@" "$PROCESSOR"\n')
    Path("cc").chmod(0o755)
    monkeypatch.setenv("CC", str(Path("cc").absolute()))

    def built_on(processor):
        monkeypatch.setenv("PROCESSOR", processor)
        compiler._target_macros.cache_clear()
        return compiler.build_program({"main.c": "int main(void) { return 0; }"})

    first = built_on(newer)
    assert built_on(older) != first
    assert built_on(newer) == first
