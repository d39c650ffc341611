"""Connects to an attached board or its twin."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign.boards import catalog
from edgealign.boards.board import Board
from edgealign.boards.folders import BoardName
from edgealign.boards.kind import BoardKind, Endpoint
from edgealign.errors import BoardError
from edgealign.link.channel import Channel, Patience
from edgealign.models import AnyModel

if TYPE_CHECKING:
    from edgealign.reference import Reference


def connect(
    name: BoardName | BoardKind,
    model: AnyModel,
    port: str | None = None,
    twin: bool = False,
    require_hardware: bool = False,
    image: Path | None = None,
    patience: Patience | None = None,
    reference: "Reference | None" = None,
) -> Board:
    """Connects to the board with this name or folder if one is attached, and otherwise to its twin.

    `twin` forces the twin, as does `image`, which it then runs in place of a build of `model`.
    `port` and `require_hardware` forbid the twin. To map reads, give the `reference` that the board must hold.
    """
    board = catalog.load(name)
    place = board.choose_port(port, twin or image is not None, require_hardware)
    with ExitStack() as held:
        if place is None:
            running = held.enter_context(board.twin(image or board.build_for_twin(model, reference)))
            endpoint = Endpoint(running.port, running.port, f"the {board.name} twin ({running.title})", True, running)
        else:
            endpoint = board.connect(place, held)
        if require_hardware and endpoint.simulated:
            raise BoardError(f"{endpoint.title} is not hardware, and --require-hardware forbids a simulation.")
        channel = Channel(endpoint.path, board.baud, patience or Patience())
        held.callback(channel.close)
        try:
            return Board(channel, board, model, endpoint, held, reference)
        except BoardError as error:
            raise BoardError(str(error).replace(endpoint.path, endpoint.place)) from None
