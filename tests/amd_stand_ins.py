"""Puts the stand-ins for AMD's tools on the PATH, and reads what they recorded."""

import os
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

from edgealign.boards import tools

SCRIPTS = {"vivado": "vivado.tcl", "vitis-run": "hls.tcl", "vitis_hls": "hls.tcl"}


def remove_amd_tools(monkeypatch):
    """So that a machine with the real ones never runs them."""
    kept = [folder for folder in os.get_exec_path() if not any(shutil.which(name, path=folder) for name in SCRIPTS)]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))


def install_stand_ins(programs, folder, monkeypatch):
    for name in programs:
        command = [str(tools.require("tclsh")), str(Path(__file__).parent / "vivado/stand_ins" / SCRIPTS[name]), name]
        install_program(folder / name, f'exec {shlex.join(command)} "$@"', monkeypatch)


def install_program(path, script, monkeypatch):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)


def read_record(folder):
    """By kind of fact: each subject, and what was noted about it."""
    facts = defaultdict(dict)
    for line in Path(folder, "record.tsv").read_text().splitlines():
        kind, subject, *values = line.split("\t")
        facts[kind][subject] = " ".join(values)
    return facts
