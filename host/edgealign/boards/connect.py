"""Chooses between an attached board and its twin, and connects to it."""

import importlib
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign.boards import Twin, description
from edgealign.boards.board import Board
from edgealign.boards.description import Description
from edgealign.errors import BoardError, InputError
from edgealign.link.channel import Channel, Patience
from edgealign.models import AnyModel

if TYPE_CHECKING:
    from edgealign.reference import Reference


def connect(
    name: str,
    model: AnyModel,
    port: str | None = None,
    twin: bool = False,
    require_hardware: bool = False,
    image: Path | None = None,
    patience: Patience | None = None,
    reference: "Reference | None" = None,
) -> Board:
    """The attached board if there is one, and otherwise its twin.

    `twin` forces the twin, as does `image`, which it then runs in place of a build of `model`.
    `port` and `require_hardware` forbid the twin. To map reads, give the `reference` that the board must hold.
    """
    if name == "pynq" and not (port and Path(port).is_char_device()):
        from edgealign.boards import pynq  # Its port is the place of an overlay.

        return pynq.connect(model, port, twin or image is not None, require_hardware, patience or Patience(), reference)
    board = description.load(name)
    path = choose_port(board, port, twin or image is not None, require_hardware)
    with ExitStack() as held:
        running: Twin | None = None
        if path is None:
            support = importlib.import_module(f"edgealign.boards.{name}")
            started: Twin = held.enter_context(support.twin(image or support.build(model, reference=reference)))
            running, path = started, started.port
        channel = Channel(path, board.baud, patience or Patience())
        held.callback(channel.close)
        connected = Board(channel, board, model, running, held, reference)
    if require_hardware and connected.simulated:
        connected.close()
        raise BoardError(f"{path} is a pseudo-terminal, not a board, and --require-hardware forbids a twin.")
    return connected


def choose_port(board: Description, port: str | None, twin: bool, require_hardware: bool) -> str | None:
    """The serial port of the board to use, or None for its twin."""
    if twin:
        if port is not None or require_hardware:
            raise InputError("--twin and --firmware run a twin, which --port and --require-hardware forbid. Drop one.")
        return None
    if port is not None:
        return port
    if board.usb_id is None:
        if require_hardware:
            raise BoardError(f"{board.name} has no USB id to be found by. Give --port, or drop --require-hardware.")
        return None

    found = [info.device for info in board.attached()]
    usb_id = "{:04x}:{:04x}".format(*board.usb_id)
    if len(found) > 1:
        raise BoardError(f"several ports have the USB id of {board.name} ({usb_id}): {', '.join(found)}. Give --port.")
    if not found and require_hardware:
        raise BoardError(f"no {board.title} is attached (USB id {usb_id}). Plug it in, or drop --require-hardware.")
    return found[0] if found else None
