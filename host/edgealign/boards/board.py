"""A board, or its twin, at the other end of a link."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from edgealign.boards import Twin
from edgealign.boards.description import Description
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
        board: Description,
        model: AnyModel,
        twin: Twin | None,
        held: ExitStack,
        reference: "Reference | None" = None,
    ) -> None:
        super().__init__(channel, board.name, model, reference)
        self._twin = twin
        self._held = held.pop_all()
        # No board is attached through a pseudo-terminal, so what answers on one is never reported as hardware.
        self.simulated = twin is not None or Path(channel.path).resolve().is_relative_to("/dev/pts")
        if twin:
            self.title = f"the {board.name} twin ({twin.title})"
        elif self.simulated:
            self.title = f"the {board.name} twin on the pseudo-terminal {channel.path}"
        else:
            self.title = f"the {board.title} board on {channel.path}"

    @property
    def reality(self) -> str:
        return "simulated, not hardware" if self.simulated else "real hardware"

    def instructions(self) -> int | None:
        """Executed so far with waiting left out, if this is a twin that counts them."""
        return self._twin.instructions() if self._twin else None

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
