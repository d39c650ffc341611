"""A FASTA file as a reference."""

import os
from collections import Counter
from typing import TYPE_CHECKING

from edgealign_codegen.errors import InputError, naming

from .reading import PathName, Record, SequenceFile

if TYPE_CHECKING:
    from ..reference import Reference


def read_reference(path: PathName) -> tuple[list[Record], "Reference"]:
    """The file's records, and their index."""
    from ..reference import MAX_BASES, Reference

    file = SequenceFile(path)
    records, bases = [], 0
    for record in file:
        records.append(record)
        if (bases := bases + len(record.sequence)) > MAX_BASES:
            raise InputError(f"{file.label}: the reference has over {MAX_BASES:,} bases, which is the limit. Split it.")
    ((name, count),) = Counter(record.name for record in records).most_common(1)
    if count > 1:
        raise InputError(
            f'{file.label}: {count:,} records are named "{name}", so results could not say which was meant. '
            "Give each its own first word."
        )
    with naming(file.label):
        return records, Reference(((record.name, record.sequence) for record in records), os.fspath(path))
