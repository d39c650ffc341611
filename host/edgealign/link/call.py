"""One run of the model on a board: streams the input to it, and each tensor that it shows back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edgealign.errors import BoardError
from edgealign.link import messages
from edgealign.link.channel import Channel
from edgealign.link.frames import Message
from edgealign.link.messages import PIECE_BYTES, WINDOW_BYTES, Kind, MalformedError, Status


class Stop(NamedTuple):
    """A layer's output as the board stores it, and the cycles that it worked since the stop before."""

    tensor: bytes
    cycles: int


@dataclass
class Call:
    """The host's side of one run of the model."""

    channel: Channel
    tag: int
    input: bytes
    sizes: Sequence[int]
    """The bytes of each layer to stop after, and then of the outputs. A board may show only the outputs."""
    row: int
    """The length of a row, to get only the index and the value of the largest in each; or 0 for all the outputs."""
    seconds: float
    """How long the board may make no progress."""
    reset: bool = False
    """Whether a stateful model first forgets its earlier calls."""
    _held: int = 0
    _stops: list[Stop] = field(default_factory=list)
    _showing: Status | None = None
    _fetched: bytearray = field(default_factory=bytearray)

    def run(self) -> list[Stop] | None:
        """Runs the call, and returns each tensor that the board showed. None if the board has lost the call."""
        request = messages.write_call(self.input[:PIECE_BYTES], self.row, len(self.sizes) > 1, self.reset)
        self.channel.send([Message(Kind.INFER, self.tag, request), *self._input_from(PIECE_BYTES)])

        # Only progress or a silence makes the host send, so repeated messages cannot multiply.
        advanced, polled = self.channel.clock(), False
        while self.channel.clock() < advanced + self.seconds:
            before = self._progress
            match self.channel.receive(self.tag):
                case None:
                    self.channel.send([Message(Kind.POLL, self.tag)])
                    polled = True
                case Message(Kind.STATUS, _, body):
                    self._follow(messages.read_status(body), polled)
                    polled = False
                case Message(Kind.OUTPUTS, _, body):
                    if self._take(*messages.read_outputs(body)):
                        return self._stops
                case Message(Kind.NO_JOB):
                    return None
                case Message(Kind.REFUSED):
                    raise MalformedError("a refusal of a valid INFER")
            if self._progress != before:
                advanced, polled = self.channel.clock(), False
        raise BoardError(f"{self.channel.name}: the board is stuck running its model. Reset it and check the cable.")

    @property
    def _progress(self) -> tuple[int, int, int]:
        return self._held, len(self._stops), len(self._fetched)

    def _input_from(self, start: int) -> list[Message]:
        """The next window of the input. The poll asks how much arrived; a board that has it all starts unasked."""
        end = min(start + WINDOW_BYTES, len(self.input))
        pieces = [
            Message(Kind.INPUT, self.tag, messages.write_number(at) + self.input[at : at + PIECE_BYTES])
            for at in range(start, end, PIECE_BYTES)
        ]
        return pieces if end == len(self.input) else [*pieces, Message(Kind.POLL, self.tag)]

    def _fetch(self) -> None:
        place = messages.write_fetch(len(self._stops) + 1, len(self._fetched))
        self.channel.send([Message(Kind.FETCH, self.tag, place)])

    def _follow(self, status: Status, polled: bool) -> None:
        done, further = len(self._stops), status.held > self._held
        self._held = max(self._held, status.held)
        if status.held > len(self.input) or status.stop > done + 1:
            raise MalformedError("a status that is ahead of the host")
        if status.stop == done + 1:
            if status.size != self.sizes[-1 if status.finished else done] or (
                not status.finished and status.stop == len(self.sizes)
            ):
                raise MalformedError("a tensor of the wrong size")
            self._showing = status
        if self._held < len(self.input):
            if further or polled:
                self.channel.send(self._input_from(self._held))
        elif polled:
            self._fetch()

    def _take(self, stop: int, offset: int, piece: bytes) -> bool:
        """Keeps the piece if it is the next in order. Returns whether it was the call's last."""
        showing = self._showing
        if showing is None or (stop, offset) != (showing.stop, len(self._fetched)):
            return False
        if len(piece) != min(PIECE_BYTES, showing.size - offset):
            raise MalformedError("a piece of a tensor of the wrong size")
        self._fetched += piece
        if len(self._fetched) == showing.size:
            self._stops.append(Stop(bytes(self._fetched), showing.cycles))
            self._showing, self._fetched = None, bytearray()
            if showing.finished:
                return True
        if len(self._fetched) % WINDOW_BYTES == 0:
            self._fetch()
        return False
