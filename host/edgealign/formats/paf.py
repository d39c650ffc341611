"""Reads PAF, whichever aligner wrote it."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError
from .reading import PathName
from .unpacking import label_of, open_raw, unpacked

_COLUMNS = 12
_NUMBERS = (1, 2, 3, 6, 7, 8, 9, 10)
_LONGEST = 10**15


class PafRecord(NamedTuple):
    query: str
    query_length: int
    query_start: int
    query_end: int
    strand: str
    target: str
    target_length: int
    target_start: int
    target_end: int
    matches: int
    columns: int
    cigar: str
    """Empty without a cg tag."""
    divergence: float | None
    """minimap2's estimate, given where it has not aligned the bases and `matches` counts only seeds."""
    where: str
    """The file and the line, for errors."""


def read_paf(path: PathName) -> Iterator[PafRecord]:
    """Reads a PAF file, plain or compressed; "-" is standard input. Lines for unmapped reads are left out."""
    label = label_of(path)
    for number, line in enumerate(_lines(path, label), 1):
        fields = line.strip().split("\t")
        if fields == [""] or (line.startswith("#") and not _is_record(fields)):
            continue
        where = f"{label}: line {number:,}"
        if not _is_record(fields):
            raise InputError(f"{where} is not PAF, as it starts with {line.strip()[:20]!r}. {_hint(line, fields)}")
        if fields[4] != "*":
            yield _record(fields, where)


def _lines(path: PathName, label: str) -> Iterator[str]:
    with open_raw(path) as raw:
        try:
            yield from io.TextIOWrapper(unpacked(raw), encoding="utf-8-sig", errors="backslashreplace")
        except Exception as error:  # Each decompressor has error classes of its own.
            raise InputError(f"{label}: {str(error).rstrip('.')}. Is the file cut short or damaged?") from error


def _is_record(fields: list[str]) -> bool:
    return len(fields) >= _COLUMNS and fields[4] in ("+", "-", "*") and all(fields[at].isdecimal() for at in _NUMBERS)


def _hint(line: str, fields: list[str]) -> str:
    if re.match(r"@[A-Z]{2}\t", line) or (len(fields) > 5 and re.fullmatch(r"(\d+[MIDNSHP=X])+", fields[5])):
        return "It looks like SAM: align again with `--format paf`."
    if line.startswith((">", "@")):
        return "It looks like sequences: give two files, TARGET and QUERY, to draw a pair."
    if line.startswith(("\\xff\\xfe", "\\xfe\\xff")):
        return "It looks like UTF-16 text: save it as UTF-8."
    if len(fields) < _COLUMNS:
        return f"It needs {_COLUMNS} columns with tabs between them, and has {len(fields)}."
    return "Column 5 must be + or -, and columns 2 to 4 and 7 to 11 whole numbers. There is no header line."


def _record(fields: list[str], where: str) -> PafRecord:
    tags = {field[:5]: field[5:] for field in fields[_COLUMNS:]}
    try:
        length, start, end, target_length, target_start, target_end, matches, columns = (
            int(fields[at]) for at in _NUMBERS
        )
        divergence = float(tags["dv:f:"]) if "dv:f:" in tags else None
    except ValueError as error:
        raise InputError(f"{where}: {error}. Is the file damaged?") from None
    if not (start <= end <= length < _LONGEST and target_start <= target_end <= target_length < _LONGEST):
        raise InputError(f"{where}: the alignment does not lie within its sequences. Is the file damaged?")
    if matches > columns:
        raise InputError(f"{where}: there are more matches (column 10) than columns (11). Is the file damaged?")
    if divergence is not None and not 0 <= divergence <= 1:
        raise InputError(f"{where}: the divergence (dv) is not from 0 to 1. Is the file damaged?")
    query, target = (fields[0], length, start, end), (fields[5], target_length, target_start, target_end)
    return PafRecord(*query, fields[4], *target, matches, columns, tags.get("cg:Z:", ""), divergence, where)
