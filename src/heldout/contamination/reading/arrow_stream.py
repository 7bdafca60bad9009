"""An Arrow stream, as Hugging Face writes it, in pieces: Polars reads a stream only whole."""

import struct
from collections.abc import Iterator
from typing import IO

from heldout.tables.stored_times import allow_offsets

_MARK = b"\xff\xff\xff\xff"  # that each message starts with
_END = _MARK + bytes(4)
_RECORD_BATCH = 3
_CHUNK_BYTES = 1 << 24


def short_streams(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """Streams of about `size` bytes, each with the schema, that together hold the rows."""
    preamble, pending, waiting = b"", [], 0
    for kind, message in _messages(stream):
        if kind == _RECORD_BATCH:
            pending.append(message)
            waiting += len(message)
        if pending and (waiting >= size or kind != _RECORD_BATCH):
            yield b"".join([preamble, *pending, _END])
            pending, waiting = [], 0
        if kind != _RECORD_BATCH:  # the schema, or a dictionary that later batches refer to
            allow_offsets(message)
            preamble += message
    if pending:
        yield b"".join([preamble, *pending, _END])


def _messages(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while (start := stream.read(8)) not in (b"", _END):
        if len(start) < 8 or not start.startswith(_MARK):
            raise OSError("it is not an Arrow stream")
        header = _exactly(stream, int.from_bytes(start[4:], "little"))
        try:
            kind, body_bytes = _header_field(header, 1, "<B"), _header_field(header, 3, "<Q")
        except struct.error:
            raise OSError("a batch is damaged") from None
        yield kind, start + header + _exactly(stream, body_bytes)
    if stream.read(1):
        raise OSError("data follows the end of the stream")


def _header_field(header: bytes, number: int, form: str) -> int:
    """The header is a FlatBuffers table, which points to a list of where its fields are."""
    (table,) = struct.unpack_from("<I", header)
    places = table - struct.unpack_from("<i", header, table)[0]
    entry = 4 + 2 * number
    is_listed = entry < struct.unpack_from("<H", header, places)[0]
    offset = struct.unpack_from("<H", header, places + entry)[0] if is_listed else 0
    return int(struct.unpack_from(form, header, table + offset)[0]) if offset else 0


def _exactly(stream: IO[bytes], size: int) -> bytes:
    """In chunks, since a damaged file may claim any size."""
    chunks = []
    while size:
        chunks.append(stream.read(min(size, _CHUNK_BYTES)))
        if not chunks[-1]:
            raise EOFError("it is cut short")
        size -= len(chunks[-1])
    return b"".join(chunks)
