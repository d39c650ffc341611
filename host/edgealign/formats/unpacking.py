"""Opens a file's bytes, unpacked, and never stops quietly before their end."""

import bz2
import io
import lzma
import os
from collections.abc import Callable
from typing import Any, BinaryIO

_Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor

# Python's own readers take a damaged later stream of these formats for trailing junk, and drop it and all after it.
# pbzip2 writes a stream for each block, and `cat` joins streams.
_LENIENTLY_READ: dict[bytes, Callable[[], _Decompressor]] = {
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ\0": lzma.LZMADecompressor,
}


def label_of(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def open_raw(path: str | os.PathLike[str]) -> io.BufferedReader:
    """Opens a file, a pipe or standard input ("-") as a bare descriptor, so that nothing can go by its suffix."""
    descriptor = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY)
    try:
        return os.fdopen(descriptor, "rb")
    except OSError as error:
        os.close(descriptor)
        raise OSError(error.errno, error.strerror, label_of(path)) from None


def unpacked(raw: io.BufferedReader) -> BinaryIO:
    """Decompresses a stream by its content, not its name: browsers unpack a .gz and keep its name."""
    from xopen import xopen

    start = raw.peek(8)
    for magic, decompressor in _LENIENTLY_READ.items():
        if start.startswith(magic):
            return io.BufferedReader(_Streams(raw, decompressor))
    return xopen(raw, "rb", threads=0)


class _Streams(io.RawIOBase):
    """Compressed streams end to end, with nothing but zero bytes between or after them."""

    def __init__(self, raw: BinaryIO, decompressor: Callable[[], _Decompressor]) -> None:
        self._raw, self._new_stream = raw, decompressor
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                if not (packed := self._after_padding()):
                    return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (packed := self._raw.read(io.DEFAULT_BUFFER_SIZE)):
                raise EOFError("the compressed data ends in mid-stream")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _after_padding(self) -> bytes:
        rest = self._stream.unused_data.lstrip(b"\0")
        while not rest and (more := self._raw.read(io.DEFAULT_BUFFER_SIZE)):
            rest = more.lstrip(b"\0")
        return rest
