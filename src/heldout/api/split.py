"""Write the train and test files of `heldout split`."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from heldout.api.boundary import guarded
from heldout.api.config import combine
from heldout.api.files import check_outputs, replacing
from heldout.api.frame_files import Writer, write_frame
from heldout.api.inputs import files_read
from heldout.jobs.split import cells_to_split, run_split
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.splitting import SplitSettings
from heldout.tables import Cells


@guarded()
def write_split(data: str, folder: Path, config: Path | None, given: Mapping[str, Any]) -> list[str]:
    """Write both files or neither, and say what was done."""
    settings = SplitSettings.parse(combine(SplitSettings, config, given))
    cells = cells_to_split(data, settings)
    suffix, write = _form(data, cells)  # Only the content tells the files' names.
    paths = [folder / f"{side}{suffix}" for side in ("train", "test")]
    check_outputs(paths, files_read(data, config, {}))
    parts = run_split(data, cells, settings)
    files = dict(zip(paths, (parts.train, parts.test), strict=True))
    with ExitStack() as written:
        for path, frame in files.items():
            try:
                write_frame(frame, write, written.enter_context(replacing(path)))
            except pl.exceptions.PolarsError as error:
                raise HeldoutError(f"Could not write {path} ({error}).") from None
    return [
        *parts.notes,
        *(f"Wrote {words.count(len(frame), 'row')} to {path}" for path, frame in files.items()),
    ]


def _form(data: str, cells: Cells) -> tuple[str, Writer]:
    """The input's own form where we can write it, and else the nearest that changes no value."""
    if {".json", ".jsonl", ".ndjson"} & set(Path(data.lower()).suffixes):
        return ".jsonl", pl.DataFrame.write_ndjson
    if cells.separator is None and (cells.has_schema or _would_become_formulas(cells.frame)):
        return ".parquet", pl.DataFrame.write_parquet
    separator = (cells.separator or "").strip(" ") or ","
    return ".tsv" if separator == "\t" else ".csv", partial(pl.DataFrame.write_csv, separator=separator)


def _would_become_formulas(frame: pl.DataFrame) -> bool:
    """Text that a workbook holds as text, but that a spreadsheet would run if it came from a CSV file."""
    texts = [pl.Series(frame.columns), *(column.alias("") for column in frame if column.dtype == pl.String)]
    return any(
        (text.str.contains(r"^[=+\-@].") & text.cast(pl.Float64, strict=False).is_null()).any()
        for text in texts
    )
