"""The periods by which new rows are followed: those of the calendar where there is one."""

from collections.abc import Callable

import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.examples import shown_cell
from heldout.monitoring.record import Change
from heldout.stats.bands import bands_like
from heldout.tables.table import Table

_MOST_PERIODS = 24
_ROWS_A_PERIOD = 30
_BANDS = 12
_CALENDAR = ("1h", "1d", "1w", "1mo", "1q", "1y")


def periods_of(table: Table, time: str, rows: Ints) -> dict[str, Bools]:
    """Which rows of the table lie in each period of these `rows`. Empty if they make fewer than two."""
    times = table.numbers(time)
    rows = rows[~np.isnan(times[rows])]
    most = min(_MOST_PERIODS, len(rows) // _ROWS_A_PERIOD)
    if most < 2:
        return {}
    labels = next((each for each in _by_calendar(table, time) if len(np.unique(each[rows])) <= most), None)
    if labels is None or not np.ptp(labels[rows]):
        labels = bands_like(times[rows], times, min(most, _BANDS))
    periods = {}
    for label in np.unique(labels[rows]):
        own = rows[labels[rows] == label]
        first, last = (shown_cell(table, own[at], time) for at in (times[own].argmin(), times[own].argmax()))
        if times[own].max() - times[own].min() > 1 and table.types[time] == "time":
            first, last = first[:10], last[:10]
        periods[first if first == last else f"{first} to {last}"] = labels == label
    return periods if len(periods) > 1 else {}


def _by_calendar(table: Table, time: str) -> list[Floats]:
    """Labels for every row, the finest first."""
    if table.types[time] != "time":
        return [table.numbers(time)]
    moments = table.column(time).cast(pl.Datetime("us"))
    return [
        table.numbers(time),
        *(moments.dt.truncate(unit).dt.epoch("s").cast(float).to_numpy() for unit in _CALENDAR),
    ]


def over_periods(
    change_in: Callable[[Ints], Change | None], rows: Ints, parts: dict[str, Ints]
) -> Change | None:
    """What is found in all these rows, or else in the worst of their periods."""
    whole = change_in(rows)
    each = {label: change for label, at in parts.items() if (change := change_in(at))}
    if not each or (whole and len(each) == len(parts)):
        return whole
    worst = max(each.values(), key=lambda change: (not change.may_be_real, change.share))
    # The period in which a fault starts may show it as another kind.
    periods = tuple(label for label, change in each.items() if change.may_be_real == worst.may_be_real)
    if whole and whole.kind == worst.kind and worst.share < 2 * whole.share and 2 * len(periods) < len(parts):
        return whole  # It is everywhere, and only these periods have rows enough to show it.
    return worst.model_copy(update={"periods": periods})
