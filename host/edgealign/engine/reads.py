"""Carries reads to the core's mapper on this processor, and ranked mappings back from it or from a board."""

from array import array
from collections.abc import Callable, Sequence
from collections.abc import Mapping as Table
from typing import Any, NamedTuple, Protocol

from ..errors import BoardError
from ..mapping import Mapping, check_settings
from ..scoring import Scoring
from . import binding
from .letters import MAX_LENGTH

_KINDS = ("primary", "supplementary", "secondary")


class Index(Protocol):
    """What mapping needs of a Reference."""

    names: list[str]

    @property
    def pointer(self) -> Any: ...


class Outlook(NamedTuple):
    """Where a walk is in one of its two sequences. Leftwards of a seed, `ahead` is a reverse complement."""

    at: int
    backwards: bool
    ahead: str


class ReadMapper:
    """Maps reads on this processor. Threads may share one."""

    def __init__(self, model_sources: Table[str, str], reference: Index, scoring: Scoring, xdrop: int) -> None:
        check_settings(scoring, xdrop)
        self._reference, self._settings = reference, binding.settings(scoring, xdrop=int(xdrop))
        self._library = binding.load(model_sources, "reads.c")
        self._map_reads = self._library.map_reads

    def map_reads(self, reads: Sequence[str]) -> list[list[Mapping]]:
        """Each read's mappings. A read that is no string of nucleotides raises a TypeError or a ValueError."""
        return self._map(reads, binding.ffi().NULL)[0]

    def map_with(self, read: str, policy: Callable[[bytes], int], input_bytes: int) -> tuple[list[Mapping], list[int]]:
        """The read's mappings and ea_map's words, if `policy` gives the move for each packed observation."""
        ffi, raised = binding.ffi(), list[BaseException]()

        def choose(_: object, observation: Any) -> int:
            return 0 if raised else policy(bytes(ffi.buffer(observation, input_bytes)))

        # An exception cannot cross the C, so the mapper runs on to its end.
        callback = ffi.callback("policy_callback", choose, onerror=lambda _kind, error, _trace: raised.append(error))
        (mappings,), words = self._map([read], callback)
        if raised:
            raise raised[0]
        return mappings, array("I", words).tolist()

    def models_move(self, observation: bytes) -> int:
        """The move that the generated C would choose."""
        return int(self._library.ask_model(observation))

    def outlook(self, at_query: bool) -> Outlook:
        """Where the walk is, while a policy runs."""
        seen = self._library.look(at_query)
        return Outlook(seen.at, seen.backwards, binding.ffi().string(seen.ahead).decode())

    def _map(self, reads: Sequence[str], policy: Any) -> tuple[list[list[Mapping]], bytes]:
        lengths = list(map(len, reads))
        if max(lengths, default=0) > MAX_LENGTH:
            raise ValueError("a read is too long.")
        job = "".join(reads).encode("ascii", "replace"), array("I", lengths).tobytes(), len(reads), policy
        return _collect(self._map_reads, self._reference, self._settings, job, len(reads))


def from_words(words: Sequence[int], reference: Index, read: bytes, scoring: Scoring) -> list[Mapping]:
    """The mappings in what `ea_map` wrote on a board."""
    job = 0, read, len(read), list(words), len(words)
    return _collect(binding.without_a_model().report, reference, binding.settings(scoring), job, 1)[0][0]


def _collect(
    function: Callable[..., int], reference: Index, settings: Any, job: tuple[Any, ...], reads: int
) -> tuple[list[list[Mapping]], bytes]:
    """Calls a function of the glue that fills a batch. Returns each read's mappings, and the batch's words."""
    ffi, library = binding.ffi(), binding.without_a_model()
    with ffi.gc(ffi.new("batch *"), library.free_batch) as batch:
        status = function(batch, reference.pointer, settings, *job)
        parts = batch.results, batch.cigars, batch.words
        results, cigars, words = (bytes(ffi.buffer(part.start, part.size)) for part in parts)
    if status == library.BAD_LETTER:
        raise ValueError("a read holds a letter that is not a nucleotide.")
    if status == library.OUT_OF_MEMORY:
        raise MemoryError
    if status == library.UNSOUND:
        raise BoardError("the alignments that came back do not fit the read and the reference.")

    mappings: list[list[Mapping]] = [[] for _ in range(reads)]
    make, names, rows = tuple.__new__, reference.names, binding.row_layout("read_result").iter_unpack(results)
    for cigar, row in zip(cigars.decode().split("\n"), rows, strict=False):
        read, record, start, end, first, last, kind, quality, score, reverse, matches, edits, bridged, decisions = row
        place = names[record], record, start, end, first, last, _KINDS[kind], quality
        alignment = cigar, score, "+-"[reverse], matches, edits, bridged, decisions
        mappings[read].append(make(Mapping, place + alignment))
    return mappings, words
