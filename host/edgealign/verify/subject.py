"""What every report starts with."""

from dataclasses import dataclass

from edgealign.boards.connect import Board
from edgealign.verify.expectation import Rule


@dataclass
class Subject:
    """What ran where, and what it is held to."""

    board: str
    ran_on: str
    simulated: bool
    model: str
    precision: str
    rule: Rule
    clock_hz: int

    @property
    def heading(self) -> str:
        return f"Ran {self.model} in {self.precision} on {self.ran_on}."


def subject_of(board: Board) -> Subject:
    model, ran_on = board.model, f"{board.title}: {board.reality}"
    return Subject(
        board.name, ran_on, board.simulated, model.name, model.precision, Rule.of(model), board.greeting.clock_hz
    )
