"""Frames between a bot's process and its referee.

Requests are pickled. Replies are raw numbers or JSON, because a bot could have written them.
"""

import struct
from typing import IO

REQUEST = b"?"
ANSWERS = b"A"  # 64-bit integers. It ends every reply.
LOADED = b"L"  # The bots found in the file.
FAULTS = b"F"  # The count so far in this batch, and the first.
FATAL = b"X"
BEAT = b"."  # A call has ended since the last beat.
STUCK = b"S"  # Where a long call is.

_HEADER = struct.Struct("<cI")


def send(stream: IO[bytes], kind: bytes, payload: bytes = b"") -> None:
    stream.write(_HEADER.pack(kind, len(payload)) + payload)
    stream.flush()


def receive(stream: IO[bytes], most: int = 2**32) -> tuple[bytes, bytes]:
    """The next frame. `EOFError` if there is none, and `ValueError` if it is over `most` bytes."""
    header = stream.read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise EOFError
    kind, size = _HEADER.unpack(header)
    if size > most:
        raise ValueError(f"A frame of {size} bytes.")
    payload = stream.read(size)
    if len(payload) < size:
        raise EOFError
    return kind, payload
