"""Finds and shows the step at which a board parts from the reference."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgealign import stepping
from edgealign.alignment import Alignment
from edgealign.engine.families import Image
from edgealign.engine.letters import reverse_complement
from edgealign.link.client import Client
from edgealign.scoring import Scoring
from edgealign.verify import TOLERANCE
from edgealign.verify.expectation import Expectation, Rule

_COLUMNS = 32


@dataclass(frozen=True)
class Step:
    """One call of the network. `number` counts from 1 and the positions from 0. Outputs are in Keras's units."""

    number: int
    strand: str
    target_at: int
    query_at: int
    target_window: str
    query_window: str
    dotplot: list[str]
    """A row for each move; empty for an image."""
    gaps: list[int]
    keras_outputs: list[float]
    expected_outputs: list[float]
    board_outputs: list[float]
    expected_move: int
    board_move: int

    def show(self, rule: Rule) -> str:
        columns = {"Keras": self.keras_outputs, "board": self.board_outputs}
        if rule is Rule.QUANTISED:
            columns["host int8"] = self.expected_outputs
        heading = "matches after it" if any(self.dotplot) else ""
        lines = [
            f"step {self.number:,}, at target base {self.target_at + 1:,} and query base {self.query_at + 1:,} "
            f"(strand {self.strand}): expected {self._name(self.expected_move)}, "
            f"and the board chooses {self._name(self.board_move)}",
            f"  target  {self.target_window}",
            f"  query   {self.query_window}",
            f"  {'move':8}{heading:{_COLUMNS}}{''.join(f'{title:>14}' for title in columns)}",
        ]
        for move, row in enumerate(self.dotplot):
            values = "".join(f"{outputs[move]:14.7g}" for outputs in columns.values())
            marks = {
                "differs": not _is_close(self.board_outputs[move], self.expected_outputs[move], rule),
                "<- expected": move == self.expected_move,
                "<- board": move == self.board_move,
            }
            notes = " ".join(mark for mark, applies in marks.items() if applies)
            lines.append(f"  {self._name(move):8}{row:{_COLUMNS}}{values}  {notes}".rstrip())
        return "\n".join(lines)

    def _name(self, move: int) -> str:
        gap = self.gaps[move]
        return f"{abs(gap)}{'D' if gap > 0 else 'I'}" if gap else "forward"


class _FoundError(Exception):
    """Ends a replay early."""


class Place(NamedTuple):
    """Where a walk is, and the bases ahead of it."""

    strand: str
    target_at: int
    query_at: int
    target_window: str
    query_window: str


Chooser = Callable[[bytes, Callable[[int], Place]], int]
"""Gives the move for a packed dot plot. It may ask for the place, with windows of some number of bases."""


class Replay:
    """Runs one pair or read again, asking the board for its outputs at each state, until it makes a wrong move.

    At a near-tie in a float32 build the walk follows the board, so that the rest is still checked.
    """

    def __init__(
        self, board: Client, expectation: Expectation, run: Callable[[Chooser], object], *, seek_move: bool
    ) -> None:
        self._board, self._expectation, self._seek_move = board, expectation, seek_move
        self._steps = 0
        self.step: Step | None = None
        """The first wrong move if `seek_move` and there is one; otherwise the first wrong outputs, if any."""
        self.result: object = None
        """That of `run`, unless the replay stopped at `step`."""
        with suppress(_FoundError):
            self.result = run(self._choose)

    def _choose(self, packed: bytes, locate: Callable[[int], Place]) -> int:
        rule, scale = self._expectation.rule, self._expectation.model.output_scale
        state = np.frombuffer(packed, np.uint8)[None]
        outputs = self._expectation.outputs(state)
        keras, expected, expected_move = outputs.keras[0], outputs.expected[0] * scale, int(outputs.moves[0])
        given = np.array(self._board.infer(packed)) * scale
        move = int(given.argmax())
        self._steps += 1

        excused = rule is Rule.FLOAT and _is_close(keras[move], keras[expected_move], rule)
        wrong_move = move != expected_move and not excused
        if wrong_move or (self.step is None and not _is_close(given, expected, rule)):
            family = self._expectation.family
            seen = family.window if isinstance(family, Image) else _COLUMNS + max(family.gaps)
            rows = [[]] * family.moves if isinstance(family, Image) else family.unpack(state)[0, :, :, 0].tolist()
            self.step = Step(
                number=self._steps,
                **locate(seen)._asdict(),
                dotplot=["".join("#" if match else "." for match in row) for row in rows],
                gaps=list(family.gaps),
                keras_outputs=keras.tolist(),
                expected_outputs=expected.tolist(),
                board_outputs=given.tolist(),
                expected_move=expected_move,
                board_move=move,
            )
            if wrong_move or not self._seek_move:
                raise _FoundError
        return move


def walk_pair(target: str, query: str, scoring: Scoring, expectation: Expectation, choose: Chooser) -> Alignment:
    def locate(steps: stepping.Steps, seen: int) -> Place:
        reverse, target_at, query_at = bool(steps.reverse[0]), int(steps.target_at[0]), int(steps.query_at[0])
        walked = reverse_complement(query) if reverse else query
        return Place("+-"[reverse], target_at, query_at, target[target_at:][:seen], walked[query_at:][:seen])

    def policy(steps: stepping.Steps) -> list[int]:
        return [choose(steps.packed[0].tobytes(), partial(locate, steps))]

    return expectation.walk_with(policy, [(target, query)], scoring)[0]


def _is_close(given: NDArray[np.float64] | float, expected: NDArray[np.float64] | float, rule: Rule) -> bool:
    tolerance = TOLERANCE if rule is Rule.FLOAT else 0
    return np.allclose(given, expected, rtol=tolerance, atol=tolerance)
