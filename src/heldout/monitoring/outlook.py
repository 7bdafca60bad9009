"""What to expect of the new rows: all of them, period by period, and in the user's slices."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.wrong.named_slices import named_selections
from heldout.monitoring.check import check_estimator
from heldout.monitoring.estimator import Estimator, Expected
from heldout.monitoring.features import bearing_on_predictions
from heldout.monitoring.feeds import find_changes
from heldout.monitoring.labels import FEWEST_LABELS, all_alike, labelled
from heldout.monitoring.links import find_lost_links
from heldout.monitoring.moves import find_moves
from heldout.monitoring.outside import Strangers, find_strangers
from heldout.monitoring.record import Change, EstimatorCheck, Move, Outlook
from heldout.monitoring.watch import Watch
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.exceptions import HeldoutError
from heldout.schema.gate import COSTS
from heldout.stats.scores import UndefinedError

# Of all periods and runs of periods together, once for the estimate and once for the labels. An alarm needs a size too.
_CHANCE = 0.01
_WILD = 5  # times the hardest row of the reference: one such prediction is evidence enough
_MATTERS = 0.005  # a column's share in the predictions
_MOST_OUTSIDE = 0.25
_MOST_BROKEN = 0.05
_IF_OUTSIDE = 2  # how much larger such a row's error is allowed to be, as a share
_FEWEST_OUTSIDE = 3


class Lookout:
    def __init__(self, watch: Watch) -> None:
        self.watch, self._metric = watch, watch.both.settings.metric
        self._bar = float(-ndtri(_CHANCE / 2 / (1 + 1.5 * len(watch.periods))))

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.watch)

    @cached_property
    def mattering(self) -> list[str]:
        """The inputs that bear on the predictions or on their errors, the strongest first."""
        shares, outcomes = bearing_on_predictions(self.watch), self.estimator.outcomes
        on_errors = (
            self.estimator.features.shares_by_column(outcomes.forest.importances) if outcomes.skill else {}
        )
        # A forest gives every column some share, so on the errors it takes more than most have.
        usual = np.median([0, *on_errors.values()])
        shares = {
            name: max(share, (on_errors.get(name, 0) - 1.5 * usual) / 2) for name, share in shares.items()
        }
        return sorted((name for name in shares if shares[name] >= _MATTERS), key=lambda name: -shares[name])

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        found = find_changes(self.watch, self.mattering)
        if any(change.matters and change.share >= _MOST_BROKEN for change in found):
            return found  # A broken column has lost its links too.
        broken = {change.column for change in found}
        return (*find_lost_links(self.watch, self.mattering, broken, self.strangers.rows), *found)

    @cached_property
    def strangers(self) -> Strangers:
        return find_strangers(self.watch, self.mattering)

    @cached_property
    def moves(self) -> list[Move]:
        broken = {change.column for change in self.changes if not change.may_be_real}
        moves = find_moves(self.watch, self.watch.new, self.mattering, self._harm)
        return [move for move in moves if move.column not in broken]

    @cached_property
    def check(self) -> EstimatorCheck | None:
        return check_estimator(self.estimator, self.mattering)

    def of_all(self) -> Outlook:
        task, settings = self.watch.both.task, self.watch.both.settings
        quantities = [
            name for name, metric in task.metrics.items() if not metric.unavailable and name != "max_error"
        ]
        everywhere = np.ones(len(self.watch.both.table), np.bool_)
        return self._of(everywhere, quantities + list(COSTS) * settings.is_priced, label="all new rows")

    def by_period(self) -> tuple[Outlook, ...]:
        return tuple(self._of_periods([label]) for label in self.watch.periods)

    def of_latest(self) -> Outlook | None:
        """A lasting change may be too slight to show in any one period."""
        labels = list(self.watch.periods)
        runs = [labels[start:] for start in range(1, len(labels) - 1)]
        at = [self._positions(self._within(run)) for run in runs]
        evidence = [self._hardness(each) if len(each) else -np.inf for each in at]
        return self._of_periods(runs[int(np.argmax(evidence))]) if runs else None

    def _of_periods(self, labels: list[str]) -> Outlook:
        inside = self._within(labels)
        label = (
            labels[0]
            if len(labels) == 1
            else f"{labels[0].split(' to ')[0]} to {labels[-1].split(' to ')[-1]}"
        )
        outlook = self._of(
            inside, self._asked, label=label, columns=(self.watch.both.settings.time,), periods=len(labels)
        )
        if not outlook.is_sure:
            return outlook
        moves = find_moves(self.watch, self.watch.new_among(inside), self.mattering, self._harm)
        return outlook.model_copy(update={"moves": tuple(moves[:3])})

    def _within(self, periods: Sequence[str]) -> Bools:
        return np.asarray(np.any([self.watch.periods[label] for label in periods], axis=0))

    def _positions(self, inside: Bools) -> Ints:
        """Of the sample's rows among those that have a prediction."""
        return np.flatnonzero(np.isin(self.watch.arrived, self.watch.new_among(inside)))

    def by_slice(self) -> tuple[Outlook, ...]:
        watch, found = self.watch, []
        if not len(watch.arrived):
            return ()
        study = watch.both.tested_on(watch.arrived, watch.predicted[watch.arrived])
        for selection in named_selections(study):
            inside = np.zeros(len(study.table), np.bool_)
            inside[watch.arrived[selection.inside(study)]] = True
            if inside.any() or not selection.besides:
                found.append(self._of(inside, self._asked, **selection.fields))
        return tuple(found)

    @cached_property
    def _asked(self) -> list[str]:
        settings = self.watch.both.settings
        limited = {limit.quantity for limit in settings.limits} - {"max_error"}
        metrics = [
            name for name in self.watch.both.task.metrics if name == self._metric or name.lower() in limited
        ]
        return metrics + list(COSTS) * settings.is_priced

    @cached_property
    def _harm(self) -> Floats | None:
        with suppress(UndefinedError):
            parts, scale = self.estimator.old.parts(self._metric), self.estimator.scale(self._metric)
            mean = float(parts.mean())
            return scale.sign * (parts - mean) / (abs(mean - (scale.perfect or 0)) or 1)
        return None

    def _of(self, inside: Bools, quantities: list[str], **fields: Any) -> Outlook:
        watch = self.watch
        rows, at = watch.new_among(inside), self._positions(inside)
        outside = float(self.strangers.rows[rows].mean()) if len(rows) else 0
        fields |= {"rows": len(rows), "outside": outside, "withheld": self._obstacle(rows, at)}
        if fields["withheld"]:
            fields["is_wild"] = bool(len(at)) and self._hardness(at) == np.inf
        else:
            fields |= self._estimated(rows, at, quantities)
        return Outlook(**fields, **self._by_labels(inside))

    def _estimated(self, rows: Ints, at: Ints, quantities: list[str]) -> dict[str, Any]:
        estimator, stand_for = self.estimator, self.estimator.stand_for(at)
        fields: dict[str, Any] = {"estimates": {}}
        for quantity in quantities:
            try:
                expected = estimator.expected(quantity, at, stand_for, self._doubt(stand_for))
            except (UndefinedError, HeldoutError) as reason:  # A cost's column may be what broke.
                if quantity in {self._metric, "cost"}:
                    fields["unpriced" if quantity == "cost" else "withheld"] = str(reason)
                continue
            fields["estimates"][quantity] = estimator.as_estimate(
                quantity, expected, _IF_OUTSIDE * self._strange(rows)
            )
            rise = estimator.scale(quantity).rise(expected.value, estimator.reference(quantity)[0].value)
            has_changed = expected.change > self._bar * expected.change_error > 0
            if quantity == self._metric:
                fields |= {"rise": rise, "is_sure": bool(has_changed or self._hardness(at) > self._bar)}
            elif quantity == "cost" and has_changed:
                fields["cost_rise"] = rise
        return fields

    def _strange(self, rows: Ints) -> float:
        return max(0.0, float(self.strangers.rows[rows].mean()) - self.strangers.record.by_chance)

    def _doubt(self, stand_for: Floats) -> float:
        """The check moved a third of the rows to the fore. Less of a shift earns less of its miss."""
        return (self.check.beyond_chance if self.check else 0) * min(1.0, float(stand_for.std()))

    def _obstacle(self, rows: Ints, at: Ints) -> str | None:
        broken = np.zeros(len(self.watch.both.table))
        names = []
        for change in (each for each in self.changes if each.matters and not each.may_be_real):
            periods = [self.watch.periods[label] for label in change.periods]
            shares = change.share * np.any(periods, axis=0) if periods else np.full(len(broken), change.share)
            names += [change.column] * bool(change.column and len(rows) and shares[rows].any())
            broken = np.maximum(broken, shares)
        if names and broken[rows].mean() >= _MOST_BROKEN:
            return f"The feed of {words.listing(names)} looks broken."
        if len(at) < len(rows) / 2 or not len(at):
            return "Most of the rows have no prediction." if len(rows) else "It has no rows."
        if self._strange(rows) >= _MOST_OUTSIDE and self.strangers.rows[rows].sum() >= _FEWEST_OUTSIDE:
            return f"{words.percent(self.strangers.rows[rows].mean())} of the rows are unlike any in the reference."
        return None

    def _hardness(self, at: Ints) -> float:
        """By how many standard errors their expected squared error is higher. No draw of targets blurs that."""
        watch, known = self.watch, len(self.watch.old)
        hardness = self.estimator.outcomes.hardness
        # Roots, since the mean of a few squares is too skewed to be taken for normal.
        old, new = hardness[:known] ** 0.5, hardness[known + at] ** 0.5
        if new.max() > _WILD * old.max() > 0:
            return np.inf
        units = [watch.count_units(rows) for rows in (watch.old, watch.arrived[at])]
        error = max(old.std(), new.std()) * np.sqrt(1 / units[0] + 1 / units[1])
        return float((new.mean() - old.mean()) / error) if error > 1e-9 * old.mean() else 0.0

    def _by_labels(self, inside: Bools) -> dict[str, Any]:
        watch = self.watch
        has_label = watch.both.table.column(watch.both.target).is_not_null().to_numpy()
        at = np.flatnonzero((inside & has_label)[watch.arrived])
        if len(at) < FEWEST_LABELS:
            return {}
        rows, sampled = watch.arrived[at], watch.arrived[self._positions(inside)]
        share = float(has_label[sampled].mean()) if len(sampled) else 0
        try:
            return {
                "labelled": labelled(
                    self.estimator, rows, share, self._expected_of(at), self._asked, self._bar
                )
            }
        except UndefinedError:
            return {"unscored": all_alike(self.estimator, rows)}

    def _expected_of(self, at: Ints) -> tuple[Expected, Estimate | None]:
        """Where there is no estimate, the reference's score is what was hoped for."""
        estimator, rows = self.estimator, self.watch.arrived[at]
        if self._obstacle(rows, at):
            reference = estimator.reference(self._metric)[0]
            return Expected(reference.value, reference.by_rows, 0, 0, 0), None
        stand_for = estimator.stand_for(at)
        expected = estimator.expected(self._metric, at, stand_for, self._doubt(stand_for))
        return expected, estimator.as_estimate(self._metric, expected, _IF_OUTSIDE * self._strange(rows))
