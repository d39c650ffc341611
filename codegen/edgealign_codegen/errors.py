"""The errors that users are meant to read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class EdgeAlignError(Exception):
    """A failure whose message names the thing, the cause and the way out."""


class InputError(EdgeAlignError, ValueError):
    """A file, sequence, model or option that cannot be used as given."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Puts `subject`, such as a file, before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


@contextmanager
def naming_a_full_disk(place: object, way_out: str = "Make room, or write somewhere else.") -> Iterator[None]:
    """Names `place` in the error from a full disk, since a failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        if error.errno in _OUT_OF_ROOM and error.filename is None:
            raise EdgeAlignError(f"{place}: {error.strerror}. {way_out}") from error
        raise
