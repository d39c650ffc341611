"""Builds a firmware project with PlatformIO or make, offline."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from edgealign.boards import description, tools
from edgealign.errors import EdgeAlignError, InputError
from edgealign.models import AnyModel, Model
from edgealign_codegen.toolchain.cache import cached_folder

IMAGE = "firmware.elf"

_PRODUCTS = (IMAGE, "firmware.bin")
OFFLINE = {"PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no", "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true"}


class TooLargeError(EdgeAlignError):
    """The linker ran out of flash or RAM."""


@dataclass(frozen=True)
class Usage:
    flash_bytes: int
    ram_bytes: int
    """The stack included."""


def check_fit(model: AnyModel, board: str) -> None:
    """Refuses a standalone model with its sizes, before a long compile. The linker judges an aligner's."""
    if not isinstance(model, Model):
        from edgealign_codegen.c.footprint import footprint

        try:
            description.load(board).check_fit(footprint(model.graph), False, model.precision)
        except InputError as error:
            raise InputError(f"{model.name}: {error}") from None


def files_under(folder: Path) -> dict[str, bytes]:
    """By relative path, without what Python and PlatformIO leave behind."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths if not {"__pycache__", ".pio"} & {*path.parts}}


def build_project(files: Mapping[str, bytes], compiler: str) -> Path:
    """The image of the project made of `files`, cached. The project and the raw binary lie beside it."""

    def build(folder: Path) -> None:
        write_files(folder, {"platform/scons/package.json": _scons_manifest()})
        _run_platformio(folder)
        for name in _PRODUCTS:
            next(folder.glob(f".pio/build/*/{name}")).rename(folder / name)
        shutil.rmtree(folder / ".pio")

    return build_cached("firmware", files, [tool_version(compiler), version("platformio")], build) / IMAGE


def make_project(files: Mapping[str, bytes], compiler: str) -> Path:
    """The image of the project made of `files`, which has a Makefile, cached. The project lies beside it."""

    def build(folder: Path) -> None:
        path = os.pathsep.join([str(tools.require(compiler).parent), *os.get_exec_path()])
        environment = {"PATH": path, "LC_ALL": "C"}  # Nothing more, since make takes variables from it.
        run_builder("make could not build the firmware", [tools.require("make"), "--silent"], folder, environment)

    return build_cached("firmware", files, [tool_version(compiler)], build) / IMAGE


def build_cached(kind: str, files: Mapping[str, bytes], key: Sequence[str], build: Callable[[Path], None]) -> Path:
    """The folder in which `build` has run on `files`. `key` is whatever else the result depends on."""

    def fill(folder: Path) -> None:
        write_files(folder, files)
        build(folder)

    return cached_folder(kind, [*key, *(part for item in sorted(files.items()) for part in item)], fill)


def tool_version(name: str) -> str:
    return subprocess.run([tools.require(name), "--version"], capture_output=True, text=True).stdout


def run_builder(
    failure: str, command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None
) -> str:
    """What `command` printed. If it fails, the error gives that after the words of `failure`."""
    done = tools.run(command, folder, environment)
    if done.returncode:
        overflows = [line[line.index("region") :] for line in done.stdout.splitlines() if "' overflowed by " in line]
        if overflows:
            raise TooLargeError(", ".join(overflows))
        raise EdgeAlignError(f"{failure}:\n{done.stdout.strip()}")
    return done.stdout


def usage(image: Path) -> Usage:
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    with image.open("rb") as file:
        sections = [section for section in ELFFile(file).iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    return Usage(
        flash_bytes=sum(section["sh_size"] for section in sections if section["sh_type"] != "SHT_NOBITS"),
        ram_bytes=sum(section["sh_size"] for section in sections if section["sh_flags"] & SH_FLAGS.SHF_WRITE),
    )


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _scons_manifest() -> bytes:
    """PlatformIO downloads its own SCons unless it finds one with the version that it asks for."""
    from platformio.dependencies import get_core_dependencies

    return json.dumps({"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~")}).encode()


def _run_platformio(project: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PLATFORMIO_")}
    environment |= {**OFFLINE, "PLATFORMIO_CORE_DIR": str(project / ".pio" / "core")}
    command = [sys.executable, "-m", "platformio", "run", "--silent"]
    run_builder("PlatformIO could not build the firmware", command, project, environment)
