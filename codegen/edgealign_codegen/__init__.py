"""Keras models to C. Knows no DNA and no boards."""

from .errors import InputError

PRECISIONS = ("int8", "float32")


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"precision {precision!r} is not one of: {', '.join(PRECISIONS)}.")
