"""Read the files that a source names, and tell each one's format by its content."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables import folders, limits
from heldout.tables.arff import is_arff, read_arff
from heldout.tables.cells import Cells, joined_places, listed, one_after_another
from heldout.tables.decoding import as_utf8
from heldout.tables.delimited import read_delimited
from heldout.tables.delta import read_delta
from heldout.tables.formats import refuse_binary_format, refuse_text_format
from heldout.tables.packing import UNPACKING_ERRORS, ZIP, unpacked
from heldout.tables.records import read_json
from heldout.tables.statistical import read_statistical
from heldout.tables.stored import read_arrow, read_arrow_stream, read_parquet, typed_cells
from heldout.tables.table import fold_name
from heldout.tables.workbook import read_workbook


def read_files(source: str | PathLike[str], reading: Reading, target: str | None, as_typed: bool) -> Cells:
    if str(source) == "-":
        with _explained("standard input"):
            return _read_bytes(_standard_input(sys.stdin.buffer), "standard input", reading, target, as_typed)
    path, name = Path(source).expanduser(), Path(source).name or str(source)
    with _explained(name):
        if folders.is_delta(path):
            return read_delta(path, name)
        files = folders.input_files(path)
        folders.refuse_logged_tables(path, files)
        if not files:
            raise folders.not_found(path)
        if path.is_dir():
            return _read_folder(path, files, name)
    labels = [file.name for file in files]
    labels = labels if len(set(labels)) == len(labels) else list(map(str, files))
    parts = []
    for file, label, values in zip(files, labels, folders.folder_columns(path, files), strict=True):
        with _explained(label):
            part = _read_bytes(file.read_bytes(), label, reading, target, as_typed)
        parts.append(replace(part, frame=folders.with_folder_columns(part.frame, values)))
    return parts[0] if len(parts) == 1 else _joined(parts, name)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, ValueError, *UNPACKING_ERRORS) as error:
        reason = getattr(error, "strerror", None) or revealed(str(error).partition("\n")[0])
        raise HeldoutError(f"{name} cannot be read ({reason}). Check the file, or export it again.") from None


@lru_cache(maxsize=1)
def _standard_input(stream: IO[bytes]) -> bytes:
    """Kept, since a stream can be read only once."""
    if stream.isatty():
        raise HeldoutError(
            "'-' reads standard input, but nothing is piped in. Pipe a table in, or name a file."
        )
    return stream.read()


def _read_folder(folder: Path, files: list[Path], name: str) -> Cells:
    unread = folders.unread_notes(folder)
    labels, frames = [str(file.relative_to(folder)) for file in files], []
    for file, label, values in zip(files, labels, folders.folder_columns(folder, files), strict=True):
        with _explained(f"The partition {label}"):
            data = file.read_bytes()
            frame = read_parquet(unpacked(data, label), len(data), label)
        frames.append(folders.with_folder_columns(frame, values))
    folders.check_same_columns(labels, [frame.schema for frame in frames])
    whole = pl.concat(frames, how="diagonal")
    return typed_cells(whole, name, f"a folder of Parquet files ({len(files)})").noting(*unread)


def _joined(parts: list[Cells], source: str) -> Cells:
    _check_one_table(parts, source)
    frame = one_after_another([part.frame for part in parts])
    notes = [f"Joined {len(parts)} files: {listed([part.source for part in parts])}."]
    for note in dict.fromkeys(note for part in parts for note in part.notes):
        sources = [part.source for part in parts if note in part.notes]
        notes.append(note if len(sources) == len(parts) else f"In {listed(sources)}: {note}")
    if lacking := [part.source for part in parts if part.frame.width < frame.width]:
        notes.append(f"Some columns are absent, and so missing, in {listed(lacking)}.")
    places = joined_places([(part.source, part.places) for part in parts])
    return replace(parts[0], frame=frame, places=places, source=source, notes=tuple(notes))


def _check_one_table(parts: list[Cells], source: str) -> None:
    names = [set(map(fold_name, part.frame.columns)) for part in parts]
    for part, own in zip(parts, names, strict=True):
        if len(own & names[0]) * 2 < min(len(own), len(names[0])):
            raise HeldoutError(
                f"{parts[0].source} and {part.source} share few or none of their columns, so they are not "
                f"parts of one table. Narrow the glob '{source}'."
            )
    rows = sum(part.frame.height for part in parts)
    held = sum(part.frame.height * part.frame.width for part in parts)
    if limits.is_too_sparse(rows * len(set().union(*names)), held):
        raise HeldoutError(f"The files of '{source}' have ever new columns. Give them all the same ones.")


def _read_bytes(data: bytes, source: str, reading: Reading, target: str | None, as_typed: bool) -> Cells:
    size, data = len(data), unpacked(data, source)
    if data.startswith(b"PAR1"):
        return typed_cells(read_parquet(data, size, source), source, "Parquet")
    if data.startswith(b"ARROW1"):
        return typed_cells(read_arrow(data, size, source), source, "Arrow")
    if data.startswith(b"\xff\xff\xff\xff"):
        return typed_cells(read_arrow_stream(data, size, source), source, "Arrow")
    if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, source, reading, target)
    if cells := read_statistical(data, size, source, reading.encoding, target):
        return cells
    refuse_binary_format(data, source)
    data, notes = as_utf8(data, source, reading.encoding)
    refuse_text_format(data, source)
    if is_arff(data):
        return read_arff(data, size, source).noting(*notes)
    if re.match(rb'\s*(?:\{\s*["}]|\[\s*[\[{\]])', data) or source.lower().endswith((".json", ".jsonl")):
        return read_json(data, size, source).noting(*notes)
    return read_delimited(data, size, source, reading, target, as_typed).noting(*notes)
