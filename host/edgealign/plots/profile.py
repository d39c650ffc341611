"""An alignment as a line through the dot plot, with its identity on the way."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats.paf import PafRecord

Floats = NDArray[np.float64]

_RUN = re.compile(r"(\d{1,15})([MIDN=X])")


class Profile(NamedTuple):
    """Points along an alignment, counted from its start, and the matches and columns up to each."""

    target: Floats
    query: Floats
    matches: Floats
    columns: Floats

    @classmethod
    def of_cigar(cls, cigar: str, matches: int) -> "Profile":
        """A profile with a point after each run. `M` does not say where its mismatches are, so they are spread out."""
        runs = _RUN.findall(cigar)
        lengths = np.array([0, *(int(length) for length, _ in runs)], float)
        operations = np.array(["=", *(operation for _, operation in runs)])

        def total(kinds: str) -> Floats:
            return np.cumsum(lengths * np.isin(operations, list(kinds)))

        equal, either = total("="), total("M")
        share = np.clip((matches - equal[-1]) / max(either[-1], 1), 0, 1)
        return cls(total("M=XDN"), total("M=XI"), equal + share * either, total("M=XIDN"))

    @classmethod
    def of_record(cls, record: PafRecord) -> "Profile":
        spans = record.target_end - record.target_start, record.query_end - record.query_start
        if not record.cigar:
            identity = record.matches / max(record.columns, 1) if record.divergence is None else 1 - record.divergence
            return cls(*(np.array([0.0, end]) for end in (*spans, identity * max(spans), max(spans))))
        profile = cls.of_cigar(record.cigar, record.matches)
        if (profile.target[-1], profile.query[-1]) != spans:
            raise InputError(f"{record.where}: its CIGAR does not span its start and end. Is the file cut short?")
        return profile

    def in_windows(self, columns: float, most: int = 2000) -> "Profile":
        """The same profile with points evenly spaced, about `columns` apart."""
        at = np.linspace(0, self.columns[-1], min(max(round(self.columns[-1] / columns), 1), most) + 1)
        return Profile(*(np.interp(at, self.columns, values) for values in self))

    @property
    def identity(self) -> Floats:
        """Matches in 100 columns, from each point to the next."""
        return 100 * np.diff(self.matches) / np.diff(self.columns)
