"""Whole messages over a serial port, with a limit on every wait."""

import errno
import grp
import shlex
import stat
import termios
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import serial

from edgealign.errors import BoardError
from edgealign.link import frames
from edgealign.link.frames import Message


@dataclass(frozen=True)
class Patience:
    """How long the host waits, in seconds."""

    silence: float = 0.5
    """The wait before it repeats a request or polls."""
    greeting: float = 10.0
    """The wait for a board to greet."""
    stall: float = 30.0
    """The wait for a board to make any progress."""
    per_base: float = 0.5
    """What each base adds to `stall` to give the limit on a whole job."""


class Channel:
    def __init__(self, path: str, baud: int, patience: Patience, name: str | None = None) -> None:
        self.path = path
        self.name = name or path
        """What the user calls the port."""
        self.baud = baud
        self.patience = patience
        self.bytes_sent = self.bytes_received = 0
        self._clock, self._clock_read_at = 0.0, time.monotonic()
        self._decoder = frames.Decoder()
        self._arrived: deque[Message] = deque()
        try:
            self._port = serial.Serial(
                path, baud, timeout=patience.silence / 4, write_timeout=patience.stall, exclusive=True
            )
        except (OSError, ValueError, termios.error) as error:
            raise BoardError(f"{path}: {_advice(path, error)}.") from None

    def close(self) -> None:
        self._port.close()

    def clock(self) -> float:
        """Seconds for deadlines. Long gaps are left out, so a host that was suspended does not blame the board."""
        now = time.monotonic()
        self._clock += min(now - self._clock_read_at, self.patience.silence)
        self._clock_read_at = now
        return self._clock

    def send(self, messages: Iterable[Message]) -> None:
        if not self._port.is_open:
            raise BoardError(f"{self.name}: the link to the board has been closed. Connect again.")
        wire = b"".join(map(frames.encode, messages))
        self.bytes_sent += len(wire)
        try:
            self._port.write(wire)
        except serial.SerialTimeoutException:
            raise BoardError(f"{self.name}: the board has stopped taking input. Reset it.") from None
        except OSError as error:
            raise self._lost(error) from None

    def receive(self, tag: int) -> Message | None:
        """The next message with this tag, or None after a silence. Noise and other messages count as silence."""
        deadline = self.clock() + self.patience.silence
        while True:
            while self._arrived:
                if (message := self._arrived.popleft()).tag == tag:
                    return message
            if self.clock() > deadline:
                return None
            try:
                received = self._port.read(self._port.in_waiting or 1)
            except OSError as error:
                raise self._lost(error) from None
            self.bytes_received += len(received)
            self._arrived.extend(self._decoder.feed(received))

    def _lost(self, error: OSError) -> BoardError:
        return BoardError(f"{self.name}: the port has gone away ({error}). Check the cable and the board's power.")


def _advice(path: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT | errno.ENODEV | errno.ENXIO:
            return "there is no such port. Check the cable and the name"
        case errno.EBUSY | errno.EAGAIN:
            return f"another program is using it. Close that program, which `fuser -v {shlex.quote(path)}` names"
        case errno.EACCES:
            return f"permission denied. {_way_to_permission(path)}"
        case _:
            return f"it cannot be used as a serial port ({error})"


def _way_to_permission(path: str) -> str:
    with suppress(OSError, KeyError):  # Its folder may be closed too, and its group may have no name.
        found = Path(path).stat()
        if found.st_gid != 0 and found.st_mode & stat.S_IWGRP:
            group = shlex.quote(grp.getgrgid(found.st_gid).gr_name)
            return f"Join the group that owns it (`sudo usermod -aG {group} $USER`) and log in again"
    return f"Take it over until it is next plugged in (`sudo chown $USER {shlex.quote(path)}`), or add a udev rule"
