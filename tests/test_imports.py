"""Imports point one way, between the packages and within each, wherever in a file they stand."""

import graphlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A package may import only those before it.
PACKAGES = {"codegen": "edgealign_codegen", "host": "edgealign", "training": "edgealign_training"}


def imports(root, *options):
    """For each file, the files that it imports."""
    command = [sys.executable, "-m", "ruff", "analyze", "graph", "--isolated", "--config", f"src={list(PACKAGES)}"]
    graph = json.loads(subprocess.check_output([*command, *options, *PACKAGES], cwd=root))
    assert any(graph.values())
    return graph


def backwards(graph):
    def level(file):
        return list(PACKAGES).index(Path(file).parts[0])

    return [(file, other) for file, others in graph.items() for other in others if level(other) > level(file)]


def cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def test_no_package_imports_a_later_one():
    assert backwards(imports(ROOT)) == []


@pytest.mark.parametrize("folder", PACKAGES)
def test_no_files_import_each_other_at_run_time(folder):
    graph = imports(ROOT, "--no-type-checking-imports")
    assert cycle({file: others for file, others in graph.items() if Path(file).parts[0] == folder}) == []


@pytest.mark.parametrize(
    ("folder", "statement", "check"),
    [
        ("codegen", "import edgealign", backwards),
        ("codegen", "from edgealign_training.first import run", backwards),
        ("host", "from edgealign_training import first", backwards),
        ("host", "from . import first", cycle),
    ],
)
def test_a_fault_planted_in_a_function_is_caught(folder, statement, check, tmp_path):
    for parts in PACKAGES.items():
        (package := tmp_path.joinpath(*parts)).mkdir(parents=True)
        for name, text in {"__init__": "", "first": "from . import second", "second": ""}.items():
            (package / f"{name}.py").write_text(text)
    assert not check(imports(tmp_path))
    (tmp_path / folder / PACKAGES[folder] / "second.py").write_text(f"def run():\n    {statement}\n")
    assert check(imports(tmp_path))
