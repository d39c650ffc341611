"""The core's mapper with Python choosing its moves, and so what a board ought to return for a read."""

import ctypes
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from edgealign.engine.pairs import scoring_bytes
from edgealign.link.client import Search
from edgealign.link.messages import DIGEST_FACTOR
from edgealign.mapping import from_words
from edgealign.resources import aligner_sources
from edgealign.scoring import Scoring
from edgealign.verify.difference import Place
from edgealign.verify.expectation import Expectation
from edgealign_codegen.toolchain.compiler import build_library

if TYPE_CHECKING:
    from edgealign.reference import Reference

_BINDING = """\
#include "ea_map.h"
#include "ea_pair.h"
#include "ea_view.h"

static __thread ea_mapper mapper;

void map_read(const ea_reference *reference, const ea_scoring *scoring, uint32_t xdrop, const char *letters,
              uint32_t length, ea_policy policy, void (*write)(void *, const uint32_t *, size_t))
{
    ea_text text = {letters, length, false};
    ea_map(&mapper, &(ea_map_job){reference, {ea_text_read, &text, length}, {write, NULL}, *scoring, xdrop, policy, 0});
}

int ask_model(const uint32_t *dotplot)
{
    ea_model_arena_t arena = {0};
    return ea_ask_model(&arena, dotplot);
}

/* For a policy to call: the base that the walker has reached on one side, which way it reads, and what it sees. */
void look(int at_query, uint32_t out[8])
{
    ea_walker *walker = &mapper.use.walker;
    ea_sequence *sequence = at_query ? &walker->both.query : &walker->both.target;
    const ea_view *view = sequence->source.context;
    const uint32_t at = at_query ? walker->at.query : walker->at.target;
    const ea_window window = ea_window_at(sequence, at);
    out[0] = view->backwards ? view->origin - at - 1 : view->origin + at;
    out[1] = view->backwards;
    __builtin_memcpy(out + 2, &window, sizeof window);
}
"""
_POLICY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_WRITE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(ctypes.c_uint32), ctypes.c_size_t)
_STATES_AT_ONCE = 1024


class SteppedMapper:
    def __init__(self, expectation: Expectation, index: "Reference", scoring: Scoring, xdrop: int) -> None:
        self._expectation, self._index, self._scoring, self._xdrop = expectation, index, scoring, xdrop
        sources = {**aligner_sources(), **expectation.model.sources, "verify.c": _BINDING}
        self._library = ctypes.CDLL(str(build_library(sources)))

    def expect(self, read: str) -> Search:
        """With Keras, or the host's integer build, choosing every move. The digest means nothing under Rule.FLOAT.

        Keras is fast only on batches. So the generated C guesses the moves, and Keras then judges them all at once.
        """
        judged: dict[bytes, int] = {}
        states: list[bytes] = []
        moves: list[int] = []

        def guess(packed: bytes) -> int:
            states.append(packed)
            moves.append(judged[packed] if packed in judged else self._library.ask_model(packed))
            return moves[-1]

        def ask(packed: bytes) -> int:
            if packed not in judged:
                judged[packed] = int(self._expectation.outputs(np.frombuffer(packed, np.uint8)[None]).moves[0])
            return guess(packed)

        for policy in (guess, ask):
            del states[:], moves[:]
            search = self.map(read, policy)
            rows = np.frombuffer(b"".join(states), np.uint8).reshape(-1, self._expectation.family.input_bytes)
            batches = [
                self._expectation.outputs(rows[at : at + _STATES_AT_ONCE])
                for at in range(0, len(rows), _STATES_AT_ONCE)
            ]
            chosen = [move for outputs in batches for move in outputs.moves.tolist()]
            if chosen == moves:
                break
            judged.update(zip(states, chosen, strict=True))

        digest = 0
        for outputs in batches:
            self._expectation.agreement.add(outputs)
            for checksum in outputs.checksums.tolist():
                digest = (digest * DIGEST_FACTOR + checksum) % 2**32
        return search._replace(digest=digest)

    def map(self, read: str, policy: Callable[[bytes], int]) -> Search:
        """`policy` gives the move for a packed dot plot. The digest is left at 0."""
        letters, family = read.encode("ascii"), self._expectation.family
        words: list[int] = []
        raised: list[BaseException] = []

        def choose(_: object, dotplot: int) -> int:
            try:
                if not raised:
                    return policy(ctypes.string_at(dotplot, family.input_bytes))
            except BaseException as error:  # It cannot cross the C, so the mapper runs on to its end.
                raised.append(error)
            return family.forward

        settings = self._index.as_c(), scoring_bytes(self._scoring), int(self._xdrop)
        write = _WRITE(lambda _, first, count: words.extend(first[:count]))
        self._library.map_read(*settings, letters, len(letters), _POLICY(choose), write)
        if raised:
            raise raised[0]
        return Search(from_words(words, self._index, letters, self._scoring), words, 0)

    def place(self) -> Place:
        """Where the walker is, while a policy runs. Leftwards of a seed, the windows are reverse complements."""
        (target_at, leftwards, target), (query_at, backwards, query) = self._look(0), self._look(1)
        record_start = int(self._index.starts[np.searchsorted(self._index.starts, target_at, "right") - 1])
        return Place("+-"[leftwards != backwards], target_at - record_start, query_at, target, query)

    def _look(self, side: int) -> tuple[int, int, str]:
        out = ctypes.create_string_buffer(32)
        self._library.look(side, out)
        at, backwards, *planes = struct.unpack("8I", out.raw)
        letters = (
            "ACTG"[2 * (high >> bit & 1) + (low >> bit & 1)] if known >> bit & 1 else "N"
            for low, high, known in (planes[:3], planes[3:])
            for bit in range(32)
        )
        return at, backwards, "".join(letters).rstrip("N")
