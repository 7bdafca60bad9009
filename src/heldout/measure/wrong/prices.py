"""Money for each row, from the user's formulas."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import matching
from heldout.tables.formula import evaluate, parse_formula
from heldout.tables.table import fold_name


@once
def mistake_prices(study: Study) -> tuple[Floats, Floats] | None:
    """The price of a miss, and of a false alarm, for each test row. None if the user gave neither."""
    return prices_at(study, study.split.test)


def prices_at(study: Study, rows: Ints) -> tuple[Floats, Floats] | None:
    """The same for any rows of the table."""
    if study.settings.miss_cost is None:
        return None
    return _price(study, "miss_cost", rows), _price(study, "false_alarm_cost", rows)


def priced_columns(study: Study) -> list[str]:
    """Those that the formulas name, besides the target."""
    formulas = {name: getattr(study.settings, name) for name in ("cost", "miss_cost", "false_alarm_cost")}
    names = (
        name
        for setting, text in formulas.items()
        if text
        for name in parse_formula(text, setting).meta.root_names()
    )
    found = (
        matching(name, list(study.table.types))
        for name in names
        if fold_name(name) not in {"actual", "predicted"}
    )
    return [name for name in found if name and name != study.target]


def _price(study: Study, setting: str, rows: Ints) -> Floats:
    prices = amounts(study, setting, rows, {})
    if len(negative := rows[prices < 0]):
        raise HeldoutError(
            f"`{setting}` is negative in {_where(study, negative)}. "
            "Give what the mistake costs beyond the right answer, which is 0 or more."
        )
    return prices


def amounts(study: Study, setting: str, rows: Ints, extra: Mapping[str, Any]) -> Floats:
    """The value of a setting's formula at each of `rows`."""
    values = evaluate(getattr(study.settings, setting), setting, study.table, rows, extra)
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        found = revealed(f"'{values[0]}'")
        raise HeldoutError(f"`{setting}` gives values such as {found}. It must give a number for each row.")
    numbers = values.cast(pl.Float64).to_numpy()
    if len(bad := rows[~np.isfinite(numbers)]):
        cause = "divides by zero or overflows" if np.isinf(numbers).any() else "has no value"
        remedy = "if(actual = 0, 0, ...) or coalesce(..., 0)" if extra else "coalesce(..., 0)"
        raise HeldoutError(
            f"`{setting}` {cause} in {_where(study, bad)}. Say what such rows cost, as in {remedy}."
        )
    return numbers


def _where(study: Study, rows: Ints) -> str:
    kind = "test row" if np.isin(rows, study.planned.test).all() else "row"
    places = [study.table.places.describe(int(row)) for row in np.sort(rows)[:4]]
    return f"{words.count(len(rows), kind)}{', first' * (len(rows) > 4)} at {words.listing(places)}"
