"""Writers of alignments, by format name."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

from .hit import Hit
from .reading import Record
from .text import text_view

Write = Callable[[Sequence[Hit]], object]

# As minimap2 has it, a supplementary alignment is the primary one for its own part of the read.
_PAF_TYPES = {"global": "", "overlap": "", "primary": "\ttp:A:P", "supplementary": "\ttp:A:P", "secondary": "\ttp:A:S"}


def paf_line(hit: Hit) -> str:
    (target_name, target, _), (name, query, _), alignment, target_start, target_end, start, end, kind, quality = hit
    if kind == "unmapped":
        return ""
    cigar, score, strand, matches, edits, bridged = alignment[:6]
    return (
        f"{name}\t{len(query)}\t{start}\t{end}\t{strand}\t"
        f"{target_name}\t{len(target)}\t{target_start}\t{target_end}\t{matches}\t{matches + edits}\t{quality}\t"
        f"AS:i:{score}\tNM:i:{edits}\tcg:Z:{cigar}\tzb:i:{bridged}{_PAF_TYPES[kind]}\n"
    )


def actions_line(hit: Hit) -> str:
    if hit.kind == "unmapped":
        return ""
    spans = (
        "" if hit.kind == "global" else f"\t{hit.query_start}\t{hit.query_end}\t{hit.target_start}\t{hit.target_end}"
    )
    return f"{hit.query.name}\t{hit.target.name}\t{hit.alignment.strand}\t{hit.alignment.actions}{spans}\n"


_HEADERLESS = {"paf": paf_line, "text": text_view, "actions": actions_line}
FORMATS = ("paf", "sam", "text", "actions")


def writer(
    format_name: str, stream: BinaryIO, targets: Sequence[Record] | None, warn: Callable[[str], None]
) -> AbstractContextManager[Write]:
    """Gives a function that writes a batch of hits. `targets` is every target, where they are known beforehand."""
    if format_name == "sam":
        from .sam import sam_writer  # Its imports would slow every other format's start.

        return sam_writer(stream, targets, warn)
    render = _HEADERLESS[format_name]

    def write(hits: Sequence[Hit]) -> None:
        stream.write("".join(map(render, hits)).encode())

    return nullcontext(write)
