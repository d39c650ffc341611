"""The result of aligning one pair."""

import re
from typing import NamedTuple

_RUN = re.compile(r"(\d+)([=XID])")
_ACTION = {"=": "F", "X": "F", "I": "I", "D": "D"}


class Alignment(NamedTuple):
    """Two aligned sequences. On strand "-" it describes the query's reverse complement against the target."""

    cigar: str
    """Runs of = (match), X (mismatch), I (bases only in the query) and D (bases only in the target)."""
    score: int
    strand: str
    matches: int
    edits: int
    """Bases in X, I and D runs: SAM's NM."""
    bridged: int
    """Query bases placed by dynamic programming, not by match skipping or the network."""
    decisions: int
    """Calls of the network."""
    target_start: int
    target_end: int
    query_start: int
    query_end: int
    """The bases that `cigar` covers, from 0 and without the end. The query's are on the strand that was given."""

    @property
    def lengths(self) -> tuple[int, int]:
        """How many bases of the target and of the query `cigar` covers."""
        return self.target_end - self.target_start, self.query_end - self.query_start

    @property
    def runs(self) -> list[tuple[int, str]]:
        return [(int(length), operation) for length, operation in _RUN.findall(self.cigar)]

    @property
    def actions(self) -> str:
        """The alignment as one letter a column: F (forward), I or D."""
        return "".join(_ACTION[operation] * length for length, operation in self.runs)
