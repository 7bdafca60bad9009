"""Compressed files, known by their first bytes and unpacked as they are read."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from heldout.schema.exceptions import HeldoutError
from heldout.tables import limits
from heldout.tables.cells import listed

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# zipfile raises NotImplementedError for a method that it lacks.
UNPACKING_ERRORS = (
    OSError,
    EOFError,
    NotImplementedError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)
PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".zip")
ZIP = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Callable[[io.BufferedReader], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
HEAD_BYTES = 1 << 18  # that `peek` shows of a stream
_CHUNK_BYTES = 1 << 22


class _Limited(io.RawIOBase):
    """A stream that is refused as soon as it grows too long for the size of its file."""

    def __init__(self, stream: IO[bytes], file_bytes: int, source: str) -> None:
        self._stream, self._file_bytes, self._source = stream, file_bytes, source
        self._bytes = self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        self._bytes, self._lines = self._bytes + len(chunk), self._lines + chunk.count(b"\n")
        limits.check_expansion(self._bytes, limits.expansion_limit(self._file_bytes), self._source)
        limits.check_cells(self._lines, self._file_bytes, self._source)
        buffer[: len(chunk)] = chunk
        return len(chunk)


def unpacking(file: io.BufferedReader, file_bytes: int, source: str) -> io.BufferedReader:
    """The content of a file, which is the file itself unless it is packed."""
    start = file.peek(16)
    if start.startswith(ZIP):
        stream = _only_member(file, source)
    else:
        stream = next((opener(file) for magic, opener in _UNPACKERS.items() if re.match(magic, start)), None)
    return file if stream is None else io.BufferedReader(_Limited(stream, file_bytes, source), HEAD_BYTES)


def unpacked(data: bytes, source: str) -> bytes:
    file: io.BufferedReader = io.BufferedReader(io.BytesIO(data))
    stream = unpacking(file, len(data), source)
    if stream is file:
        return data
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk)
        limits.check_expansion(content.tell(), limits.EXPANDED_BYTES, source)
    return content.getvalue()


def members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]


def _only_member(file: io.BufferedReader, source: str) -> IO[bytes] | None:
    """None for a workbook, which is an archive too."""
    archive = zipfile.ZipFile(file)
    names = members(archive)
    if {"[Content_Types].xml", "mimetype"} & set(names):
        file.seek(0)
        return None
    if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
        raise HeldoutError(f"{source} is an archive of {listed(names)}. Unpack it, and name one file.")
    return archive.open(names[0])
