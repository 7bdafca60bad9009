"""JSON Lines, and JSON documents that hold a table."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.tables import limits
from heldout.tables.cells import Cells, column_names, counted, from_objects, one_after_another
from heldout.tables.table import Places

_BATCH_RECORDS = 20_000


def read_json(data: bytes, source: str) -> Cells:
    lines: list[int] = []
    if re.match(rb"\s*\{[^\n]*\}\s*\n\s*\S", data) or source.lower().endswith((".jsonl", ".ndjson")):
        frame = from_records(_lines(data, source, lines), source)
        places = Places(("line",), np.zeros(len(lines), np.int64), np.array(lines, np.int64))
    else:
        frame = from_records(_records(_parsed(data, source, 1)), source)
        places = counted("record", frame.height, 1)
    names, notes = column_names(frame.columns)
    frame.columns = names
    return Cells(frame, places, source, (f"Read as {'JSON Lines' if lines else 'JSON records'}.", *notes))


def _lines(data: bytes, source: str, lines: list[int]) -> Iterator[Any]:
    for line, text in enumerate(io.BytesIO(data), 1):
        if text.strip():
            lines.append(line)
            yield _parsed(text.rstrip(), source, line)


def _parsed(text: bytes, source: str, line: int) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{source}, line {line + error.lineno - 1}"
        raise HeldoutError(f"{place}: this is not valid JSON ({error.msg}). Correct the line.") from None
    except RecursionError:
        raise _too_deep(source) from None
    if text.count(b"{") + text.count(b"[") > limits.JSON_DEPTH:
        level = [value]
        for _ in range(limits.JSON_DEPTH):
            inner = (item.values() if isinstance(item, dict) else item for item in level)
            level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if level:
            raise _too_deep(source)
    return value


def _too_deep(source: str) -> HeldoutError:
    return HeldoutError(f"{source} is nested more than {limits.JSON_DEPTH} deep. Flatten it into records.")


def _records(document: Any) -> Iterable[Any]:
    """The records of a list, of an object that wraps one, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    wrapped = [value for value in values if value and isinstance(value, list) and isinstance(value[0], dict)]
    if len(wrapped) == 1:
        return wrapped[0]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return (dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"])
    if values and all(isinstance(value, list) for value in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdecimal() for key in document) and not all(key.isdecimal() for key in values[0]):
            return values
        keys = dict.fromkeys(key for column in values for key in column)
        return ({name: column.get(key) for name, column in document.items()} for key in keys)
    return [document]


def from_records(records: Iterable[Any], source: str) -> pl.DataFrame:
    frames = []
    names: dict[str, None] = {}
    remaining = iter(records)
    while batch := [_flat(record, source) for record in islice(remaining, _BATCH_RECORDS)]:
        names |= dict.fromkeys(name for record in batch for name in record)
        limits.check_columns(len(names), source)
        columns = {name: from_objects(name, [record.get(name) for record in batch]) for name in names}
        frames.append(pl.DataFrame(columns))
    return one_after_another(frames)


def _flat(record: Any, source: str, prefix: str = "") -> dict[str, Any]:
    if not isinstance(record, dict):
        raise HeldoutError(f'{source} does not hold records. Give objects such as {{"x": 1, "y": 2}}.')
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, source, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat
