"""These tests run the scripts under tclsh, against the stand-ins for AMD's tools in stand_ins/."""

import pytest
from amd_stand_ins import install_stand_ins, remove_amd_tools
from command_line import run


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EDGEALIGN_BAUD", raising=False)
    remove_amd_tools(monkeypatch)


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    """Puts stand-ins with these names on the PATH."""
    return lambda *programs: install_stand_ins(programs, tmp_path / "bin", monkeypatch)


@pytest.fixture
def edgealign():
    return run
