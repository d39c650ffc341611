"""Shares jobs between boards, and carries on without those that fail."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TypeVar

from ..errors import BoardError
from .connect import Board

_Result = TypeVar("_Result")

_log = logging.getLogger("edgealign")


class Fleet:
    """Boards that share jobs. If there is only one, it is never given up on: its errors go to the caller."""

    def __init__(self, connect: Callable[[str | None], Board], ports: Sequence[str | None]) -> None:
        self._size = self._left = len(ports)
        self._changed = threading.Condition()
        self._last_failure = ""
        self._closed = False
        self.boards: list[Board] = []
        with ExitStack() as held:
            for port in ports:
                try:
                    self.boards.append(held.enter_context(connect(port)))
                except BoardError as error:
                    self._give_up_one(error)
            self._held = held.pop_all()
        self._idle = deque(self.boards)

    def run(self, job: Callable[[Board], _Result]) -> _Result:
        """Runs `job` on whichever board is free, and on another if that one fails."""
        while True:
            board = self._borrow()
            failed = False
            try:
                return job(board)
            except BoardError as error:
                if self._size == 1 or self._closed:
                    raise
                failed = True
                self._give_up_one(error)
            finally:
                if not failed:
                    self._give_back(board)

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _borrow(self) -> Board:
        with self._changed:
            self._changed.wait_for(lambda: self._idle or not self._left)
            if not self._left:
                raise self._none_left()
            return self._idle.popleft()

    def _give_back(self, board: Board) -> None:
        with self._changed:
            self._idle.append(board)
            self._changed.notify()

    def _give_up_one(self, error: BoardError) -> None:
        if self._size == 1:
            raise error
        with self._changed:
            self._left -= 1
            self._last_failure = str(error)
            self._changed.notify_all()
            if not self._left:
                raise self._none_left() from error
            _log.warning("Warning: %s Carrying on with %d of %d boards.", error, self._left, self._size)

    def _none_left(self) -> BoardError:
        return BoardError(f"all {self._size} boards have failed. The last: {self._last_failure}")
