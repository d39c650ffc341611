"""FASTA and FASTQ files, plain or compressed, as checked records."""

import io
import itertools
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

from ..engine.letters import MAX_LENGTH, first_bad_letter
from ..errors import InputError
from .unpacking import label_of, open_raw, unpacked

PathName = str | os.PathLike[str]
_Entry = tuple[str, str, str | None]

_QUALITIES = bytes(range(ord("!"), ord("~") + 1))
# From this many letters on, NumPy's speed repays the cost of calling it.
_WORTH_NUMPY = 5000
# The most that a base takes in a file, with its share of spaces and line ends. FASTQ takes twice as much.
_BYTES_A_BASE = 1.25

_OTHER_FORMATS = (
    (r"(LOCUS|ID) ", "It looks like GenBank or EMBL: export it as FASTA."),
    (r"\\xff\\xfe|\\xfe\\xff", "It looks like UTF-16 text: save it as UTF-8."),
    (r"BAM\x01|CRAM|@(HD|SQ|RG|PG)\t[A-Z]{2}:", "It looks like SAM, BAM or CRAM: convert it with `samtools fastq`."),
    (r"(?!>|@).*[\x00-\x08]", "It is a binary file: export the sequences as plain text."),
    (r"(?i)[ACGTUN ]+$", "Put a line such as >name above each sequence."),
    (r"(?!>|@)", "The first line must start with > or @."),
)
_BAD_LETTER_HINTS = (
    (r"[-.~]", "Is this an alignment? Remove its gaps first."),
    (r"[A-Za-z*]", "Is this a protein file?"),
    (r"[>@\ufeff]", "Were files joined? Each header must start its own line, and a file holds one format."),
    (r"[0-9]", "Remove the position numbers from the sequence."),
    (r"", "Only A, C, G, T, U and IUPAC codes are allowed."),
)


class Record(NamedTuple):
    name: str
    """The header's first word."""
    sequence: str
    """Nucleotides and IUPAC codes, in the file's own case."""
    quality: str | None = None


