"""Which files a path, a folder or a glob names, and what the folders' own names add to them."""

import glob
import re
from collections.abc import Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tables.cells import as_text, listed
from heldout.tables.formats import not_read

_PARQUET = r"(?i)\.(?:parquet|parq|pq)"
_CODEC = r"(?:\.(?:gzip|gz|snappy|zstd?|lz4|br|brotli))?"
_UNFINISHED = r"[._].*(?:tmp|temp|part|partial|inprogress|incomplete|crdownload|copying)(?![a-z])"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_DELTA_LOG = "_delta_log"
# These keep deleted and replaced rows among their files, and a log of which count.
_LOGGED_TABLES = {
    "metadata/*.metadata.json*": "an Iceberg table",
    ".hoodie": "a Hudi table",
    "snapshot/snapshot-[0-9]*": "a Paimon table",
    "_versions/*.manifest": "a Lance table",
}


def _has_parquet_name(file: Path) -> bool:
    return bool(re.search(rf"{_PARQUET}{_CODEC}$", file.name))


def is_parquet_part(file: Path) -> bool:
    """Hive and Athena write Parquet files with no suffix."""
    if file.suffix or not file.is_file():  # A pipe can be read only once.
        return _has_parquet_name(file)
    with file.open("rb") as opened:
        return opened.read(4) == b"PAR1"


def is_delta(folder: Path) -> bool:
    return (folder / _DELTA_LOG).is_dir()


def input_files(source: Any) -> list[Path]:
    """The files that a path, a Parquet folder or a glob names. Frames and standard input name none."""
    if not isinstance(source, str | PathLike) or str(source) == "-":
        return []
    path = Path(source).expanduser()
    if path.is_dir():
        found = [file for file in _visible_files(path) if is_parquet_part(file)]
    elif path.exists():
        return [path]
    else:
        root = _root(path)
        # Path.glob takes no absolute pattern.
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        found = [
            file
            for file in matches
            if file.is_file() and all(part in path.parts for part in _hidden_parts(file.parent, root))
            if file.name != "_SUCCESS"
        ]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _root(path: Path) -> Path:
    """The folder that the user named: for a glob, what stands before its first wildcard."""
    if path.exists():
        return path if path.is_dir() else path.parent
    return Path(*takewhile(lambda part: not re.search(r"[*?\[]", part), path.parts))


def _hidden_parts(path: Path, root: Path) -> list[str]:
    """Writers keep markers, checksums and unfinished work under names that start with a point or an underscore."""
    return [part for part in path.parts[len(root.parts) :] if re.match(r"\.|_[^=]*$", part)]


def _visible_files(folder: Path) -> list[Path]:
    """Linked folders count, unless they lead back to what is read anyway."""
    found, roots, reached = [], [folder], [folder.resolve()]
    for root in roots:
        for path in sorted(path for path in root.rglob("*") if not _hidden_parts(path, folder)):
            if path.is_file():
                found.append(path)
            elif path.is_symlink() and path.is_dir():
                real = path.resolve()
                if not any(real.is_relative_to(each) or each.is_relative_to(real) for each in reached):
                    roots.append(path)
                    reached.append(real)
    return found


def not_found(path: Path) -> HeldoutError:
    if path.is_dir():
        suffix = next((file.suffix for file in sorted(_visible_files(path)) if file.suffix), ".csv")
        return HeldoutError(
            f"The folder '{path}' has no Parquet files. Name a file, or a glob: '{path}/**/*{suffix}'."
        )
    if re.match(r"\w{2,}:/", path.as_posix()):
        return HeldoutError("Addresses are not fetched. Download the table, and give the file's path.")
    nearby = [file.name for file in path.parent.glob("*") if file.is_file()]
    hint = suggestion(path.name, nearby)
    return HeldoutError(f"There is no file '{path}'. {hint if hint.endswith('?') else 'Check the path.'}")


def refuse_logged_tables(path: Path, files: Sequence[Path]) -> None:
    """Refuse a folder or a glob whose files belong to a table that must be read by its log."""
    if path.is_file():
        return
    folders = {folder for file in files if _has_parquet_name(file) for folder in file.resolve().parents}
    for folder in sorted({path, *folders}):
        if is_delta(folder):
            raise HeldoutError(
                f"'{folder}' is a Delta table, whose files also hold deleted rows. Name that folder itself."
            )
        for sign, what in _LOGGED_TABLES.items():
            if any(folder.glob(sign)):
                raise not_read(f"'{folder}'", what, "Export its current rows as plain Parquet.")


def unread_notes(folder: Path) -> list[str]:
    """Names the files that are left out, so that part of the data never passes for the whole."""
    others = sorted(
        str(file.relative_to(folder)) for file in _visible_files(folder) if not is_parquet_part(file)
    )
    if unfinished := [name for name in others if re.search(_PARQUET + _UNFINISHED, Path(name).name)]:
        raise HeldoutError(
            f"The folder '{folder}' seems to be only partly written: it holds {listed(unfinished)}. "
            "Let the writing finish, or remove what is left of it."
        )
    hidden = {
        part
        for file in folder.rglob("*")
        if _has_parquet_name(file)
        for part in _hidden_parts(file, folder)[:1]
    }
    reasons = {"for want of a Parquet name": others, "as hidden or temporary": sorted(hidden)}
    return [f"Not read from '{folder}', {why}: {listed(names)}." for why, names in reasons.items() if names]


def folder_columns(path: Path, files: Sequence[Path]) -> list[list[pl.Series]]:
    """For each file, the values that the `name=value` folders beneath the given one hold for all its rows."""
    depth = len(_root(path).parts)
    parts = [[part.partition("=") for part in file.parent.parts[depth:]] for file in files]
    keys = [{unquote(name): unquote(value) for name, sign, value in own if name and sign} for own in parts]
    if odd := next((file for file, own in zip(files, keys, strict=True) if set(own) != set(keys[0])), None):
        raise HeldoutError(
            f"'{files[0]}' and '{odd}' are not partitioned by the same columns. Move out what is no part of the table."
        )
    columns = [_key_column([own[name] for own in keys]).alias(name) for name in keys[0]]
    return [[column.slice(at, 1) for column in columns] for at in range(len(files))]


def _key_column(values: list[str]) -> pl.Series:
    text = pl.Series([None if value in ("", _NO_VALUE) else value for value in values], dtype=pl.String)
    whole = text.cast(pl.Int64, strict=False)
    if whole.count() == text.count():
        return whole
    # Only where nothing is lost: the week 2021.10 is not the number 2021.1.
    for column in (text.cast(pl.Float64, strict=False), text.str.to_date("%Y-%m-%d", strict=False)):
        if (as_text(column).eq_missing(text) | column.cast(pl.String).eq_missing(text)).all():
            return column
    return text


def with_folder_columns(frame: pl.DataFrame, values: Sequence[pl.Series]) -> pl.DataFrame:
    """Some writers keep such a column in the files as well, and there it has its true type."""
    absent = [value for value in values if value.name not in frame.columns]
    return frame.hstack([value.new_from_index(0, frame.height) for value in absent])


def check_same_columns(labels: Sequence[str], schemas: Sequence[pl.Schema]) -> None:
    first = schemas[0]
    for label, own in zip(labels, schemas, strict=True):
        if differing := [name for name in {**first, **own} if own.get(name) != first.get(name)]:
            raise HeldoutError(
                f"The partitions {labels[0]} and {label} differ in the columns {listed(differing)}. "
                "Write them all with the same columns and types."
            )
