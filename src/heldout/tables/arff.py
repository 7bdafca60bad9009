"""Weka's ARFF files, read by SciPy."""

import csv
import io
import re
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables import limits
from heldout.tables.cells import Cells
from heldout.tables.formats import not_read
from heldout.tables.stored import typed_cells

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_AS_CSV = "Save it as CSV."


def is_arff(data: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\s*+%[^\n]*+)*+\s*+@relation\s", data))


def read_arff(data: bytes, file_bytes: int, source: str) -> Cells:
    from scipy.io.arff import ArffError, loadarff

    limits.check_cells(data.count(b",") + data.count(b"\n"), file_bytes, source)
    # SciPy holds levels as ASCII.
    text = data.decode().encode("ascii", "xmlcharrefreplace").decode().replace("\r\n", "\n")
    try:
        records, declared = loadarff(io.StringIO(_prepared(text, source)))
    except NotImplementedError:
        raise not_read(source, "ARFF with string attributes", _AS_CSV) from None
    except (ArffError, ValueError, csv.Error) as error:
        reason = revealed(str(error).partition("\n")[0][:200])
        raise HeldoutError(
            f"{source} cannot be read as ARFF ({reason}). Mend it, or save it as CSV."
        ) from None
    if "relational" in declared.types():
        raise not_read(source, "ARFF with relational attributes", _AS_CSV)
    columns = [_column(_restored(name.strip("'\"")), records[name][1:]) for name in declared.names()]
    return typed_cells(pl.DataFrame(columns), source, "ARFF")


def _prepared(text: str, source: str) -> str:
    """The text with a first row of missing values: SciPy learns from that row alone how values are quoted."""
    found = re.search(r"(?im)^@data\b.*\n", text)
    if found is None:
        raise HeldoutError(f"{source} is ARFF with no rows beneath a line @data. Check the export.")
    header, body = text[: found.end()], text[found.end() :]
    width = len(re.findall(r"(?im)^[ \t]*@attribute\s", header))
    limits.check_columns(width, source)
    quote = ""
    for line, row in enumerate(io.StringIO(body), header.count("\n") + 1):
        if row.startswith("{"):
            raise not_read(source, "sparse ARFF", _AS_CSV)
        if row.startswith("%") or row.isspace():
            continue
        quote = quote or next((value[0][0] for value in _QUOTED.finditer(row)), "")
        # SciPy would pass over values too many.
        if (values := _QUOTED.sub("", row).count(",") + 1) != width:
            raise HeldoutError(
                f"{source}, line {line}: there are {values} values, but the ARFF header has {width} attributes. "
                "Correct the line."
            )
    return header + ", ".join([f"{quote}?{quote}"] * width) + "\n" + body


def _column(name: str, values: Any) -> pl.Series:
    if values.dtype.kind == "S":
        levels = [None if value == b"?" else _restored(value.decode()) for value in values]
        return pl.Series(name, levels, pl.String)
    return pl.Series(name, values.astype("datetime64[us]" if values.dtype.kind == "M" else float))


def _restored(text: str) -> str:
    return re.sub(r"&#(\d{3,7});", lambda number: chr(int(number[1])), text)
