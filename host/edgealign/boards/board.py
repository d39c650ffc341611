"""A board, or its twin, at the other end of a link."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from edgealign.boards.kind import BoardKind, Endpoint
from edgealign.link.channel import Channel
from edgealign.link.client import Client
from edgealign.models import AnyModel

if TYPE_CHECKING:
    from edgealign.reference import Reference


class Board(Client):
    """A connected board or twin. Closing it frees the port and stops the twin."""

    def __init__(
        self,
        channel: Channel,
        board: BoardKind,
        model: AnyModel,
        endpoint: Endpoint,
        held: ExitStack,
        reference: "Reference | None" = None,
    ) -> None:
        super().__init__(channel, board.name, model, reference, board.way_to_reflash(model, reference, endpoint.place))
        self.description = board
        self.title, self.simulated, self._twin = endpoint.title, endpoint.simulated, endpoint.twin
        self._held = held.pop_all()

    @property
    def reality(self) -> str:
        return "simulated, not hardware" if self.simulated else "real hardware"

    def instructions(self) -> int | None:
        """How many instructions have run so far, with waiting left out, if this is a twin that counts them."""
        return self._twin.instructions() if self._twin else None

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
