"""The reference and the new rows side by side: what every measurement of monitoring is a function of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import are_known
from heldout.measure.honest.ids import id_columns
from heldout.measure.learned.clocks import tells_time
from heldout.measure.study import Study
from heldout.monitoring.periods import periods_of
from heldout.tables.likeness import Restyled

_MOST_REFERENCE_ROWS = 50_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Watch:
    reference: Study  # on its own table, as an audit would have it
    both: Study  # its table has the reference's rows and then the new ones, and it is fit for any of them
    predicted: Floats  # for every row of that table; NaN where there is none
    new: Ints  # the rows of the random sample
    absent: frozenset[str]  # columns that the new rows lack
    restyled: dict[str, Restyled]
    unreadable: dict[str, Bools]  # for every row
    failure: str | None  # why the model gave no predictions for the new rows

    @cached_property
    def old(self) -> Ints:
        """The reference's scored rows."""
        return self.both.sampler.draw(
            self.reference.scored.rows, _MOST_REFERENCE_ROWS, "learning from the reference"
        )

    @cached_property
    def arrived(self) -> Ints:
        """All new rows that have a prediction, those that were taken for their label too."""
        rows = np.arange(len(self.reference.table), len(self.both.table))
        return rows[are_known(self.predicted[rows])]

    @cached_property
    def periods(self) -> dict[str, Bools]:
        """Which rows of the table lie in each, in order."""
        time = self.both.settings.time
        return periods_of(self.both.table, time, self.new) if time else {}

    @cached_property
    def inputs(self) -> list[str]:
        """The numbers and categories that ought to look the same on both sides, or else are `clocks`."""
        ids = {self.both.settings.time, *self.both.settings.same, *id_columns(self.reference)}
        return [name for name in self.reference.inputs_of("number", "category") if name not in ids]

    @cached_property
    def clocks(self) -> set[str]:
        """Inputs that follow the time, such as the month."""
        table, time = self.both.table, self.both.settings.time
        rows = np.concatenate([each[:: 1 + len(each) // 5000] for each in (self.old, self.new)])
        if time is None or not len(rows := rows[~np.isnan(table.numbers(time)[rows])]):
            return set()
        times = np.sort(table.numbers(time)[rows])
        rows = rows[np.argsort(table.numbers(time)[rows], kind="stable")]

        def is_clock(values: Floats, is_level: bool) -> bool:
            steps = np.diff(values)
            # The year may have turned only once.
            counts_on = (
                not is_level and steps.any() and ((steps == 0) | ((steps == 1) & (np.diff(times) > 0))).all()
            )
            return bool(counts_on and values[0] > 0) or tells_time(values, times, is_level=is_level)

        return {n for n in self.inputs if is_clock(table.numbers(n)[rows], table.types[n] == "category")}

    def units(self, rows: Ints) -> Ints:
        """Labels of the rows that hang together."""
        return rows if self.both.groups is None else self.both.groups[rows]

    def count_units(self, rows: Ints) -> int:
        return len(np.unique(self.units(rows)))

    def new_among(self, inside: Bools) -> Ints:
        return self.new[inside[self.new]]
