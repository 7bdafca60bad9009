"""What the other series hold at each step, from which an input may be made too."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints
from heldout.measure.past import Past
from heldout.measure.study import Study
from heldout.stats.hindsight.strip import Strip, Used
from heldout.stats.history import History

_MOST_FAMILIES = 4
_ROWS_GLANCED_AT = 20_000
_MOST_LOOKED_UP = 300
_FEWEST_LOOKED_UP = 30
_MOSTLY = 0.9


class Family(NamedTuple):
    """Series that belong together: all of them, or those that share a value of a column, such as their region."""

    column: str | None
    of_series: Ints


class Across:
    def __init__(self, study: Study, past: Past) -> None:
        self._study, self._past = study, past
        self._figures: dict[str | None, tuple[History, pl.DataFrame]] = {}
        self._ranks: dict[str | None, Floats] = {}

    @cached_property
    def families(self) -> list[Family]:
        """The widest first."""
        table, line = self._study.table, self._past.timeline
        if line.series_count < 2:
            return []
        firsts, found = np.unique(line.series, return_index=True)[1], []
        for name in self._study.descriptive:
            values = table.numbers(name)
            if np.array_equal(values, values[firsts][line.series], equal_nan=True):
                members = np.unique(values[firsts], return_inverse=True)[1]
                found += [Family(name, members)] * (0 < int(members.max()) < line.series_count / 2)
        found.sort(key=lambda family: family.of_series.max())
        return [Family(None, np.zeros(line.series_count, np.int64)), *found[:_MOST_FAMILIES]]

    def family_sharing(self, column: Floats) -> Family | None:
        """The widest in which the series have the same value of the column at each step, but for a few near gaps."""
        line, rows = self._past.timeline, self._glanced
        if not len(rows := rows[~np.isnan(column[rows])]):
            return None
        values, (levels, counts) = column[rows], np.unique(column[rows], return_counts=True)
        for family in self.families:
            cells = (
                family.of_series[line.series[rows]] * (line.horizon + 1) + line.ahead[rows]
            ) + 1j * line.steps[rows]
            _, firsts, members = np.unique(cells, return_index=True, return_inverse=True)
            agrees = np.isclose(values, values[firsts][members], rtol=1e-9, atol=0)
            tells = ~agrees | (values != levels[counts.argmax()])
            tells[firsts] = False
            if tells.any() and agrees[tells].mean() >= _MOSTLY:
                return family
        return None

    def along(self, strip: Strip, family: Family, statistic: str) -> Floats:
        """The statistic of the family's values at each place, or how many it has: their "count"."""
        if family.column not in self._figures:
            history, value = self._past.history, pl.col("value")
            cells = {
                "family": family.of_series[history.series],
                "step": history.steps,
                "value": history.values,
            }
            named = {"sum": value.sum(), "mean": value.mean(), "highest": value.max(), "lowest": value.min()}
            named |= {"median": value.median(), "count": value.len().cast(float)}
            figures = pl.DataFrame(cells).group_by("family", "step").agg(**named).sort("family", "step")
            index = History(
                figures["family"].to_numpy(), figures["step"].to_numpy(), figures["sum"].to_numpy()
            )
            self._figures[family.column] = index, figures
        index, figures = self._figures[family.column]
        return index.at(family.of_series[strip.series], strip.steps, figures[statistic].to_numpy())

    def places(self, strip: Strip, family: Family) -> Floats:
        """The rank of each place's value among the family's at its step."""
        history = self._past.history
        if family.column not in self._ranks:
            cells = {
                "family": family.of_series[history.series],
                "step": history.steps,
                "value": history.values,
            }
            ranks = pl.DataFrame(cells).select(pl.col("value").rank().over("family", "step"))
            self._ranks[family.column] = ranks.to_series().to_numpy()
        return history.at(strip.series, strip.steps, self._ranks[family.column])

    def copied_by(self, strip: Strip, column: Floats, own: Floats) -> Used | None:
        """Whether it holds another series' values, as a shift of rows that are sorted by time does."""
        places = strip.sample[~np.isnan(column[strip.sample])]
        places = places[column[places] != own[places]]
        # A value that is common would be found at every step.
        places = places[np.sort(np.unique(column[places], return_index=True)[1])][:_MOST_LOOKED_UP]
        if len(places) < _FEWEST_LOOKED_UP:
            return None
        wanted = pl.DataFrame({"value": column[places], "from": strip.steps[places]})
        found = (
            wanted.join(self._cells, on="value")
            .select("value", step=pl.col("step") - pl.col("from"))
            .unique()
        )
        steps, counts = np.unique(found["step"].to_numpy(), return_counts=True)
        is_unknown, shares = steps > -strip.horizon, counts / len(places)
        best, honest = shares[is_unknown].max(initial=0), shares[~is_unknown].max(initial=0)
        if best < 0.5 or best - honest < 0.25:
            return None
        step = int(steps[is_unknown][shares[is_unknown].argmax()])
        return Used("value", step, step)

    @cached_property
    def _cells(self) -> pl.DataFrame:
        return pl.DataFrame({"value": self._past.history.values, "step": self._past.history.steps}).unique()

    @cached_property
    def _glanced(self) -> Ints:
        """The rows of a few steps, spread over the time."""
        steps = self._past.timeline.steps
        distinct = np.unique(steps)
        count = min(len(distinct), max(3, _ROWS_GLANCED_AT * len(distinct) // len(steps)))
        return np.flatnonzero(np.isin(steps, distinct[np.linspace(0, len(distinct) - 1, count).astype(int)]))
