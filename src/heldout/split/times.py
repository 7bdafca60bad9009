"""Points and lengths of time that the user typed, on the scale of `Table.numbers`."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from heldout.schema.errors import HeldoutError
from heldout.tables.table import Table

_DAYS = {"s": 1 / 86_400, "min": 1 / 1_440, "h": 1 / 24, "d": 1.0, "": 1.0, "w": 7.0}


def point_in_time(table: Table, column: str, text: str, date_format: str | None) -> float:
    if table.types[column] == "number":
        with suppress(ValueError):
            if math.isfinite(value := float(text)):
                return value
        raise HeldoutError(f"`test_from` must be a number, as '{column}' holds numbers, not '{text}'.")
    moment = _moment(text.strip(), date_format)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / 86_400


def _moment(text: str, date_format: str | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    for form in filter(None, [date_format, "%Y-%m", "%Y"]):
        with suppress(ValueError):
            return datetime.strptime(text, form)
    raise HeldoutError(
        f"`test_from` must be a date written as 2024-03-31, or in `date_format`, not '{text}'."
    )


def length_of_time(table: Table, column: str, text: str, setting: str) -> float:
    """A plain number is in the column's own unit, which for dates is days."""
    units = _DAYS if table.types[column] == "time" else {"": 1.0}
    parts = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", text.strip().lower())
    if parts and parts[2] in units:
        return float(parts[1]) * units[parts[2]]
    wanted = "a length such as 30s, 15min, 12h, 7d or 2w" if len(units) > 1 else "a number, 0 or more"
    raise HeldoutError(f"`{setting}` for '{column}' must be {wanted}, not '{text}'.")
