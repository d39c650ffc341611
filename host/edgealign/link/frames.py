"""Messages as bytes: a kind, a tag and a body, under a CRC-32, in COBS between zero bytes."""

import struct
import zlib
from typing import NamedTuple

from cobs import cobs

MAX_BODY = 600
_HEADER = struct.Struct("<BI")
_CRC_BYTES = 4
_MAX_ENCODED = cobs.max_encoded_length(_HEADER.size + MAX_BODY + _CRC_BYTES)


class Message(NamedTuple):
    kind: int
    tag: int
    body: bytes = b""


def encode(message: Message) -> bytes:
    """A message's frame. Its leading zero ends whatever noise came before."""
    content = _HEADER.pack(message.kind, message.tag) + message.body
    return b"\0" + bytes(cobs.encode(content + _crc(content))) + b"\0"


class Decoder:
    """Finds the intact frames in a stream of bytes, however it is cut up, in bounded memory."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, received: bytes) -> list[Message]:
        *frames, unfinished = (self._unfinished + received).split(b"\0")
        self._unfinished = unfinished[: _MAX_ENCODED + 1]
        return [message for frame in frames if (message := _decode(frame))]


def _decode(frame: bytes) -> Message | None:
    if not _HEADER.size + _CRC_BYTES < len(frame) <= _MAX_ENCODED:
        return None
    try:
        decoded = cobs.decode(frame)
    except cobs.DecodeError:
        return None
    content, crc = decoded[:-_CRC_BYTES], decoded[-_CRC_BYTES:]
    if crc != _crc(content):
        return None
    kind, tag = _HEADER.unpack_from(content)
    return Message(kind, tag, content[_HEADER.size :])


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CRC_BYTES, "little")
