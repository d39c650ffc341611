"""What the wheel and the sdist hold, and that the package works once it is installed away from the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("codegen/edgealign_codegen", "host/edgealign", "training/edgealign_training")
# Each shipped folder of the checkout, and where it is installed.
FOLDERS = {
    **{package: package.partition("/")[2] for package in PACKAGES},
    **{name: f"edgealign/assets/{name}" for name in ("boards", "core", "firmware_stm32", "microblaze", "models")},
    **{name: f"edgealign/assets/{name}" for name in ("hil_tests", "tests")},
    "hls_accel": "edgealign_codegen/accelerator/fixed",
}
# Of tests/, only what hil_tests imports is shipped.
HELPERS = ("any_models", "command_line", "hil_reference", "link/corrupt", "pairs", "planted")
BENCHES = "hls_accel/bench/"
METADATA = (".gitignore", "LICENSE", "README.md", "pyproject.toml")
LEFT_BY_TOOLS = (".pio", "__pycache__", "*~", "*.orig", "*.o", "*.log", ".DS_Store")
LITTER = (
    *("firmware_stm32/.pio/build/firmware.elf", "boards/native/__pycache__/serve.pyc", "core/map/ea_map.c~"),
    *("core/map/ea_map.c.orig", "core/ea_map.o", "boards/arty/vivado/vivado.log", "models/.DS_Store", "notes.txt"),
)


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of what goes into the package, and of some that must not."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in (*FOLDERS, "docs", "examples"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns(*LEFT_BY_TOOLS))
    for name in (*METADATA, "Makefile"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def shipped(checkout):
    """By path in the checkout."""
    paths = (path for folder in FOLDERS for path in (checkout / folder).rglob("*") if path.is_file())
    files = {str(path.relative_to(checkout)): path.read_bytes() for path in paths}
    helpers = {f"tests/{name}.py" for name in HELPERS}
    return {name: files[name] for name in files if name in helpers or not name.startswith((BENCHES, "tests/"))}


@pytest.fixture(scope="module")
def built(checkout, shipped, tmp_path_factory):
    """A folder with an sdist, the wheel made from it, and under direct/ one made from the checkout, as pip does."""
    for name in LITTER:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("litter")
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, checkout)
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "-o", folder / "direct", checkout)
    return folder


@pytest.mark.parametrize("pattern", ["*.whl", "direct/*.whl"])
def test_a_wheel_holds_every_shipped_file_and_nothing_else(shipped, built, pattern):
    with zipfile.ZipFile(*built.glob(pattern)) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    expected = {
        name.replace(folder, installed, 1): content
        for folder, installed in FOLDERS.items()
        for name, content in shipped.items()
        if name.startswith(f"{folder}/")
    }
    assert files.keys() == expected.keys()
    assert [name for name in files if files[name] != expected[name]] == []
    assert {".c", ".h", ".j2", ".keras", ".ld", ".tcl", ".toml", ".v"} <= {Path(name).suffix for name in files}


def test_the_sdist_holds_every_shipped_file_and_nothing_else(shipped, built):
    with tarfile.open(*built.glob("*.tar.gz")) as sdist:
        assert all(member.isfile() for member in sdist)
        names = {member.name.partition("/")[2] for member in sdist}
    assert names == {*shipped, *METADATA, "PKG-INFO"}


def test_a_checkout_needs_no_symlinks():
    assert [path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_symlink()] == []


def as_git_url(checkout):
    run("git", "init", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    settings = "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    run("git", *settings, "commit", "-m", "Everything", cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_commands_work_in_a_new_environment(checkout, built, source, tmp_path):
    """It needs the package index, or uv's cache, from which TensorFlow is linked and not copied."""
    home = tmp_path / "a b é"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_"))}
    environment["EDGEALIGN_CACHE"] = str(home / "cache")
    # No program may come from the environment that runs the tests.
    environment["PATH"] = os.pathsep.join(path for path in os.get_exec_path() if not path.startswith(sys.prefix))
    uv, programs = (sys.executable, "-m", "uv"), home / "venv" / "bin"
    package = next(built.glob("*.whl")) if source == "wheel" else as_git_url(checkout)
    run(*uv, "venv", "--python", sys.executable, home / "venv")
    run(*uv, "pip", "install", "--python", programs / "python", "--constraint", "constraints.txt", package, cwd=ROOT)
    shutil.copytree(ROOT / "examples", home, dirs_exist_ok=True)

    def edgealign(arguments):
        return run(programs / "edgealign", *arguments.split(), cwd=home, env=environment)

    commands = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["edgealign.commands"]
    assert set(commands) <= set(edgealign("--help").split())
    for arguments in ("align target.fa query.fa", "map reference.fa reads.fq --format sam"):
        assert edgealign(arguments) == run(sys.executable, "-m", "edgealign", *arguments.split(), cwd=home) != ""
    edgealign("generate default --emit c,hls,verilog -o model")
    run(sys.executable, "-m", "edgealign", "generate", "default", "--emit", "c,hls,verilog", "-o", "same", cwd=home)
    run("diff", "-r", "model", "same", cwd=home)
    edgealign("build stm32")
    assert (home / "build/stm32/firmware.elf").read_bytes().startswith(b"\x7fELF")
    assert '"passed": true' in edgealign("verify target.fa query.fa --board native --json")

    edgealign("board new mine --like stm32")
    assert '"board": "mine"' in edgealign("verify target.fa query.fa --board ./mine --twin --json")
    run(*uv, "pip", "install", "--python", programs / "python", "--constraint", "constraints.txt", "pytest", cwd=ROOT)
    tested = edgealign(f"board test ./mine --twin {'' if source == 'wheel' else '-k greeting'}")
    assert "ran on the mine twin" in tested
    assert "skipped" not in tested
