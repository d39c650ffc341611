"""Boards, their firmware images and their simulated twins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Twin:
    """A board's firmware image, running in an emulator or on the host."""

    port: str
    """The path of the pseudo-terminal that stands for the board's serial port."""
    title: str
    """What is running, in words for a report."""

    def instructions(self) -> int | None:
        """Executed so far with waiting left out, or None if this twin does not count them."""
        return None
