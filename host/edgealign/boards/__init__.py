"""Boards, their firmware and their simulated twins.

A board is a folder with a board.toml, which names its kind. Each package here is one kind: see kind.py.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Twin:
    """A board's firmware image, running in an emulator or on the host."""

    port: str
    """The path of the pseudo-terminal that stands for the board's serial port."""
    title: str
    """What is running, in words for a report."""

    def instructions(self) -> int | None:
        """How many instructions have run so far, with waiting left out. None if this twin does not count them."""
        return None
