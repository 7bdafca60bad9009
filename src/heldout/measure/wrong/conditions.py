"""Conditions on a column: which are worth trying, which rows meet them, and how they read."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout.schema import words
from heldout.schema.slices import Condition
from heldout.stats.slice_search import FEWEST_ROWS, Binned
from heldout.tables.table import Table

_RANGES = 20
_FEW_VALUES = 24
_MOST_LEVELS = 40
_BAND_EDGES = 10


class Menu(NamedTuple):
    """The conditions to try on one column, in the order of `binned.members`."""

    column: str
    binned: Binned
    options: list[dict[str, Any]]

    def condition(self, position: int) -> Condition:
        return Condition(column=self.column, **self.options[position])


def menu_of(table: Table, name: str, rows: Ints) -> Menu | None:
    """None if the column does not tell the rows apart."""
    build = _level_options if table.types[name] == "category" else _range_options
    codes, bins, options = build(table, name, rows)
    # Bin 0 holds the missing values. Each option comes with the bins that it takes in.
    if not codes.all():
        options += [({"kind": "missing"}, [0]), ({"kind": "present"}, range(1, bins))]
    if not options or np.ptp(codes) == 0:
        return None
    members = np.zeros((len(options), bins))
    for member, (_, taken) in zip(members, options, strict=True):
        member[taken] = 1
    return Menu(name, Binned(codes, members), [option for option, _ in options])


_Options = list[tuple[dict[str, Any], Sequence[int]]]


def _level_options(table: Table, name: str, rows: Ints) -> tuple[Ints, int, _Options]:
    column = table.column(name).gather(rows)
    levels = [level for level, count in commonest(column, _MOST_LEVELS) if count >= FEWEST_ROWS]
    rare = len(levels) + 1
    known = column.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64) + 1
    codes = known.fill_null(rare).to_numpy() * column.is_not_null().to_numpy()
    options: _Options = [({"kind": "is", "value": level}, [code]) for code, level in enumerate(levels, 1)]
    if len(levels) > 2 or (codes == rare).any():
        options += [
            ({"kind": "is not", "value": level}, [other for other in range(1, rare + 1) if other != code])
            for code, level in enumerate(levels, 1)
        ]
    return codes, rare + 1, options


def _range_options(table: Table, name: str, rows: Ints) -> tuple[Ints, int, _Options]:
    values = table.numbers(name)[rows]
    ordered = np.sort(values[~np.isnan(values)])
    distinct = np.unique(ordered)
    options: _Options = []
    if table.types[name] == "number" and len(distinct) <= _FEW_VALUES:
        cuts = distinct[1:].tolist()
        options += [
            ({"kind": "is", "value": value}, [code]) for code, value in enumerate(distinct.tolist(), 1)
        ]
    else:
        cuts = round_cuts(ordered, _RANGES)
    bins = len(cuts) + 2
    starts = list(enumerate(cuts, 2))  # each cut, after the first bin above it
    if len(distinct) > 2 or not options:
        options += [({"kind": "range", "high": cut}, range(1, code)) for code, cut in starts]
        options += [({"kind": "range", "low": cut}, range(code, bins)) for code, cut in starts]
        edges = starts if len(starts) <= _BAND_EDGES else starts[1::2]
        options += [
            ({"kind": "range", "low": low, "high": high}, range(start, stop))
            for (start, low), (stop, high) in combinations(edges, 2)
        ]
    return np.where(np.isnan(values), 0, np.searchsorted(cuts, values, side="right") + 1), bins, options


def commonest(column: pl.Series, most: int) -> list[tuple[Any, int]]:
    """Values with their counts. Ties go by value, so that every run gives the same."""
    counts = column.drop_nulls().rename("value").value_counts()
    return counts.sort(["count", "value"], descending=[True, False]).head(most).rows()


def round_cuts(ordered: Floats, ranges: int) -> list[float]:
    """Cuts that divide sorted values about evenly: the roundest number near each quantile."""
    if not len(ordered):
        return []
    ends = ordered[((np.arange(ranges) + 0.5) / ranges * len(ordered)).astype(int)].tolist()
    return [roundest(low, high) for low, high in pairwise(ends) if low < high]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    if low < 0 <= high:
        return 0.0
    largest = int(np.log10(max(abs(low), abs(high)))) + 1
    for power in range(largest, max(largest - 16, -300), -1):
        for step in (10.0**power, 10.0**power / 2):
            for near in (round((low / 2 + high / 2) / step), high // step):
                if low < (cut := round(near * step, 1 - power)) <= high:
                    return cut
    return high


def meets(conditions: Sequence[Condition], table: Table, rows: Ints) -> Bools:
    """Which of `rows` meet every condition. The table need not be the one that was searched."""
    inside = np.ones(len(rows), bool)
    for condition in conditions:
        column, kind = table.column(condition.column), condition.kind
        if kind in {"missing", "present"}:
            inside &= column.is_null().to_numpy()[rows] == (kind == "missing")
        elif kind == "range":
            values = table.numbers(condition.column)[rows]
            inside &= values >= (-np.inf if condition.low is None else condition.low)
            inside &= values < (np.inf if condition.high is None else condition.high)
        else:
            same = column == condition.value
            inside &= (same if kind == "is" else ~same).fill_null(False).to_numpy()[rows]
    return inside


def label_of(conditions: Sequence[Condition], table: Table) -> str:
    """Such as "smoker is yes and bmi ≥ 30"."""
    in_order = sorted(conditions, key=lambda condition: condition.kind == "range")
    return " and ".join(_in_words(condition, table) for condition in in_order)


def _in_words(condition: Condition, table: Table) -> str:
    def shown(value: str | float | None) -> str | None:
        if value is None or isinstance(value, str):
            return value
        if table.types[name] != "time":
            return (
                words.exact(value) if float(words.exact(value)) == value else repr(value).removesuffix(".0")
            )
        if table.column(name).dtype == pl.Date:
            value = float(np.ceil(value))
        moment = datetime.fromisoformat("1970-01-01") + timedelta(days=value)
        return str(moment).removesuffix(" 00:00:00")

    name, kind = condition.column, condition.kind
    if kind != "range":
        return f"{name} is {kind}" if condition.value is None else f"{name} {kind} {shown(condition.value)}"
    low, high = shown(condition.low), shown(condition.high)
    if low and high:
        return f"{low} ≤ {name} < {high}"
    return f"{name} ≥ {low}" if low else f"{name} < {high}"
