"""Followers of the calls that read a table."""

import os
import re
from typing import Any

import numpy as np

from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.hooks.snapshots import is_table
from heldout.tracing.log import Read


def read(call: Call) -> Following:
    """A workbook or a web page gives several tables, and each is a read."""
    result = yield
    path = _path(call.at(0))
    if type(result) is dict and all(map(is_table, result.values())):
        return {name: _steered(call, table, path) for name, table in result.items()}
    if type(result) is list and all(map(is_table, result)):
        return [_steered(call, table, path) for table in result]
    return _steered(call, result, path)


def read_part(call: Call) -> Following:
    """An array of an archive, or a chunk of a file."""
    result = yield
    source = vars(call.args[0])
    name = "load" if call.name == "__getitem__" else "read_csv"
    return _steered(call, result, _path(source.get("fid") or source.get("f")), name)


def collect(call: Call) -> Following:
    """A lazy frame is read when it is collected, if its plan begins at a file."""
    result = yield
    if scan := re.search(r"(\w+) SCAN (?:\[(.*?)[\],])?", call.args[0].explain(optimized=False)):
        return _steered(call, result, _path(scan[2]), f"scan_{scan[1].lower()}")
    return None


def _steered(call: Call, result: Any, path: str | None, name: str | None = None) -> Any:
    if not is_table(_table_and_target(result)[0]):
        return result
    number = next(call.recorder.reads)
    result = call.recorder.steering.read(number, result)
    table, target = _table_and_target(result)
    table, target = call.snapshot(table), call.optional(target)
    call.log(Read, name or call.name, table=table, target=target, path=path, number=number)
    return result


def _table_and_target(result: Any) -> tuple[Any, Any]:
    if isinstance(result, tuple) and len(result) > 1:
        table, target = result[:2]
    elif isinstance(result, dict):
        table, target = result.get("data"), result.get("target")
    else:
        return result, None
    if isinstance(table, list):  # of texts
        table = np.fromiter(table, dtype=object)
    is_paired = is_table(table) and is_table(target) and table.shape[0] == target.shape[0]
    return table, target if is_paired else None


def _path(source: Any) -> str | None:
    """Only that of a file: a query or an address may hold a password."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    is_file = isinstance(name, str | os.PathLike) and os.path.isfile(name)  # noqa: PTH113, which never raises
    return os.fspath(name) if is_file else None  # type: ignore[arg-type]
