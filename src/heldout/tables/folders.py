"""Which of a folder's files are its Parquet partitions, and what to say of the others."""

import re
from pathlib import Path

from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import listed

_PARQUET = r"(?i)\.(?:parquet|parq|pq)"
_CODEC = r"(?:\.(?:gzip|gz|snappy|zstd?|lz4|br|brotli))?"
_UNFINISHED = r"[._].*(?:tmp|temp|part|partial|inprogress|incomplete|crdownload|copying)(?![a-z])"


def has_parquet_name(file: Path) -> bool:
    return bool(re.search(rf"{_PARQUET}{_CODEC}$", file.name))


def visible_files(folder: Path) -> list[Path]:
    """Writers keep their markers and checksums under names that start with a point or an underscore."""
    return [file for file in folder.rglob("*") if file.name[0] not in "._" and file.is_file()]


def unread_notes(folder: Path) -> list[str]:
    """Names the files that are left out, so that part of the data never passes for the whole."""
    others = sorted(file.relative_to(folder) for file in visible_files(folder) if not has_parquet_name(file))
    if unfinished := [str(file) for file in others if re.search(_PARQUET + _UNFINISHED, file.name)]:
        raise HeldoutError(
            f"The folder '{folder}' seems to be only partly written: it holds {listed(unfinished)}. "
            "Let the writing finish, or remove what is left of it."
        )
    shown = [str(file) for file in others if not any(part[0] in "._" for part in file.parts)]
    return [f"Not read from '{folder}', for want of a Parquet name: {listed(shown)}."] if shown else []
