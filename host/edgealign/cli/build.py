"""`edgealign build`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import models
from ..boards import arty, description, export, firmware, held_reference, stm32
from ..errors import InputError
from .model_options import ModelChoice, model_options, reference_option

if TYPE_CHECKING:
    from ..reference import Reference

baud_option = click.option("--baud", type=int, show_default="the board's own", help="The serial port's rate.")
cpu_option = click.option(
    "--cpu", type=click.Choice(list(arty.COMPILERS)), default=arty.DEFAULT_CPU, help="The Arty's soft processor."
)
accelerator_option = click.option(
    "--accelerator/--no-accelerator",
    "accelerated",
    default=True,
    help="Whether the Arty runs the model on its accelerator, or on its processor for comparison.",
)


def output_option(default: str, what: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("-o", "--output", type=folder, metavar="DIR", show_default=default, help=f"Where {what} go.")


def report_baud(board: str, baud: int | None) -> None:
    if baud not in (None, description.load(board).baud):
        click.echo(f"To talk to a board that runs this build, set {description.BAUD_VARIABLE}={baud}.")


def report_engine(model: models.AnyModel, accelerated: bool) -> None:
    """Says what runs the model on the Arty."""
    reason = arty.needs_processor(model) if accelerated else None
    engine = "accelerator" if accelerated and not reason else "processor"
    click.echo(f"model  in {model.precision}, on the {engine}{f', since {reason}' if reason else ''}")


def _report_reference(reference: "Reference | None") -> None:
    if reference is not None:
        click.echo(f"holds  a reference of {held_reference.describe(reference)}")


def build_stm32(choice: ModelChoice, baud: int | None, reference: str | None) -> Path:
    baud = description.load("stm32").baud if baud is None else baud
    stm32.check_baud(baud)  # Before the model, which can take seconds to load.
    held = held_reference.read(reference, "stm32")
    model = choice.load()
    image = stm32.build(model, baud, held)
    used = firmware.usage(image)
    click.echo(f"flash  {used.flash_bytes:9,} of {stm32.FLASH_BYTES:9,} bytes")
    click.echo(f"RAM    {used.ram_bytes:9,} of {stm32.RAM_BYTES:9,} bytes, stack included")
    click.echo(f"baud   {baud:9,}")
    click.echo(f"model  in {model.precision}")
    _report_reference(held)
    report_baud("stm32", baud)
    return image


def _build_arty(choice: ModelChoice, cpu: str, accelerated: bool, reference: str | None) -> Path:
    held = held_reference.read(reference, "arty")
    model = choice.load()
    image = arty.build(model, cpu, accelerated, held)
    used, memory = firmware.usage(image), description.load("arty").memory_map["memory"]
    click.echo(f"memory {used.flash_bytes + used.ram_bytes:9,} of {memory.bytes:9,} bytes, stack included")
    report_engine(model, accelerated)
    _report_reference(held)
    return image


@click.command()
@click.argument("board", type=click.Choice(["arty", "stm32"]))
@model_options
@reference_option
@baud_option
@cpu_option
@accelerator_option
@output_option("build/BOARD", "the image and its project")
def build(
    board: str,
    reference: str | None,
    baud: int | None,
    cpu: str,
    accelerated: bool,
    output: Path | None,
    **chosen: Any,
) -> None:
    """Build a board's firmware, with a model in it: an aligner's, or any other."""
    choice = ModelChoice(**chosen)
    arty.variant(board, cpu, accelerated)
    if board == "arty":
        if baud is not None:
            raise InputError("the Arty's baud rate is in its bitstream, not its firmware. Drop --baud.")
        image, beside = _build_arty(choice, cpu, accelerated, reference), "its project"
    else:
        image, beside = build_stm32(choice, baud, reference), "its .bin and its PlatformIO project"
    click.echo(f"Wrote {export.export_image(image, output or Path('build', board))}, beside {beside}.")
