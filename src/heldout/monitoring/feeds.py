"""Signs that the feed of a column is broken, in all new rows or in some periods."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import betainc

from heldout._arrays import Floats, Ints
from heldout._rows import are_known
from heldout.measure.wrong.prices import priced_columns
from heldout.monitoring.periods import over_periods
from heldout.monitoring.record import Change
from heldout.monitoring.units import changed_unit, far_unit
from heldout.monitoring.watch import Watch
from heldout.schema import words
from heldout.schema.privacy import revealed

_CHANCE = 0.001  # over all columns and periods
_LEAST_SHARE = 0.005  # smaller ones are not even recorded
_TIMES_THE_ODDS = 8
_NEARLY_ALL = 0.995
_TIMES_AS_COMMON = 3
_SOME_ALIKE, _MANY_ALIKE = 0.03, 0.2
_FEW_VALUES, _MANY_VALUES = 12, 48
_MOST_PILES = 3
_AROUND = 0.05  # of the reference's rows, to each side of a value
_SLOW, _SPELLS = 0.6, 2


def find_changes(watch: Watch, mattering: list[str]) -> tuple[Change, ...]:
    settings, reference = watch.both.settings, watch.reference
    fed = [name for name in reference.inputs if name != settings.time] + list(settings.prediction_columns)
    priced = priced_columns(reference)
    fed = [name for name in dict.fromkeys(fed + priced) if reference.table.column(name).count()]
    parts = {label: watch.new_among(inside) for label, inside in watch.periods.items()}
    chance, found = _CHANCE / max(1, len(fed)) / (1 + len(parts)), []
    for name in fed:
        matters = name in (*mattering, *settings.prediction_columns, *priced)
        if name in watch.absent:
            found.append(Change(column=name, kind="absent", matters=matters or reference.model is not None))
        elif change := over_periods(_Feed(watch, name, chance).change_in, watch.new, parts):
            found.append(change.model_copy(update={"matters": matters and change.matters}))
    lost = float(np.mean(~are_known(watch.predicted[watch.new])))
    if watch.failure or (reference.model and lost >= _LEAST_SHARE):
        found.append(Change(column="", kind="model", share=lost, value=watch.failure))
    return tuple(sorted(found, key=lambda change: (change.kind == "model", not change.matters)))


class _Feed:
    def __init__(self, watch: Watch, name: str, chance: float) -> None:
        self._watch, self._name, self._chance, table = watch, name, chance, watch.both.table
        self._type, self._values = table.types[name], table.numbers(name)
        self._old = self._values[watch.old]
        self._known = np.sort(self._old[~np.isnan(self._old)])
        self._old_levels, self._old_counts = np.unique(self._known, return_counts=True)
        # A customer's age is one piece of evidence, however many rows the customer has.
        units = watch.units(watch.old)
        pairs = pl.DataFrame({"unit": units, "value": self._old}).n_unique()
        self._rows_a_unit = len(units) / pairs
        self._is_compared = name not in watch.clocks and (
            name in watch.inputs or name not in watch.reference.inputs
        )

    def change_in(self, rows: Ints) -> Change | None:
        """The plainest."""
        fields = next(self._signs(rows), None) if len(rows) else None
        return None if fields is None else Change(column=self._name, **fields)

    def _signs(self, rows: Ints) -> Iterator[dict[str, Any]]:
        watch, values = self._watch, self._values[rows]
        if (
            self._name in watch.unreadable
            and (share := watch.unreadable[self._name][rows].mean()) >= _LEAST_SHARE
        ):
            yield {"kind": "type", "share": share}
        if sign := self._surge(
            np.isnan(values).sum(), len(values), np.isnan(self._old).sum(), len(self._old)
        ):
            yield {"kind": "emptied", **sign}
        values = values[~np.isnan(values)]
        if self._is_compared and len(values) and len(self._known):
            yield from self._of_values(rows, values)
        if found := watch.restyled.get(self._name):
            # A model may well turn text back into numbers, but it takes a padded level for another.
            yield {"kind": "type", "value": found.how, "share": found.share, "matters": found.how == "padded"}

    def _of_values(self, rows: Ints, values: Floats) -> Iterator[dict[str, Any]]:
        levels, counts = np.unique(values, return_counts=True)
        old_levels, old_counts = self._old_levels, self._old_counts
        before = np.searchsorted(self._known, levels, "right") - np.searchsorted(self._known, levels)
        top, is_number = int(counts.argmax()), self._type == "number"
        is_constant = counts[top] >= _NEARLY_ALL * len(values) and self._has_outstayed(rows)
        if is_constant and (sign := self._surge(counts[top], len(values), before[top], len(self._known))):
            is_usual = sign["was"] >= _AROUND and len(old_levels) <= _MANY_VALUES
            if len(levels) == 1 or not is_usual:
                yield {"kind": "stuck", "value": self._shown(levels[top]), "may_be_real": is_usual, **sign}
        if is_number and len(levels) > 1 and (unit := changed_unit(self._known, values)):
            yield {"kind": "unit", "factor": unit[0], "offset": unit[1]}
        strays = values[(values < self._known[0]) | (values > self._known[-1])]
        # One row in as many as the reference has lies beyond each of its ends.
        are_many = is_number and self._surge(len(strays), len(values), 2, len(self._known))
        if are_many and len(np.unique(strays)) > 1 and (factor := far_unit(self._known, strays)):
            yield {
                "kind": "unit",
                "factor": factor,
                "share": len(strays) / len(values),
                "is_out_of_range": True,
            }
        if (
            is_number
            and (pile := self._pile(levels, counts, before))
            and (pile["is_out_of_range"] or self._has_outstayed(rows))
        ):
            yield pile
        if (not is_number or len(old_levels) <= _FEW_VALUES) and self._has_outstayed(rows):
            # As many rows as had a level to themselves would have brought a new one (Good 1953).
            unseen = counts * (before == 0)
            # A year or a version only counts on.
            counts_on = (
                is_number
                and len(old_levels) > 2
                and 0 < levels[0] - old_levels[-1] <= np.diff(old_levels).max()
            )
            if not counts_on and (
                sign := self._surge(unseen.sum(), len(values), (old_counts == 1).sum(), len(self._known))
            ):
                # New customers or batches come with new names.
                are_names = len(old_levels) > _MANY_VALUES and sign["share"] > _NEARLY_ALL
                yield {
                    "kind": "levels",
                    "value": self._shown(levels[unseen.argmax()]),
                    "may_be_real": are_names,
                    **sign,
                }

    def _pile(self, levels: Floats, counts: Ints, before: Ints) -> dict[str, Any] | None:
        """One value that has become far more common than its neighbours have."""
        rows, known, width = counts.sum(), self._known, np.ptp(self._known)
        is_outside = (levels < known[0]) | (levels > known[-1])
        first = np.argsort(-counts / (before + 1), kind="stable")[: _MOST_PILES + 1]
        # Where the rows are those of a few customers, each of their values is a pile.
        usual = counts[first[-1]] if len(first) > _MOST_PILES and not before[first[-1]] else 0
        for at in first[:_MOST_PILES]:
            sign, value = self._surge(counts[at], rows, before[at], len(known)), levels[at]
            least = 0 if is_outside[at] else max(self._least_pile(value), 2 * usual / rows)
            if sign is None or counts[at] < 3 or sign["share"] < max(least, _TIMES_AS_COMMON * sign["was"]):
                continue
            reach = 1 + int(_AROUND * len(known))
            low = known[max(0, np.searchsorted(known, value) - reach)]
            high = known[min(len(known) - 1, np.searchsorted(known, value, "right") + reach)]
            around = counts[(low <= levels) & (levels <= high) & (levels != value)].sum()
            were_around = ((low <= known) & (known <= high) & (known != value)).sum()
            stands_out = counts[at] / (before[at] + 1) >= _TIMES_THE_ODDS * (around + 1) / (were_around + 1)
            # Where all have moved out of range, none of their values is a placeholder.
            is_alone = counts[at] > counts[is_outside & (np.abs(levels - value) <= width / 4)].sum() / 2
            if stands_out and (is_alone or not is_outside[at]):
                is_stray = bool(is_outside[at] and sign["share"] < _NEARLY_ALL)
                return {
                    "kind": "placeholder",
                    "value": self._shown(value),
                    "is_out_of_range": is_stray,
                    **sign,
                }
        return None

    def _least_pile(self, value: float) -> float:
        """Within the range, rows often share a value for good reason: a model of computer, a group's booking."""
        if self._name not in self._watch.inputs:  # Trees predict one value for whole groups of rows.
            return _MANY_ALIKE
        is_off_the_grid = value % 1 and not (self._known % 1).any()
        sizes = np.sort(self._old_counts)[-2:]
        return _SOME_ALIKE if is_off_the_grid else max(_SOME_ALIKE, 2 * int(sizes[0]) / len(self._known))

    def _surge(self, count: int, rows: int, was: int, old_rows: int) -> dict[str, float] | None:
        """If these are surely, and many times, as common as they were."""
        share, before = count / rows, (was + 0.5) / (old_rows + 1)
        if share < _LEAST_SHARE or share * (1 - before) < _TIMES_THE_ODDS * before * (1 - share):
            return None
        # Of all such rows on both sides, the new ones have too many; and too few of all the others.
        part = rows / (rows + old_rows)
        new, new_others, old, old_others = (
            np.array([count, rows - count, was, old_rows - was]) / self._rows_a_unit
        )
        others = betainc(old_others, new_others + 1, 1 - part) if old_others else 1
        is_sure = min(betainc(new, old + 1, part), others) < self._chance
        return {"share": share, "was": was / old_rows} if is_sure else None

    def _has_outstayed(self, rows: Ints) -> bool:
        """A slow column, such as the day's weather, may well have one value, or a new one, for a while."""
        if self._usual_spell is None:
            return True
        return bool(np.ptp(self._when(rows)) >= _SPELLS * self._usual_spell)

    @cached_property
    def _usual_spell(self) -> float | None:
        """Of one value in the reference, if it is such a column."""
        when = self._when(self._watch.old)
        order = np.argsort(when, kind="stable")
        stays, usual = np.diff(self._old[order]) == 0, self._old_counts / len(self._known)
        if stays.mean() - usual @ usual < _SLOW * (1 - usual @ usual) or len(usual) < 2:
            return None
        spells = np.diff(when[order][np.r_[0, np.flatnonzero(~stays) + 1, len(when) - 1]])
        return float(np.quantile(spells, 0.9))  # Holidays are short, and the spells between them long.

    def _when(self, rows: Ints) -> Floats:
        """The time if the reference has it, and else the count of rows."""
        both = self._watch.both
        if not self._watch.reference.settings.time:
            return np.arange(float(len(rows)))
        times = both.table.numbers(both.settings.time or "")[rows]
        return np.nan_to_num(times, nan=np.fmin.reduce(times))

    def _shown(self, value: float) -> str:
        table = self._watch.both.table
        return revealed(
            words.exact(value) if self._type == "number" else table.levels(self._name)[int(value)][:60]
        )
