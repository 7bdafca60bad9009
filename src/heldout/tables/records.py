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
from heldout.tables.cells import Cells, column_names, counted, from_objects, listed, one_after_another
from heldout.tables.table import Places

_BATCH_RECORDS = 20_000


def read_json(data: bytes, file_bytes: int, source: str) -> Cells:
    limits.check_cells(data.count(b",") + data.count(b"\n"), file_bytes, source)
    lines: list[int] = []
    named_lines = source.lower().endswith((".jsonl", ".ndjson")) and not re.match(rb"\s*\[", data)
    if named_lines or re.match(rb"\s*\{[^\n]*\}\s*\n\s*\S", data):
        frame = from_records(_lines(data, source, lines), source)
        places = Places(("line",), np.zeros(len(lines), np.int64), np.array(lines, np.int64))
    else:
        frame = from_records(_records(_parsed(data, source, 1), source), source)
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


def _ever_new_keys(source: str, records: int, keys: int) -> HeldoutError:
    return HeldoutError(
        f"{source} has {keys:,} different keys in {records:,} records, so nearly every cell would be empty. "
        "Give all records the same keys, and write names or ids as values."
    )


def _records(document: Any, source: str) -> Iterable[Any]:
    """The records of a list, of an object that wraps one, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = {key: value for key, value in document.items() if value and isinstance(value, list)}
    tables = {key: rows for key, rows in lists.items() if isinstance(rows[0], dict)}
    if len(tables) == 1:
        return next(iter(tables.values()))
    if tables and len(tables) == len(lists):
        raise HeldoutError(f"{source} holds several tables: {listed(list(tables))}. Save each as a file.")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return (dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"])
    if values and all(isinstance(value, list) for value in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdecimal() for key in document) and not all(key.isdecimal() for key in values[0]):
            return values
        keys = dict.fromkeys(key for column in values for key in column)
        if limits.is_too_sparse(len(keys) * len(values), sum(map(len, values))):
            raise _ever_new_keys(source, len(values), len(keys))
        return ({name: column.get(key) for name, column in document.items()} for key in keys)
    return [document]


def from_records(records: Iterable[Any], source: str) -> pl.DataFrame:
    frames = []
    names: dict[str, None] = {}
    remaining, rows, values = iter(records), 0, 0
    while batch := [_flat(record, source) for record in islice(remaining, _BATCH_RECORDS)]:
        names |= dict.fromkeys(name for record in batch for name in record)
        limits.check_columns(len(names), source)
        rows, values = rows + len(batch), values + sum(map(len, batch))
        if limits.is_too_sparse(rows * len(names), values):
            raise _ever_new_keys(source, rows, len(names))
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
