"""Find the files that a source names, unpack and decode them, and tell their format by their content."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import polars as pl

from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, column_names, counted, joined_places, listed, one_after_another
from heldout.tables.delimited import read_delimited
from heldout.tables.folders import has_parquet_name, unread_notes, visible_files
from heldout.tables.records import read_json
from heldout.tables.workbook import read_workbook

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_LINES_JUDGED = 2000
_DAMAGED = (pl.exceptions.PolarsError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)


def input_files(source: Any) -> list[Path]:
    """The files that a path, a Parquet folder or a glob names. Frames and standard input name none."""
    if not isinstance(source, str | PathLike) or str(source) == "-":
        return []
    path = Path(source).expanduser()
    if path.is_dir():
        found = [file for file in visible_files(path) if has_parquet_name(file)]
    elif path.exists():
        return [path]
    else:
        # Path.glob takes no absolute pattern.
        found = [Path(name) for name in glob.glob(str(path), recursive=True) if Path(name).is_file()]  # noqa: PTH207
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def read_files(source: str | PathLike[str], reading: Reading, target: str | None, as_typed: bool) -> Cells:
    name = "standard input" if str(source) == "-" else Path(source).name or str(source)
    try:
        if str(source) == "-":
            return _read_bytes(_standard_input(sys.stdin.buffer), name, reading, target, as_typed)
        files = input_files(source)
        if not files:
            raise not_found(Path(source).expanduser())
        if Path(source).expanduser().is_dir():
            unread = unread_notes(Path(source).expanduser())
            frame = pl.read_parquet(files, hive_partitioning=True, glob=False)
            return _stored(frame, name, f"a folder of Parquet files ({len(files)})").noting(*unread)
        parts = []
        for file in files:
            name = file.name if len({other.name for other in files}) == len(files) else str(file)
            parts.append(_read_bytes(file.read_bytes(), name, reading, target, as_typed))
    except (OSError, *_DAMAGED) as error:
        reason = getattr(error, "strerror", None) or revealed(str(error).partition("\n")[0])
        raise HeldoutError(f"{name} cannot be read ({reason}). Check the file, or export it again.") from None
    return parts[0] if len(parts) == 1 else _joined(parts, Path(source).name)


@lru_cache(maxsize=1)
def _standard_input(stream: IO[bytes]) -> bytes:
    """Kept, since a stream can be read only once."""
    if stream.isatty():
        raise HeldoutError(
            "'-' reads standard input, but nothing is piped in. Pipe a table in, or name a file."
        )
    return stream.read()


def not_found(path: Path) -> HeldoutError:
    if path.is_dir():
        return HeldoutError(
            f"The folder '{path}' has no Parquet files. Name a file, or a glob: '{path}/*.csv'."
        )
    if re.match(r"\w{2,}:/", path.as_posix()):
        return HeldoutError("Addresses are not fetched. Download the table, and give the file's path.")
    nearby = [file.name for file in path.parent.glob("*") if file.is_file()]
    hint = suggestion(path.name, nearby)
    return HeldoutError(f"There is no file '{path}'. {hint if hint.endswith('?') else 'Check the path.'}")


def _joined(parts: list[Cells], source: str) -> Cells:
    frame = one_after_another([part.frame for part in parts])
    notes = [f"Joined {len(parts)} files: {listed([part.source for part in parts])}."]
    for note in dict.fromkeys(note for part in parts for note in part.notes):
        sources = [part.source for part in parts if note in part.notes]
        notes.append(note if len(sources) == len(parts) else f"In {listed(sources)}: {note}")
    if lacking := [part.source for part in parts if part.frame.width < frame.width]:
        notes.append(f"Some columns are absent, and so missing, in {listed(lacking)}.")
    places = joined_places([(part.source, part.places) for part in parts])
    return replace(parts[0], frame=frame, places=places, source=source, notes=tuple(notes))


def _read_bytes(data: bytes, source: str, reading: Reading, target: str | None, as_typed: bool) -> Cells:
    data = _unpacked(data, source)
    if data.startswith(b"PAR1"):
        return _stored(pl.read_parquet(data), source, "Parquet")
    if data.startswith(b"ARROW1"):
        return _stored(pl.read_ipc(data), source, "Arrow")
    if data.startswith(b"\xff\xff\xff\xff"):
        return _stored(pl.read_ipc_stream(data), source, "Arrow")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, source, reading, target)
    data, notes = as_utf8(data, source, reading.encoding)
    if re.match(rb"(?i)\s*<(?:!doctype|html|\?xml|table)", data):
        raise HeldoutError(f"{source} is a web page or XML, not a table. Save the table as CSV or xlsx.")
    if re.match(rb'\s*(?:\{\s*["}]|\[\s*[\[{\]])', data) or source.lower().endswith((".json", ".jsonl")):
        return read_json(data, source).noting(*notes)
    return read_delimited(data, source, reading, target, as_typed).noting(*notes)


def _stored(frame: pl.DataFrame, source: str, kind: str) -> Cells:
    limits.check_columns(frame.width, source)
    frame.columns, notes = column_names(frame.columns)
    index = "__index_level_0__" if "__index_level_0__" in frame.columns else None
    places = counted("row", frame.height, 1)
    return Cells(frame, places, source, (f"Read as {kind}.", *notes), has_schema=True, row_labels=index)


def _unpacked(data: bytes, source: str) -> bytes:
    packed = io.BytesIO(data)
    stream: io.BufferedIOBase | IO[bytes]
    if data.startswith(b"\x1f\x8b"):
        stream = gzip.open(packed)  # noqa: SIM115
    elif re.match(rb"BZh\d1AY&SY", data):
        stream = bz2.open(packed)  # noqa: SIM115
    elif data.startswith(b"\xfd7zXZ"):
        stream = lzma.open(packed)  # noqa: SIM115
    elif data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(packed)
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            return data
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise HeldoutError(f"{source} is an archive of {listed(names)}. Unpack it, and name one file.")
        stream = archive.open(names[0])
    else:
        return data
    unpacked = io.BytesIO()
    with stream:
        while chunk := stream.read(1 << 22):
            unpacked.write(chunk)
            limits.check_expansion(unpacked.tell(), len(data), source)
    return unpacked.getvalue()


def as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8, with no byte-order mark and with LF or CRLF line ends."""
    notes = []
    if encoding or not data.isascii():
        used = encoding or _encoding(data, source)
        try:
            text = data.decode(used)
        except LookupError:
            raise HeldoutError(f"`encoding` cannot be '{used}'. Give one such as utf-8 or cp1252.") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise HeldoutError(
                f"{source}, line {line}: this is not {used} text. Change `encoding`."
            ) from None
        data = (data if used == "utf_8" else text.encode()).removeprefix(codecs.BOM_UTF8)
        if not encoding and used != "utf_8":
            notes.append(f"Decoded as {_ENCODINGS[used]}; `encoding` overrides this.")
    if b"\0" in data:
        raise _not_text(source)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    return data.removesuffix(b"\x1a"), notes


def _encoding(data: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), _LINES_JUDGED))
    matches = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False)
    if not matches:
        raise _not_text(source)
    # The library ranks by how much like prose the text looks, and so would turn a lone £ into Â£.
    fitting = [encoding for match in matches for encoding in match.could_be_from_charset]
    return min(fitting, key=list(_ENCODINGS).index)


def _not_text(source: str) -> HeldoutError:
    return HeldoutError(
        f"{source} is not a workbook, Parquet, Arrow, or text in {', '.join(_ENCODINGS.values())}. "
        "Set `encoding` if it is text, or else save it as CSV."
    )
