"""Affine scoring schemes."""

from dataclasses import astuple, dataclass
from numbers import Integral

from .errors import InputError

# The bridge scores in 16 bits; core/align/bases/ea_types.h has the same limits.
_RANGES = {"match": (0, 40), "mismatch": (1, 40), "gap_open": (0, 200), "gap_extend": (1, 40)}


@dataclass(frozen=True)
class Scoring:
    """Affine scores: a match earns `match`, a mismatch costs `mismatch`, and a gap of k `gap_open + k * gap_extend`."""

    match: int = 2
    mismatch: int = 3
    gap_open: int = 5
    gap_extend: int = 2

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise InputError(
                    f"scoring: {name} is {value!r}, but must be a whole number from {low} to {high}. "
                    "Penalties are written without a minus sign, as in 2,3,5,2."
                )
            object.__setattr__(self, name, int(value))  # NumPy's narrow integers would overflow in sums.

    def __str__(self) -> str:
        return ",".join(map(str, astuple(self)))

    @classmethod
    def of(cls, value: "ScoringLike") -> "Scoring":
        """The scoring that "M,X,O,E" or four numbers stand for."""
        if isinstance(value, Scoring):
            return value
        try:
            match, mismatch, gap_open, gap_extend = map(int, value.split(",")) if isinstance(value, str) else value
        except (TypeError, ValueError):
            raise InputError(f"scoring: {value!r} is not four whole numbers M,X,O,E, as in 2,3,5,2.") from None
        return cls(match, mismatch, gap_open, gap_extend)


ScoringLike = Scoring | str | tuple[int, int, int, int]
DEFAULT_SCORING = Scoring()
