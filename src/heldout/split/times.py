"""Points and lengths of time that the user typed, on the scale of `Table.numbers`."""

import math
from contextlib import suppress
from datetime import UTC, datetime

from heldout.match.tolerances import length_of_time
from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Table

__all__ = ["length_of_time", "point_in_time"]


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
