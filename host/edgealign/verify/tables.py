"""Tables for the terminal."""

from itertools import zip_longest

_NARROWEST = 12


def table(*rows: list[str]) -> str:
    """Rows as aligned text. The first column holds users' names, whose control characters are escaped."""
    cells = [[repr(name)[1:-1], *others] for name, *others in rows]
    first, *widths = (max(map(len, column)) for column in zip_longest(*cells, fillvalue=""))
    lines = (
        name.ljust(first)
        + "".join(f"  {cell:>{max(width, _NARROWEST)}}" for cell, width in zip(row, widths, strict=False))
        for name, *row in cells
    )
    return "\n".join(line.rstrip() for line in lines)
