"""Stata, SPSS and SAS files, read by pyreadstat."""

import io
import re
from functools import partial
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables import limits
from heldout.tables.cells import Cells, listed, matching
from heldout.tables.formats import from_extra, not_read
from heldout.tables.stored import typed_cells

# How each begins, its name, and pyreadstat's function for it.
_FORMATS = (
    (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "Stata", "read_dta"),
    (rb"\$FL[23]@\(#\)", "SPSS", "read_sav"),
    (rb".{40}ASCII SPSS PORT FILE", "SPSS", "read_por"),
    (rb"\0{12}\xc2\xea\x81\x60", "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS", "read_xport"),
)


def read_statistical(
    data: bytes, file_bytes: int, source: str, encoding: str | None, target: str | None
) -> Cells | None:
    """None if the data are in none of these formats."""
    known = next((known for known in _FORMATS if re.match(known[0], data, re.DOTALL)), None)
    if known is None:
        return None
    _, kind, reader = known
    if reader == "read_xport" and data.count(b"HEADER RECORD*******MEMB") > 1:
        raise not_read(source, "a SAS transport file of several tables", "Export one table alone.")
    library = from_extra("pyreadstat", "readstat", source, f"a file of {kind}")
    options = {"encoding": encoding} if encoding and reader != "read_por" else {}
    read = partial(getattr(library, reader), output_format="polars", **options)
    try:
        _, stated = read(io.BytesIO(data), metadataonly=True)  # It makes room for the rows that are stated.
        limits.check_typed_cells((stated.number_rows or 0) * stated.number_columns, file_bytes, source)
        frame, about = read(io.BytesIO(data))
    except (library.ReadstatError, library.PyreadstatError, OverflowError) as error:
        raise HeldoutError(
            f"{source} cannot be read as a file of {kind} ({revealed(str(error))}). "
            "Set `encoding` if its text is the cause, or else save it again."
        ) from None
    frame, notes = _labelled(frame, about.variable_value_labels, matching(target, frame.columns))
    return typed_cells(frame, source, f"a file of {kind}").noting(*notes)


def _labelled(
    frame: pl.DataFrame, labels: dict[str, dict[Any, str]], target: str | None
) -> tuple[pl.DataFrame, list[str]]:
    """Codes as their labels, in the columns where each has one of its own."""
    replaced, kept = [], []
    for name, known in labels.items():
        column = frame[name]
        levels = {code: known.get(code) for code in column.drop_nulls().unique()}
        if name != target and levels and len(set(levels.values()) - {None}) == len(levels):
            replaced.append(column.replace_strict(levels, return_dtype=pl.String).cast(pl.Categorical))
        elif any(levels.values()):
            kept.append(name)
    notes = (
        [f"Codes were read as their labels: {listed([new.name for new in replaced])}."] if replaced else []
    )
    if kept:
        notes.append(
            f"Labelled codes were kept as values: {listed(kept)}. Give any for no answer as `missing`."
        )
    return frame.with_columns(replaced), notes
