"""The core's mapper with Python choosing its moves, and so what a board ought to return for a read."""

from collections.abc import Callable

import numpy as np

from edgealign.engine.reads import ReadMapper
from edgealign.link.client import Search
from edgealign.link.messages import DIGEST_FACTOR
from edgealign.reference import Reference
from edgealign.scoring import Scoring
from edgealign.verify.difference import Place
from edgealign.verify.expectation import Expectation

_STATES_AT_ONCE = 1024


class SteppedMapper:
    """Maps reads here, with each move chosen from Python."""

    def __init__(self, expectation: Expectation, reference: Reference, scoring: Scoring, xdrop: int) -> None:
        self._expectation, self._reference = expectation, reference
        self._mapper = ReadMapper(expectation.model.sources, reference, scoring, xdrop)

    def expect(self, read: str) -> Search:
        """The read's result if Keras, or the host's integer build, chooses every move. Rule.FLOAT has no digest.

        Keras is fast only on batches. So the generated C guesses the moves, and Keras then judges them all at once.
        """
        judged: dict[bytes, int] = {}
        states: list[bytes] = []
        moves: list[int] = []

        def guess(packed: bytes) -> int:
            states.append(packed)
            moves.append(judged[packed] if packed in judged else self._mapper.models_move(packed))
            return moves[-1]

        def ask(packed: bytes) -> int:
            if packed not in judged:
                judged[packed] = int(self._expectation.outputs(np.frombuffer(packed, np.uint8)[None]).moves[0])
            return guess(packed)

        for policy in (guess, ask):
            del states[:], moves[:]
            search = self.map(read, policy)
            rows = np.frombuffer(b"".join(states), np.uint8).reshape(-1, self._expectation.family.input_bytes)
            batches = [
                self._expectation.outputs(rows[at : at + _STATES_AT_ONCE])
                for at in range(0, len(rows), _STATES_AT_ONCE)
            ]
            chosen = [move for outputs in batches for move in outputs.moves.tolist()]
            if chosen == moves:
                break
            judged.update(zip(states, chosen, strict=True))

        digest = 0
        for outputs in batches:
            self._expectation.agreement.add(outputs)
            for checksum in outputs.checksums.tolist():
                digest = (digest * DIGEST_FACTOR + checksum) % 2**32
        return search._replace(digest=digest)

    def map(self, read: str, policy: Callable[[bytes], int]) -> Search:
        """The read's result if `policy` gives the move for each packed dot plot. The digest is left at 0."""
        return Search(*self._mapper.map_with(read, policy, self._expectation.family.input_bytes), 0)

    def place(self, seen: int) -> Place:
        """Where the walker is, while a policy runs. Leftwards of a seed, the windows are reverse complements."""
        target, query, starts = self._mapper.outlook(False), self._mapper.outlook(True), self._reference.starts
        record_start = int(starts[np.searchsorted(starts, target.at, "right") - 1])
        strand = "+-"[target.backwards != query.backwards]
        return Place(strand, target.at - record_start, query.at, target.ahead[:seen], query.ahead[:seen])
