"""The Arty A7: the firmware of its soft processor, and the choice of a twin to run it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgealign.boards import Twin, arty_qemu, arty_twin, description, elf, firmware, held_reference
from edgealign.boards.description import Region
from edgealign.errors import InputError
from edgealign.models import AnyModel, Model
from edgealign.resources import ASSETS

if TYPE_CHECKING:
    from edgealign.reference import Reference

DEFAULT_CPU = "microblaze-v"
COMPILERS = {DEFAULT_CPU: "riscv64-unknown-elf-gcc", "classic": "microblazeel-elf-gcc"}


def variant(board: str, cpu: str, accelerated: bool) -> dict[str, Any]:
    """The user's choices that differ from the usual build, as arguments for `build_for_twin`. Only the Arty has any."""
    chosen: dict[str, Any] = {} if cpu == DEFAULT_CPU and accelerated else {"cpu": cpu, "accelerated": accelerated}
    if chosen and board != "arty":
        raise InputError(f"--cpu and --no-accelerator are for the Arty, not for {board}. Drop them.")
    return chosen


def build(
    model: AnyModel, cpu: str = DEFAULT_CPU, accelerated: bool = True, reference: "Reference | None" = None
) -> Path:
    """The ELF image for the board. Its folder is a whole project, with the Verilog of the accelerator it drives."""
    accelerated = accelerated and not needs_processor(model)
    return _build(model, cpu, accelerated, description.load("arty").memory_map, reference)


def build_for_twin(
    model: AnyModel, cpu: str = DEFAULT_CPU, accelerated: bool = True, reference: "Reference | None" = None
) -> Path:
    """The board's own image, except for classic MicroBlaze: QEMU has other addresses and no accelerator."""
    if cpu == "classic":
        return _build(model, cpu, False, arty_qemu.memory_map(), reference)
    return build(model, cpu, accelerated, reference)


def needs_processor(model: AnyModel) -> str | None:
    """Why no accelerator can run a standalone model, if none can. An aligner would be too slow without."""
    if isinstance(model, Model):
        return None
    from edgealign.boards import accelerator

    try:
        accelerator.of_graph(model.graph, description.load("arty"))
    except InputError as error:
        return str(error)
    return None


def twin(image: Path) -> AbstractContextManager[Twin]:
    loaded = elf.read(image)
    return arty_qemu.run(loaded) if loaded.machine == "EM_MICROBLAZE" else arty_twin.run(loaded)


def project(
    model: AnyModel, cpu: str, accelerated: bool, memory_map: Mapping[str, Region], reference: "Reference | None" = None
) -> dict[str, bytes]:
    board = description.load("arty")
    folders = {"core": held_reference.core_sources(model, reference, "arty"), "model": model.sources}
    if accelerated:
        from edgealign.boards import accelerator

        generated = accelerator.of_model(model, board)
        folders[arty_twin.ACCELERATOR_FOLDER] = {**generated.verilog, **generated.header}
    settings = {
        "CPU": cpu,
        "ACCELERATED": "yes" if accelerated else "no",
        "CLOCK_HZ": board.clock_hz,
        **description.address_constants(memory_map),
    }
    files = firmware.files_under(ASSETS / "microblaze")
    files["settings.mk"] = "".join(f"{name} = {value}\n" for name, value in settings.items()).encode()
    for folder, sources in folders.items():
        files |= {f"{folder}/{name}": text.encode() for name, text in sources.items()}
    return files


def _build(
    model: AnyModel, cpu: str, accelerated: bool, memory_map: Mapping[str, Region], reference: "Reference | None" = None
) -> Path:
    if cpu not in COMPILERS:
        raise InputError(f'the Arty has no processor called "{cpu}". Choose from: {", ".join(COMPILERS)}.')
    if not accelerated:
        firmware.check_fit(model, "arty")
    try:
        return firmware.make_project(project(model, cpu, accelerated, memory_map, reference), COMPILERS[cpu])
    except firmware.TooLargeError as error:
        if reference is not None:
            raise held_reference.overflow(model, reference, "the Arty's memory", error) from None
        raise InputError(
            f"{model.name}: the model does not fit the Arty's processor ({error}). "
            "Use a smaller one, or the accelerator."
        ) from None
