"""Builds C sources for the local processor."""

import functools
import os
import platform
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import EdgeAlignError
from .cache import cached_folder

_OPTIMISE = ("-std=c99", "-O3", "-flto", "-ffp-contract=off")
_LIBRARY = ("-shared", "-fPIC", "-fno-semantic-interposition")


def build_library(sources: Mapping[str, str], flags: Sequence[str] = ()) -> Path:
    """A shared library of `sources`, which maps file names to their text."""
    return build_program(sources, (*_LIBRARY, *flags))


def build_program(sources: Mapping[str, str], flags: Sequence[str] = ()) -> Path:
    """The linked `sources`, cached by their content, the compiler and the processor."""
    command = _compiler()
    arguments = [*flags, *sorted(name for name in sources if name.endswith(".c")), "-lm", "-o", "binary"]

    def fill(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        _run([*command, *arguments], folder)
        for name in sources:
            (folder / name).unlink()

    key = [_target_macros(command), *command, *arguments, *(part for item in sorted(sources.items()) for part in item)]
    return cached_folder("binaries", key, fill) / "binary"


def _compiler() -> tuple[str, ...]:
    local = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    return (*(_words_of("CC") or ["cc"]), *_OPTIMISE, *_words_of("EDGEALIGN_CFLAGS", local))


def _words_of(variable: str, default: str = "") -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, default))
    except ValueError as error:
        raise EdgeAlignError(
            f"the variable {variable} cannot be split into words: {error}. Check its quotes."
        ) from None


@functools.cache
def _target_macros(command: tuple[str, ...]) -> str:
    """Names the compiler's version and every instruction set that it will use."""
    return _run([*command, "-dM", "-E", "-x", "c", os.devnull])


def _run(command: list[str], folder: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise EdgeAlignError(f'the C compiler "{command[0]}" is missing. Install gcc or clang, or set CC.') from None
    if done.returncode:
        raise EdgeAlignError(f"the C compiler failed: {shlex.join(command)}\n{done.stderr.strip()}")
    return done.stdout
