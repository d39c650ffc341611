"""Reads a table of loops with their angles or classes."""

import csv
import hashlib
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from edgealign import InputError
from edgealign.formats.unpacking import unpacked
from edgealign.labeller.loops import checked_loop
from edgealign_codegen.errors import naming

ANGLES = ("phi", "psi")

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("validation", "valid", "val"), "validation")
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "none", "null")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_UNDEFINED_IN_DSSP = 360.0


class Loop(NamedTuple):
    sequence: str
    split: str
    group: str  # Loops of one group are never parted between training and validation.
    cdr: str
    angles: tuple[tuple[float, ...], ...] = ()  # Every phi, then every psi, in degrees; NaN where unknown.
    label: str = ""


def read_loops(path: Path, class_column: str | None = None) -> list[Loop]:
    """The loops of a table. With `class_column`, they have a label in place of angles."""
    class_column = class_column and _column_name(class_column)
    loops = []
    with naming(path):
        for number, row in _rows(_lines(path), ("sequence", *((class_column,) if class_column else ANGLES))):
            with naming(f"row {number:,}" + (f' "{row["id"]}"' if row.get("id") else "")):
                loops.append(_loop(row, class_column))
        if not (train := [loop for loop in loops if loop.split == "train"]):
            raise InputError("there are no loops to train on.")
        known = [abs(angle) for loop in train for angles in loop.angles for angle in angles if not math.isnan(angle)]
        if not class_column and not known:
            raise InputError("every angle to train on is unknown.")
        if known and max(known) <= math.tau:
            raise InputError(f"no angle is above {math.tau:.2f}, so they look like radians. Give degrees.")
    return loops


def split_loops(loops: Sequence[Loop], validation: float) -> dict[str, list[Loop]]:
    """Moves a share of the train split's groups to validation, unless the table has that split already.

    The groups depend on their names alone, so runs with other seeds can be compared.
    """
    splits = {name: [loop for loop in loops if loop.split == name] for name in ("train", "validation", "test")}
    if not splits["validation"]:
        groups = {loop.group for loop in splits["train"]}
        shuffled = sorted(groups, key=lambda name: hashlib.sha256(name.encode()).digest())
        held = set(shuffled[: int(validation * len(groups))])
        splits["validation"] = [loop for loop in splits["train"] if loop.group in held]
        splits["train"] = [loop for loop in splits["train"] if loop.group not in held]
    return splits


def _rows(lines: list[str], needed: tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    start, delimiter, header = _header(lines)
    for name in dict.fromkeys((*needed, "split", "group", "cdr")):
        if (count := header.count(name)) > 1 or (not count and name in needed):
            found = ", ".join(filter(None, header))
            raise InputError(f'row {start}: one column must be named "{name}". The header has: {found}.')
    number, rows = start, csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(rows, start + 1):
            cells = [cell.strip() for cell in row]
            is_comment = any(cells) and cells[0].startswith("#") and not any(cells[1:])
            if not any(cells) or is_comment or list(map(_column_name, cells)) == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"row {number:,}: it has {len(cells)} cells and the header has {len(header)}. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            yield number, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error as error:
        raise InputError(f"row {number + 1:,}: {error}. Is a quote left open?") from None


def _lines(path: Path) -> list[str]:
    with path.open("rb") as raw:
        try:
            return list(io.TextIOWrapper(unpacked(raw), encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8 text. Save it as CSV or TSV in UTF-8.") from None
        except Exception as error:  # Each decompressor has error classes of its own.
            raise InputError(f"{str(error).rstrip('.')}. Is the file cut short or damaged?") from error


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's row number, delimiter and column names. Titles may stand above it."""
    for number, line in enumerate(lines, 1):
        for delimiter in "\t,;|":
            names = [_column_name(name) for name in line.split(delimiter)]
            if "sequence" in names and any(name not in ("", "sequence") for name in names):
                return number, delimiter, names
    raise InputError('no row names a column "sequence". Give a table with a header, split by tabs or commas.')


def _column_name(text: str) -> str:
    return text.strip().strip('#" \ufeff').lower()


def _loop(row: dict[str, str], class_column: str | None) -> Loop:
    sequence = checked_loop(row["sequence"])
    if (split := _SPLITS.get(row.get("split", "train").lower())) is None:
        raise InputError(f"its split is {row['split']!r}. Use train, validation or test.")
    loop = Loop(sequence, split, row.get("group") or sequence, row.get("cdr", ""))
    if not class_column:
        return loop._replace(angles=tuple(_angles(name, row[name], len(sequence)) for name in ANGLES))
    if not row[class_column]:
        raise InputError(f'its class, in the column "{class_column}", is empty.')
    return loop._replace(label=" ".join(row[class_column].split()))


def _angles(column: str, cell: str, residues: int) -> tuple[float, ...]:
    # A spreadsheet guards a cell that starts with a minus by an apostrophe, and pandas writes a list in brackets.
    listed = cell.lower().replace("\N{MINUS SIGN}", "-").strip("'[]() ")
    words = re.split(r"\s*[,;]\s*|\s+", listed) if listed else []
    angles = tuple(_angle(column, word) for word in words)
    if len(angles) != residues:
        raise InputError(
            f"it has {residues} residues and {len(angles)} values of {column}. "
            "Give one for each residue, with a decimal point, and NA for an unknown one."
        )
    return angles


def _angle(column: str, word: str) -> float:
    if word in _UNKNOWN:
        return math.nan
    if not _NUMBER.fullmatch(word) or not -180 <= (angle := float(word)) <= 360:
        raise InputError(f"{word!r} in {column} is not an angle from -180 to 360 degrees. Write NA for an unknown one.")
    return math.nan if angle == _UNDEFINED_IN_DSSP else angle