class SequenceFile:
    """The records of a file, a pipe or standard input ("-"), read once. Any fault raises InputError."""

    def __init__(self, path: PathName) -> None:
        self.path = os.fspath(path)
        self.label = label_of(self.path)
        self.count = 0
        """Records read so far."""
        self._size = 0
        self._most_bytes = _BYTES_A_BASE * MAX_LENGTH
        self._metered_count = self._metered_bytes = 0
        self._descriptor: int | None = None
        self._records = itertools.starmap(self._next_record, self._entries())

    def __iter__(self) -> Iterator[Record]:
        return self._records

    def batches(self, letters: int, per_record: int = 1) -> Iterator[list[Record]]:
        """The records in lists, which is quicker for short ones. Each counts for its bases and `per_record` more."""
        entries, total = [], 0
        for entry in self._entries():
            self.count += 1
            entries.append(entry)
            total += len(entry[1]) + per_record
            if total >= letters:
                yield self._checked_together(entries)
                entries, total = [], 0
        if entries:
            yield self._checked_together(entries)

    def expected_count(self) -> int | None:
        """An estimate of the final `count`, from the share of the file read so far. None for a pipe."""
        if self._descriptor is None:
            return self.count
        if not self._size:
            return None
        return self.count * self._size // max(os.lseek(self._descriptor, 0, os.SEEK_CUR), 1)

    def _next_record(self, title: str, sequence: str, quality: str | None) -> Record:
        self.count += 1
        name = title.split(None, 1)[0] if title else f"unnamed_{self.count}"
        if first_bad_letter(sequence) is not None:
            sequence = self._without_white_space(name, sequence)
        if len(sequence) > MAX_LENGTH:
            raise self._fault(name, f"it has {len(sequence):,} bases and the limit is {MAX_LENGTH:,}. Split it.")
        if quality and _has_bad_quality(quality):
            raise self._fault(name, "its quality line has characters outside ! to ~. Is the file damaged?")
        return Record(name, sequence, quality)

    def _checked_together(self, entries: list[_Entry]) -> list[Record]:
        titles, sequences, qualities = zip(*entries, strict=True)
        bases = "".join(sequences)
        plain = all(titles) and len(bases) <= MAX_LENGTH and first_bad_letter(bases) is None
        if not plain or _has_bad_quality("".join(filter(None, qualities))):
            self.count -= len(entries)
            return list(itertools.starmap(self._next_record, entries))
        names = [title.split(None, 1)[0] for title in titles]
        return list(map(tuple.__new__, itertools.repeat(Record), zip(names, sequences, qualities, strict=True)))

    def _entries(self) -> Iterator[_Entry]:
        try:
            with open_raw(self.path) as raw, unpacked(raw) as data:
                self._descriptor = raw.fileno()
                self._size = os.fstat(self._descriptor).st_size if raw.seekable() else 0
                # Python reads lines quicker straight from a file.
                source = data if data is raw and 0 < self._size <= MAX_LENGTH else _Metered(data, self._meter)
                yield from self._parse(io.TextIOWrapper(source, encoding="utf-8-sig", errors="backslashreplace"))
        except (InputError, ImportError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has error classes of its own.
            raise self._unreadable(error) from error
        finally:
            self._descriptor = None

    def _meter(self, size: int) -> None:
        """Refuses a record that is far too long before it has filled the memory."""
        self._metered_bytes = self._metered_bytes + size if self._metered_count == self.count else 0
        self._metered_count = self.count
        if self._metered_bytes > self._most_bytes:
            raise InputError(
                f"{self.label}: record {self.count + 1:,} is over the limit of {MAX_LENGTH:,} bases. Split it."
            )

    def _parse(self, text: TextIO) -> Iterator[_Entry]:
        lines = _Resumed(self._first_header(text), text)
        # Importing Biopython takes longer than most jobs, so help and early errors do without it.
        from Bio.SeqIO.FastaIO import SimpleFastaParser
        from Bio.SeqIO.QualityIO import FastqGeneralIterator

        if lines.first.startswith("@"):
            self._most_bytes *= 2
            yield from FastqGeneralIterator(lines)  # type: ignore[arg-type]
        else:
            for title, sequence in SimpleFastaParser(lines):  # type: ignore[no-untyped-call]
                yield title, sequence, None

    def _first_header(self, text: TextIO) -> str:
        while piece := text.readline(200):  # A binary file may have no line end for gigabytes.
            start = piece.lstrip()
            if not start:
                continue
            is_comment = start.startswith((";", "#"))
            if not is_comment and (hint := _first_hint(_OTHER_FORMATS, start)):
                raise InputError(f"{self.label}: not FASTA or FASTQ, as it starts with {start.rstrip()[:20]!r}. {hint}")
            line = start if start.endswith("\n") else start + text.readline()
            if not is_comment:
                return line
        raise InputError(f"{self.label}: there are no sequences in it. Did the step that made it fail?")

    def _without_white_space(self, name: str, sequence: str) -> str:
        sequence = "".join(sequence.split())
        if (at := first_bad_letter(sequence)) is not None:
            hint = _first_hint(_BAD_LETTER_HINTS, sequence[at])
            raise self._fault(name, f"{sequence[at]!r} at base {at + 1:,} is not a nucleotide. {hint}")
        return sequence

    def _fault(self, name: str, cause: str) -> InputError:
        return InputError(f'{self.label}: record {self.count:,} "{name}": {cause}')

    def _unreadable(self, error: Exception) -> InputError:
        if isinstance(error, OSError) and error.errno:
            return InputError(f"{self.label}: {error.strerror}. Give the path of a FASTA or FASTQ file.")
        cause = str(error).rstrip(".")
        return InputError(f"{self.label}: record {self.count + 1:,}: {cause}. Is the file cut short or damaged?")


def _has_bad_quality(quality: str) -> bool:
    if len(quality) < _WORTH_NUMPY:
        return bool(quality.encode().translate(None, _QUALITIES))
    import numpy as np  # Biopython has imported it already.

    codes = np.frombuffer(quality.encode(), np.uint8)
    return bool(codes.min() < _QUALITIES[0] or codes.max() > _QUALITIES[-1])


def _first_hint(hints: tuple[tuple[str, str], ...], text: str) -> str | None:
    return next((hint for pattern, hint in hints if re.match(pattern, text)), None)


class _Metered(io.BufferedIOBase):
    """A stream that reports the size of every read."""

    name = ""
    closed = False  # Looked up for every line, so not a property.

    def __init__(self, source: Any, report: Callable[[int], None]) -> None:
        self._source, self._report = source, report

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        data: bytes = self._source.read1(size)
        self._report(len(data))
        return data


class _Resumed:
    """A text file with its first line put back, since a pipe cannot be rewound."""

    def __init__(self, first: str, rest: TextIO) -> None:
        self.first = first
        self._lines = itertools.chain([first], rest)
        self.read = rest.read

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def readline(self) -> str:
        return next(self._lines, "")
