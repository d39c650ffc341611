"""The PYNQ-Z2: its overlay, and the link to the firmware that serve.py runs on its Arm processor.

PYNQ's own Python is too old for edgealign, so serve.py is a process apart, whether here or at the other end of ssh.
"""

import io
import json
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from edgealign.boards import description, firmware, held_reference, terminal, vivado
from edgealign.boards.board import Board
from edgealign.errors import BoardError, InputError
from edgealign.link.channel import Channel, Patience
from edgealign.models import AnyModel
from edgealign.resources import ASSETS, c_sources

if TYPE_CHECKING:
    from edgealign.reference import Reference

USUAL_FOLDER = "/home/xilinx/pynq/overlays/edgealign"

_BOARD = ASSETS / "boards" / "pynq_z2"
_PRODUCTS = ("overlay/edgealign.bit", "overlay/edgealign.hwh")
_READY = "edgealign: ready on "
_SAY_WHERE = "To use a PYNQ-Z2 from another computer, give --port root@ADDRESS: (see docs/fpga.md)."


class Place(NamedTuple):
    """Where an overlay is installed. The host is empty for this computer."""

    host: str
    folder: str

    @classmethod
    def of(cls, port: str | None) -> Self:
        """Reads [HOST:][FOLDER] as scp does."""
        if port is None and not Path(USUAL_FOLDER).parent.is_dir():
            raise BoardError(f"this computer is not a PYNQ board, and pynq has no twin. {_SAY_WHERE}")
        host, colon, folder = (port or "").partition(":")
        if not colon or "/" in host:
            host, folder = "", port or ""
        folder = folder or USUAL_FOLDER
        return cls(host, folder if host else str(Path(folder).absolute()))

    def __str__(self) -> str:
        return f"{self.host}:{self.folder}" if self.host else self.folder

    def command(self, script: str) -> list[str]:
        """Runs `script` there, with the folder in $1. Only a login shell has PYNQ's Python and environment."""
        shell = ["bash", "-l", "-c", script, "edgealign", self.folder]
        return ["ssh", "-T", "--", self.host, shlex.join(shell)] if self.host else shell


def project(model: AnyModel, accel: str = "hls", reference: "Reference | None" = None) -> vivado.Project:
    from edgealign.boards import accelerator  # A Zynq that only aligns does without the generator.

    board = description.load("pynq")
    network = accelerator.of_model(model, board)
    sources = held_reference.core_sources(model, reference, "pynq")
    sources |= c_sources("boards/native") | c_sources("boards/pynq_z2") | network.header
    sources |= {name: c_sources("microblaze")[name] for name in ("accelerated.c", "ea_accel.h")}
    sources["ea_model.h"] = model.sources["ea_model.h"]
    for name in ("ea_network.c", "ea_pair.c"):  # They call the model's C.
        sources.pop(name, None)

    files = firmware.files_under(_BOARD / "vivado")
    files |= {f"overlay/firmware/{name}": text.encode() for name, text in sources.items()}
    files["overlay/serve.py"] = (_BOARD / "serve.py").read_bytes()
    files["overlay/settings.json"] = json.dumps({"clock_hz": board.clock_hz}).encode()
    return vivado.project(board, files, _PRODUCTS, network, accel == "hls")


def install(built: vivado.Project, folder: Path, place: Place) -> None:
    """Copies the overlay of a project that has been built in `folder`, into a new folder or over an earlier one."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in [*built.files, *built.products]:
            if name.startswith("overlay/"):
                tar.add(folder / name, name.removeprefix("overlay/"))
    script = """
        if [ -n "$(ls -A -- "$1" 2>/dev/null)" ] && ! [ -f "$1/serve.py" -a -f "$1/firmware/ea_accel.h" ]; then
            echo "It holds other files. Name a new folder." >&2
            exit 1
        fi
        mkdir -p -- "$1" && cd -- "$1" && rm -rf firmware && tar --extract --touch --no-same-owner
    """
    done = subprocess.run(place.command(script), input=archive.getvalue(), capture_output=True)
    if done.returncode:
        raise BoardError(f"{place}: the overlay was not copied. {done.stderr.decode(errors='replace').strip()}")


def connect(
    model: AnyModel,
    port: str | None,
    twin: bool,
    require_hardware: bool,
    patience: Patience,
    reference: "Reference | None" = None,
) -> Board:
    """Loads the overlay at `port`, and starts the firmware behind a pseudo-terminal."""
    if twin:
        raise InputError(f"pynq has no twin: `--board arty --twin` simulates the same accelerator. {_SAY_WHERE}")
    board, place = description.load("pynq"), Place.of(port)
    with ExitStack() as held:
        path, is_hardware = _serve(place, held)
        if require_hardware and not is_hardware:
            raise BoardError(f"{place} has no FPGA behind it, and --require-hardware forbids a simulation.")
        channel = Channel(path, board.baud, patience)
        held.callback(channel.close)
        try:
            connected = Board(channel, board, model, None, held, reference)
        except BoardError as error:
            raise BoardError(str(error).replace(path, str(place))) from None
    connected.simulated = not is_hardware
    connected.title = f"the {board.title if is_hardware else 'simulated'} overlay in {place}"
    return connected


def _serve(place: Place, held: ExitStack) -> tuple[str, bool]:
    """The firmware's port, and whether it found a real FPGA. It exits when the port closes, however this ends."""
    with terminal.opened(held) as (board_side, port):
        script = """
            [ -f "$1/serve.py" ] || { echo 'There is no overlay. `edgealign flash pynq` installs one.' >&2; exit 1; }
            cd -- "$1" && exec python3 serve.py
        """
        process = subprocess.Popen(
            place.command(script), stdin=board_side, stdout=board_side, stderr=subprocess.PIPE, errors="replace"
        )
    held.callback(process.wait)
    held.callback(process.kill)

    said = []
    assert process.stderr
    for line in process.stderr:
        if line.startswith(_READY):
            threading.Thread(target=_pass_on, args=[process.stderr], daemon=True).start()
            return port, line.split()[-1] == "hardware"
        said.append(line)
    process.stderr.close()
    raise BoardError(f"{place}: the overlay did not start. {''.join(said).strip()}")


def _pass_on(messages: io.TextIOBase) -> None:
    with messages:
        shutil.copyfileobj(messages, sys.stderr)
