"""Times in Parquet and Arrow that Polars does not read rightly by itself."""

import base64
import io
import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError

# In an Arrow schema, a string follows its length.
_OFFSET_ZONE = re.compile(rb"\x06\x00\x00\x00[-+]\d\d:(?!00)\d\d")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


def allow_offsets(arrow_schema: bytes) -> None:
    """Polars panics at a zone such as +05:30, unless told not to. It stays told: other threads may be reading."""
    if _OFFSET_ZONE.search(arrow_schema):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def scan_parquet(source: bytes | Path) -> pl.LazyFrame:
    """One file, in any zone, and with the times of Spark and Hive that nanoseconds cannot reach."""
    scan = partial(pl.scan_parquet, source, glob=False, hive_partitioning=False)
    metadata = pl.read_parquet_metadata(io.BytesIO(source) if isinstance(source, bytes) else source)
    if arrow_schema := metadata.get("ARROW:schema"):
        allow_offsets(base64.b64decode(arrow_schema))
        return scan()
    stored = scan().collect_schema()
    fine = [name for name, kind in stored.items() if kind == pl.Datetime("ns")]
    if not fine:
        return scan()
    # Only INT96, their type, can be read in microseconds with no cast, and only by a recent Polars.
    coarse = scan(schema={**stored, **dict.fromkeys(fine, pl.Datetime("us"))})
    try:
        coarse.head(1).collect()
    except pl.exceptions.SchemaError:
        for column in scan().select(pl.selectors.datetime("ns")).collect():
            _check_did_not_overflow(column)
        return scan()
    return coarse


def _check_did_not_overflow(times: pl.Series) -> None:
    """Whole microseconds that overflow stop at the limit, or wrap around by 2**64 to a multiple of 8."""
    counts = times.alias("").cast(pl.Int64)
    odd = counts.filter(counts % 1000 != 0)
    if len(odd) and ((odd % 8 == 0) | (odd >= 2**63 - 1) | (odd <= 1 - 2**63)).all():
        raise HeldoutError(
            f"The column '{times.name}' seems to have times before 1677 or after 2262, which this version of "
            "Polars misreads. Upgrade Polars, or save the times in microseconds."
        )


def without_extension(column: pl.Series) -> pl.Series:
    """The values behind a type that a library has added to Arrow. pandas' periods become text or dates."""
    kind: Any = column.dtype  # An older Polars has no such types, and gives the values itself.
    if not hasattr(kind, "ext_name"):
        return column
    stored: pl.Series = column.ext.storage()
    if kind.ext_name() != "pandas.period":
        return stored
    unit, _, end = json.loads(kind.ext_metadata())["freq"].partition("-")
    count = pl.first()  # of periods since 1970
    if unit in ("M", "Q"):
        parts, mark = (12, "M") if unit == "M" else (4, "Q")
        times = pl.format("{}{}{}", 1970 + count // parts, pl.lit(mark), count % parts + 1)
    elif unit == "W":
        first = 7 * count - 10 + _WEEKDAYS.index(end)
        times = pl.format("{}/{}", first.cast(pl.Date), (first + 6).cast(pl.Date))
    else:
        times = {"D": count.cast(pl.Date), "Y": count + 1970}.get(unit, count)
    return stored.to_frame().select(times).to_series()
