"""A simulated Zynq: the real serve.py and firmware, on the generated Verilog in Verilator."""

import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from amd_stand_ins import install_program
from shipped_boards import pynq

from edgealign import models
from edgealign.boards import accelerator, folders, verilator
from edgealign.resources import ASSETS

ZYNQ = Path(__file__).parent / "zynq"


@pytest.fixture(scope="session")
def model():
    return models.load("default")


@pytest.fixture(scope="session")
def network(model):
    return accelerator.of_model(model, pynq)


@pytest.fixture(scope="session")
def installed(model, network, tmp_path_factory):
    """An overlay's folder, with the simulation for its bitstream."""
    files = {name: text.encode() for name, text in (network.verilog | network.header).items()}
    files |= {
        name: (ASSETS / "boards/arty/twin" / name).read_bytes() for name in ("accelerator.cpp", "axi.h", "twin.h")
    }
    files["bus.cpp"] = (ZYNQ / "bus.cpp").read_bytes()
    simulation = verilator.link([verilator.module("ea_accel", files)])

    folder = tmp_path_factory.mktemp("project")
    folders.write_files(
        folder, replace(pynq, accel="rtl").design(model).files | {"overlay/edgealign.bit": bytes(simulation)}
    )
    return folder / "overlay"


@pytest.fixture
def overlay(installed, tmp_path):
    """A copy that a test may damage, under a name that a shell would trip on."""
    return shutil.copytree(installed, tmp_path / "an overlay's $(folder)")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The board's home folder. Login shells and `ssh` lead to it."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".bash_profile").write_text('echo "Welcome to PYNQ"; PATH=$HOME:$PATH\n')
    script = shlex.quote(str(ZYNQ / "ssh.bash"))
    install_program(tmp_path / "bin/ssh", f'HOME={home} exec {shutil.which("bash")} {script} "$@"', monkeypatch)
    install_program(tmp_path / "bin/bash", f'HOME={home} exec {shutil.which("bash")} "$@"', monkeypatch)
    monkeypatch.setattr("edgealign.boards.zynq.USUAL_FOLDER", str(home / "overlays/edgealign"))
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def boot(home):
    """Makes `command` the board's Python, and sends the firmware's accesses to the simulation."""

    def boot(*command, path=()):
        path = ":".join(map(str, [ZYNQ, *path]))
        words = ["env", f"CC=cc -include {shlex.quote(str(ZYNQ / 'bus.h'))}", f"PYTHONPATH={path}", *map(str, command)]
        (home / "python3").write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (home / "python3").chmod(0o755)

    return boot


@pytest.fixture
def zynq(boot, home):
    """With a stand-in for pynq. It is a copy, since serve.py locks it."""
    boot(sys.executable, path=[shutil.copytree(ZYNQ / "stand_in", home / "packages")])
