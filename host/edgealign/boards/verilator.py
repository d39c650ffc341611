"""Compiles Verilog modules and their C++ into objects, and links them. Each step is cached by its content."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from edgealign.boards import firmware, tools
from edgealign_codegen.toolchain.cache import cached_folder

_VERILATE = (
    *("--cc", "-O3", "--x-assign", "0", "--x-initial", "0", "--no-timing", "--output-split", "0", "-Wno-fatal"),
    *("--timescale-override", "1ns/1ns"),  # The modules of one program must agree.
)


def module(top: str, files: Mapping[str, bytes], options: Sequence[str] = (), macros: Sequence[str] = ()) -> Path:
    """A folder of objects, made of the Verilog of `top` and the C++ that drives it. Both are among `files`."""

    def build(folder: Path) -> None:
        verilog = sorted(name for name in files if name.endswith((".v", ".sv")))
        _run("verilator", [*_VERILATE, *options, "--top-module", top, "--Mdir", "made", *verilog], folder)
        # What runs once, such as the filling of a ROM, is long and not worth optimising.
        sources = sorted(folder.glob("**/*.cpp"))
        once = [source for source in sources if source.stem.endswith("Slow")]
        _compile(folder, "fast", [source for source in sources if source not in once], ["-O2", "-Imade", *macros])
        _compile(folder, "once", once, ["-O0"])
        shutil.rmtree(folder / "made")

    return firmware.build_cached("verilator", files, [top, *options, *macros, *_versions()], build)


def link(modules: Sequence[Path]) -> Path:
    """The program made of these results of `module`."""

    def compile_runtime(folder: Path) -> None:
        sources = [_headers() / f"verilated{part}.cpp" for part in ("", "_dpi", "_threads")]
        _compile(folder, "runtime", sources, ["-O1"])

    def fill(folder: Path) -> None:
        runtime = cached_folder("verilator", _versions(), compile_runtime)
        objects = [path for part in (*modules, runtime) for path in sorted(part.glob("*.o"))]
        _run("g++", [*objects, "-pthread", "-o", "twin"], folder)

    return cached_folder("verilator", [part.name for part in modules], fill) / "twin"


def _versions() -> list[str]:
    """What the objects depend on besides their sources. This file counts, since it holds the compilers' options."""
    return [firmware.tool_version("verilator"), firmware.tool_version("g++"), Path(__file__).read_text("utf-8")]


def _headers() -> Path:
    return Path(_run("verilator", ["--getenv", "VERILATOR_ROOT"], Path("/")).strip(), "include")


def _compile(folder: Path, name: str, sources: Sequence[Path], options: Sequence[str]) -> None:
    """Compiles `sources` as one unit, so that Verilator's headers are read once and calls into the C++ are inlined."""
    headers = _headers()
    units = [word for source in sources for word in ("-include", str(source))]
    includes = [f"-I{headers}", f"-I{headers / 'vltstd'}", *units]
    _run("g++", ["-std=gnu++17", *options, *includes, "-x", "c++", "-c", "/dev/null", "-o", f"{name}.o"], folder)


def _run(tool: str, arguments: Sequence[str | Path], folder: Path) -> str:
    return firmware.run_builder(f"{tool} could not build the twin", [tools.require(tool), *arguments], folder)
