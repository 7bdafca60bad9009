"""The files of a corpus, and the format that each one's name gives it."""

import glob
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

import polars as pl

from heldout.contamination.reading.saved_datasets import is_side_file
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables.cells import listed
from heldout.tables.folders import not_found
from heldout.tables.packing import HEAD_BYTES, PACKED_SUFFIXES, members, unpacking
from heldout.tables.read import read_cells

_LONGEST_SHOWN = 255  # characters of a source that names no file
_FORMATS = {
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".json": "JSON",
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".arrow": "Arrow",
    ".arrows": "Arrow",
    ".feather": "Arrow",
    ".csv": "CSV",
    ".tsv": "CSV",
}


@dataclass(frozen=True)
class CorpusFile:
    name: str  # as the user would write it
    source: Path | pl.DataFrame

    @property
    def format(self) -> str:
        if not isinstance(self.source, Path):
            return "a frame"
        path = Path(self.name.lower())
        if path.suffix == ".zip" and zipfile.is_zipfile(self.source):
            with zipfile.ZipFile(self.source) as archive:
                path = Path(next(iter(members(archive)), "").lower())
        elif path.suffix in PACKED_SUFFIXES:
            path = path.with_suffix("")
        return _FORMATS.get(path.suffix, "plain text")

    @property
    def size(self) -> int:
        return (
            self.source.stat().st_size if isinstance(self.source, Path) else int(self.source.estimated_size())
        )

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        assert isinstance(self.source, Path)
        with self.source.open("rb", HEAD_BYTES) as file:
            yield unpacking(cast(io.BufferedReader, file), self.size, self.name)


def corpus_files(sources: Sequence[Any], aside: Sequence[Path] = ()) -> tuple[list[CorpusFile], list[str]]:
    """The files that paths, folders and globs name, each once, and notes on any that were left out.

    A folder or a glob does not bring in the files `aside`: the benchmark would be found in itself.
    """
    files: dict[Path | int, CorpusFile] = {}
    own = {path.resolve() for path in aside}
    hidden, skipped, beside = [], [], []
    for position, source in enumerate(sources):
        if not isinstance(source, str | PathLike):
            name = "the frame" if len(sources) == 1 else f"the frame in place {position + 1}"
            files[position] = CorpusFile(name, read_cells(source, Reading()).frame)
            continue
        given = Path(source).expanduser()
        for path in expanded(given):
            if given.is_dir() and any(part[0] == "." for part in path.relative_to(given).parts):
                hidden.append(str(path))
            elif path != given and path.resolve() in own:
                skipped.append(str(path))
            elif path != given and is_side_file(path):
                beside.append(str(path))
            else:
                files.setdefault(path.resolve(), CorpusFile(str(path), path.resolve()))
    left_out = {
        "hidden files": hidden,
        "this run's own files": skipped,
        "a saved dataset's side files": beside,
    }
    notes = [f"Left {what} out of the corpus: {listed(names)}." for what, names in left_out.items() if names]
    if not files:
        raise HeldoutError(
            " ".join(["The corpus is empty: it has no files.", *notes, "Name the training text."])
        )
    return list(files.values()), notes


def expanded(source: str | PathLike[str]) -> list[Path]:
    """The files that a source names. A string that names none may be the training text itself."""
    name = str(source)
    try:
        return _files_at(Path(source).expanduser())
    except (HeldoutError, OSError, RuntimeError, ValueError) as error:
        if len(name) > _LONGEST_SHOWN or "\n" in name:
            problem = f"There is no file '{' '.join(name[:40].split())}…'."
        elif isinstance(error, HeldoutError):
            problem = str(error)
        else:
            problem = f"'{name}' cannot be read ({getattr(error, 'strerror', None) or error})."
        if isinstance(source, str) and (len(name) > _LONGEST_SHOWN or len(name.split()) > 1):
            problem += ' To search texts themselves from Python, pass {"text": [...]} as the corpus.'
        raise HeldoutError(problem) from None


def _files_at(path: Path) -> list[Path]:
    if path.exists() and not path.is_dir():
        return [path]
    pattern = f"{glob.escape(str(path))}/**" if path.is_dir() else str(path)
    # Path.glob takes no absolute pattern, and follows no link to a folder.
    names = glob.glob(pattern, recursive=True, include_hidden=path.is_dir())  # noqa: PTH207
    found = sorted(Path(name) for name in names if not Path(name).is_dir())
    if not found and path.is_dir():
        raise HeldoutError(f"The corpus folder '{path}' is empty. Name the training text.")
    if not found:
        raise not_found(path)
    return found
