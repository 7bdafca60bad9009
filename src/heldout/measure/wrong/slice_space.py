"""The test rows and columns that a slice search looks at, and the search over any per-row loss difference."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_series
from heldout.measure.honest.ids import id_columns
from heldout.measure.once import once
from heldout.measure.study import Study, estimate
from heldout.measure.summed import Summary
from heldout.measure.wrong.conditions import Menu, label_of, meets, menu_of
from heldout.measure.wrong.slice_figures import Selection
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.slices import Condition, Slice, WorseSlice
from heldout.stats import weighted
from heldout.stats.intervals import Resampler
from heldout.stats.slice_search import FEWEST_ROWS, Binned, Found, find_slices, ranks

_MOST_ROWS = 20_000
_STAND_IN_CORRELATION = 0.9
# Ranks can differ where means do not, so a mean is tested too. Having passed once, it may pass a lower bar.
MEAN_BAR = 0.8
_SKEW_CAUTION = 1.5


@dataclass(frozen=True)
class SliceSpace:
    positions: Ints  # among the test rows
    menus: list[Menu]

    @property
    def columns(self) -> list[Binned]:
        return [menu.binned for menu in self.menus]

    def conditions(self, found: Found) -> tuple[Condition, ...]:
        return tuple(self.menus[column].condition(option) for column, option in found.choice)


class Weakness(Protocol):
    """A way in which a slice is weak. It must pickle."""

    def summarise(self, study: Study, selection: Selection) -> Summary:
        """What it needs besides the figures of any slice."""

    def told(self, piece: Slice, sums: Summary, squared_error: float) -> Slice:
        """The slice with its weakness, and its share of the mean `squared_error` of all rows."""


class Candidate(NamedTuple):
    selection: Selection
    searched: Bools  # its rows among those that were searched
    weakness: Weakness


def check_enough_rows(study: Study) -> None:
    if (rows := len(study.scored.rows)) < 2 * FEWEST_ROWS:
        raise CannotMeasureError(
            f"Comparing slices takes at least {2 * FEWEST_ROWS} test rows, and there are {rows}."
        )


def space_to_search(study: Study) -> SliceSpace:
    if not (space := slice_space(study)).menus:
        raise CannotMeasureError("No column of numbers, categories or times tells the test rows apart.")
    return space


@once
def search_sample(study: Study) -> Ints:
    """Positions among the test rows."""
    return study.sampler.draw(np.arange(len(study.split.test)), _MOST_ROWS, "slice search")


@once
def slice_space(study: Study) -> SliceSpace:
    table, positions, ids = study.table, search_sample(study), id_columns(study)
    names = [name for name in study.descriptive if name not in ids and table.types[name] != "text"]
    rows = study.split.test[positions]
    names = [name for name in names if not _stands_in_for_target(study, name, rows)]
    return SliceSpace(positions, [menu for name in names if (menu := menu_of(table, name, rows))])


def _stands_in_for_target(study: Study, name: str, rows: Ints) -> bool:
    """A dropped near copy of the target. Every model aims too low where the target turns out high."""
    if name not in study.settings.drop or study.table.types[name] != "number":
        return False
    values = study.table.numbers(name)[rows]
    known = ~np.isnan(values)
    if known.sum() < len(rows) / 2:
        return False
    ours, target = ranks(values[known]), ranks(as_series(study.actual[rows[known]]))
    return bool(abs(ours @ target) > _STAND_IN_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(target))


def cautious_error(resampler: Resampler, deviations: Floats) -> float:
    """The standard error of a mean that looks high, widened if its deviations have a long tail downwards.

    Rows that happen to miss that tail have both too high a mean and too small a spread.
    """
    totals = resampler.totals(deviations)
    skew = np.sum((totals / (np.linalg.norm(totals) or 1)) ** 3)
    return resampler.standard_error(deviations) * (1 + _SKEW_CAUTION * max(0.0, -float(skew)))


def worse_slices(study: Study, differences: Floats, resampler: Resampler) -> tuple[WorseSlice, ...]:
    """Slices where `differences`, one for each test row, stand out and are surely above zero. Worst first."""
    space = slice_space(study)
    values, sampled = differences[space.positions], resampler.within(space.positions)

    def is_positive(found: Found, left: Bools) -> bool:
        rows = np.flatnonzero(found.inside & left)
        within = sampled.within(rows)
        mean = weighted.mean(values[rows], within.weights)
        return within.unit_count > 1 and mean > MEAN_BAR * found.bar * cautious_error(
            within, values[rows] - mean
        )

    slices = []
    for found in find_slices(space.columns, values, sampled.units, is_positive):
        conditions = space.conditions(found)
        rows = np.flatnonzero(meets(conditions, study.table, study.split.test))
        slices.append(
            WorseSlice(
                columns=tuple(condition.column for condition in conditions),
                label=label_of(conditions, study.table),
                rows=len(rows),
                conditions=conditions,
                difference=estimate(resampler.within(rows).mean(differences[rows])),
            )
        )
    return tuple(sorted(slices, key=lambda slice_: -slice_.rows * slice_.difference.value))
