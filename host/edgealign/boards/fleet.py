"""Shares jobs between boards, and carries on without those that fail."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeVar

from ..errors import BoardError
from .connect import Board

_Result = TypeVar("_Result")

_log = logging.getLogger("edgealign")


class Fleet:
    """Boards that share jobs. If there is only one, it is never given up on: its errors go to the caller."""

    def __init__(self, connect: Callable[[str | None], Board], ports: Sequence[str | None]) -> None:
        self._size = len(ports)
        self._failures: list[str] = []
        self._failing = threading.Lock()
        self._closed = False
        self._idle: SimpleQueue[Board | None] = SimpleQueue()  # It holds None once every board has failed.
        self.boards: list[Board] = []
        with ExitStack() as held:
            for port in ports:
                try:
                    self.boards.append(board := held.enter_context(connect(port)))
                    self._idle.put(board)
                except BoardError as error:
                    self._give_up_one(error)
            self._held = held.pop_all()

    def run(self, job: Callable[[Board], _Result]) -> _Result:
        """Runs `job` on whichever board is free, and on another if that one fails."""
        while True:
            with ExitStack() as loan:
                loan.callback(self._idle.put, board := self._idle.get())
                if board is None:
                    raise self._none_left()
                try:
                    return job(board)
                except BoardError as error:
                    if self._size == 1 or self._closed:
                        raise
                    loan.pop_all()
                    self._give_up_one(error)

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _give_up_one(self, error: BoardError) -> None:
        if self._size == 1:
            raise error
        with self._failing:
            self._failures.append(str(error))
            if not (left := self._size - len(self._failures)):
                self._idle.put(None)
                raise self._none_left() from error
            _log.warning("Warning: %s Carrying on with %d of %d boards.", error, left, self._size)

    def _none_left(self) -> BoardError:
        return BoardError(f"all {self._size} boards have failed. The last: {self._failures[-1]}")
