"""Builds a project with PlatformIO, offline."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from edgealign.boards import firmware
from edgealign.boards.folders import write_files

OFFLINE = {"PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no", "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true"}


def build(files: Mapping[str, bytes]) -> Path:
    """The cached image of the project made of `files`. The project and the raw binary lie beside it."""
    key = [firmware.tool_version("arm-none-eabi-gcc"), version("platformio")]
    return firmware.build_cached("firmware", files, key, _run) / firmware.IMAGE


def _run(project: Path) -> None:
    from platformio.dependencies import get_core_dependencies

    # PlatformIO downloads its own SCons unless it finds one with the version that it asks for.
    scons = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~")}
    write_files(project, {"platform/scons/package.json": json.dumps(scons).encode()})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PLATFORMIO_")}
    environment |= {**OFFLINE, "PLATFORMIO_CORE_DIR": str(project / ".pio" / "core")}
    command = [sys.executable, "-m", "platformio", "run", "--silent"]
    firmware.run_builder("PlatformIO could not build the firmware", command, project, environment)
    for name in (firmware.IMAGE, "firmware.bin"):
        next(project.glob(f".pio/build/*/{name}")).rename(project / name)
    shutil.rmtree(project / ".pio")
