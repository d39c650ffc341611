"""`edgealign generate`: a Keras model as a C library, an accelerator or a LiteRT file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .. import models
from ..boards import catalog
from ..boards.description import Description
from ..engine import families
from ..errors import InputError
from ..resources import aligner_sources
from . import cost_tables, options

if TYPE_CHECKING:
    from edgealign_codegen.ir import Graph

    from ..boards.accelerator import Accelerator

_DEFAULT_NAME = "ea_model"
_HARDWARE = ("hls", "verilog")
_KINDS = ("c", *_HARDWARE, "tflite")


def _kinds(_context: click.Context, _option: click.Parameter, text: str) -> set[str]:
    kinds = {kind.strip().lower() for kind in text.split(",")}
    if unknown := sorted(kinds.difference(_KINDS)):
        raise click.BadParameter(f"{unknown[0]!r} is not one of: {', '.join(_KINDS)}.")
    return kinds


@click.command()
@click.argument("model")
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The library's folder. Other files in it are left alone.",
)
@options.precision
@click.option(
    "--emit",
    "kinds",
    default="c",
    metavar=",".join(_KINDS),
    callback=_kinds,
    help="What to generate. All but the C goes in a folder of its kind, such as DIR/verilog.",
)
@options.board_option(help="Refuse a model that will not fit this board. An accelerator is sized for arty by default.")
@click.option("--array", metavar="ROWSxCOLUMNSxLANES", help="The accelerator's size, in place of the best that fits.")
@click.option(
    "--calibration",
    metavar="X.npy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Typical inputs, from numpy.save. int8 needs them unless the model is on the integer grid.",
)
@click.option("--binary-input", is_flag=True, help="Every input is 0 or 1: take them packed, eight to a byte.")
@click.option("--steps", type=click.IntRange(min=1), help="The longest sequence, if the model leaves its length open.")
@click.option("--name", default=_DEFAULT_NAME, help="The prefix of the C files, types and functions.")
def generate(
    model: str,
    folder: Path,
    precision: str,
    kinds: set[str],
    board: str | None,
    array: str | None,
    calibration: Path | None,
    binary_input: bool,
    steps: int | None,
    name: str,
) -> None:
    """Compile a Keras model to a C99 library, an accelerator for an FPGA, or a file for LiteRT.

    MODEL is a shipped model's name or a .keras file. An aligner's model comes with the aligner's C.
    """
    from edgealign_codegen.accelerator.array import ArraySize
    from edgealign_codegen.c.backend import check_name, emit_c
    from edgealign_codegen.c.footprint import footprint
    from edgealign_codegen.c.library import library_files, write_library
    from edgealign_codegen.convert import convert
    from edgealign_codegen.readers.keras.loading import load_array, load_keras
    from edgealign_codegen.tflite import export_tflite

    from ..boards import accelerator
    from ..models.calibration import typical_inputs

    check_name(name)
    hardware = [kind for kind in _HARDWARE if kind in kinds]
    if array and not hardware:
        raise InputError("--array sizes an accelerator. Add --emit verilog or --emit hls.")
    size, fpga = ArraySize.parse(array) if array else None, catalog.load(board or "arty")
    path = models.resolve(model)
    inputs = load_array(calibration) if calibration else None
    keras_model = load_keras(path)
    aligns = families.is_aligner(keras_model)
    try:
        if aligns and (name != _DEFAULT_NAME or calibration):
            raise InputError(
                f"an aligner's model is always named {_DEFAULT_NAME} and is calibrated on simulated reads. "
                "Leave out --name and --calibration."
            )
        if aligns:
            inputs = typical_inputs(families.family_of(keras_model))
        if kinds != {"tflite"}:  # LiteRT runs layers that the others do not.
            graph = (
                models.convert(keras_model, precision)
                if aligns
                else convert(keras_model, precision, binary_input=binary_input, calibration=inputs, steps=steps)
            )
        if "c" in kinds:
            costs = footprint(graph)
            click.echo(cost_tables.on_a_processor(costs) + "\n")
            if board and not hardware:
                catalog.load(board).check_fit(costs, aligns, precision)
        if network := accelerator.of_graph(graph, fpga, size) if hardware else None:
            click.echo(cost_tables.on_an_accelerator(network, fpga) + "\n")
        if "tflite" in kinds:
            exported = export_tflite(keras_model, precision, calibration=inputs, steps=steps)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    if kinds != {"tflite"}:
        click.echo(f"{precision}, {_fidelity(graph)}. Hash {graph.hash:016x}.")
    if "c" in kinds:
        sources = (
            models.c_of(graph, families.family_of(keras_model)) | aligner_sources() if aligns else emit_c(graph, name)
        )
        write_library(folder, library_files(name, graph.hash, sources))
        click.echo(f"Wrote {name}{' and the aligner' if aligns else ''} to {click.format_filename(folder)}.")
    for kind in hardware:
        assert network
        _write_accelerator(network, kind, fpga, folder / kind)
    if "tflite" in kinds:
        _write_tflite(exported, folder / "tflite" / f"{name}.tflite")


def _write_tflite(content: bytes, path: Path) -> None:
    from ..boards import export

    export.export_files({path.name: content}, path.parent)
    click.echo(f"Wrote {len(content):,} bytes for LiteRT to {click.format_filename(path)}.")


def _write_accelerator(network: "Accelerator", kind: str, board: Description, folder: Path) -> None:
    from ..boards import export, vivado

    sources = network.verilog if kind == "verilog" else network.hls | vivado.hls_settings(board)
    export.export_files({name: text.encode() for name, text in (sources | network.header).items()}, folder)
    click.echo(f"Wrote the accelerator to {click.format_filename(folder)}.")


def _fidelity(graph: "Graph") -> str:
    if graph.exact:
        return "proved equal to Keras in float32"
    return "quantised from calibration inputs" if graph.integer else "equal to Keras but for rounding"
