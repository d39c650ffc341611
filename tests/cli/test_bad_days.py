"""A full disk, a signal, a closed pipe and odd names, for the commands that test_output.py leaves out."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from twins import descendants, until

EXAMPLES = Path(__file__).parents[2] / "examples"
PAIRS = EXAMPLES / "target.fa", EXAMPLES / "query.fa"
READS = EXAMPLES / "reference.fa", EXAMPLES / "reads.fq"
ODD = 'a*\\\n`include "é" [exec x] $(x)??'


@contextmanager
def little_room():
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "command",
    [
        ["map", *READS, "-o", "out.sam"],
        ["plot", *PAIRS, "-o", "out.png"],
        ["generate", "default", "-o", "out"],
        ["generate", "default", "--emit", "verilog", "--array", "2x2x4", "-o", "out"],
    ],
    ids=["map", "plot", "c", "verilog"],
)
def test_a_full_disk_is_named_and_keeps_the_old_output(edgealign, command):
    assert edgealign(*command).code == 0
    before = everything()
    with little_room():
        error = edgealign(*command).error
    assert error.startswith("Error: out")
    assert "File too large" in error
    assert everything() == before
    assert edgealign(*command).code == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_twin_does_not_outlive_the_command(spawn, stop):
    process = spawn("-", "--board", "native", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.stdin.write(b">t\nGATTACA\n>q\nGATTACA\n" * 2)
    process.stdin.flush()
    assert b"cg:Z:7=" in process.stdout.readline()
    (twin,) = descendants(process.pid)
    process.send_signal(stop)
    process.wait()
    until(lambda: not Path("/proc", twin, "cwd").exists())
    assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize(
    "command",
    [
        ["--help"],
        ["map", *READS],
        pytest.param(["generate", "default", "-o", "out"], marks=pytest.mark.slow),
        pytest.param(["verify", *PAIRS, "--board", "native", "--limit", "1"], marks=pytest.mark.slow),
    ],
    ids=lambda command: command[0],
)
def test_a_closed_pipe_ends_quietly(command):
    source, sink = os.pipe()
    os.close(source)
    with os.fdopen(sink, "wb") as closed:
        done = subprocess.run([sys.executable, "-m", "edgealign", *command], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode != 0, done.stderr) == (True, b"")


def test_odd_layer_and_file_names_stay_text_in_an_accelerator(edgealign):
    from codegen.networks import chain, inputs_for, randomise
    from keras import layers

    from edgealign.boards import tools

    model = randomise(chain((4,), layers.Dense(3, name=ODD)), np.random.default_rng(0))
    model.save(f"{ODD}.keras")
    np.save("x.npy", inputs_for(model, 10, binary=False))
    options = "--calibration", "x.npy", "--emit", "c,hls,verilog", "--array", "2x2x4"
    assert edgealign("generate", f"{ODD}.keras", *options, "-o", ODD).code == 0

    files = [path for path in Path(ODD).rglob("*") if path.is_file()]
    naming = [(path, line) for path in files for line in path.read_text().splitlines() if "exec x" in line]
    assert {".c", ".cpp", ".v"} <= {path.suffix for path, _ in naming}
    assert [line for path, line in naming if path.suffix == ".tcl" or "`" in line or "$" in line] == []
    verilog = [path.name for path in files if path.suffix == ".v"]
    subprocess.run([tools.require("iverilog"), "-t", "null", *verilog], cwd=Path(ODD, "verilog"), check=True)
    subprocess.run(["g++", "-fsyntax-only", "ea_accel.cpp"], cwd=Path(ODD, "hls"), check=True)
