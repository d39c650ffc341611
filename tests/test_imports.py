"""Imports point one way, between the packages, their folders and their files, wherever in a file they stand."""

import graphlib
import json
import re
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


def between_folders(graph):
    """The same for the entries of each package: its folders and the files beside them. Its __init__ is left out."""
    entries = {}
    for file, others in graph.items():
        entry, *imported = ("/".join(Path(name).parts[:3]) for name in (file, *others))
        if not entry.endswith("__init__.py"):
            entries.setdefault(entry, set()).update(set(imported) - {entry})
    return entries


def folder_cycle(graph):
    return cycle(between_folders(graph))


def includes(core):
    """For each folder of the core, the others that it includes."""
    folders = {path.name: path.parent.relative_to(core).as_posix() for path in core.rglob("*.[ch]")}
    graph = {}
    for path in core.rglob("*.[ch]"):
        names = re.findall(r'#include "(.*)"', path.read_text())
        # The main loop hands requests to the jobs, in firmware that has any.
        others = {
            folders[name] for name in names if name in folders and (path.name, name) != ("ea_server.c", "ea_jobs.h")
        }
        graph.setdefault(folders[path.name], set()).update(others - {folders[path.name]})
    return graph


def test_no_folders_import_each_other_even_for_types():
    assert folder_cycle(imports(ROOT)) == []


def test_no_folders_of_the_core_include_each_other(tmp_path):
    graph = includes(ROOT / "core")
    assert cycle(graph) == []
    assert graph["server"] == graph["align/bases"] == set()
    for folder, other in ("ab", "ba"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder}.h").write_text(f'#include "{other}.h"')
    assert cycle(includes(tmp_path))


def test_a_circle_of_folders_is_caught_where_no_files_make_one():
    graph = {"host/p/a/one.py": ["host/p/b/one.py"], "host/p/b/two.py": ["host/p/a/two.py"]}
    assert (cycle(graph), set(folder_cycle(graph))) == ([], {"host/p/a", "host/p/b"})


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
