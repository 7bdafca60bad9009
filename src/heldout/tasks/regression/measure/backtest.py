"""A forecast's score by fold, by step ahead and by series, and its course over time."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.description import describe_period
from heldout.measure.examples import shown_cell
from heldout.measure.honest.panels import likely_past, measure_panel
from heldout.measure.past import Past
from heldout.measure.practice import has_practice, naive_guess, practice_for
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.forecast import Backtest, Course, Forecast, Panel, PartScore
from heldout.schema.privacy import alias
from heldout.stats.scores import UndefinedError

_MOST_LISTED = 1000
_STEPS_DRAWN = 120
_FEW_NEW = 0.1


def describe_forecast(study: Study) -> Forecast | None:
    if (past := study.past) is None:
        return None
    line, naive = past.timeline, naive_guess(study)
    return Forecast(
        series=line.series_count,
        step=line.step.length(1) if line.step.unit else words.exact(line.step.size),
        horizon=line.horizon,
        season=past.season,
        baseline=naive and naive.label,
    )


def propose_series(study: Study) -> Panel | None:
    """With the score of the baseline that they would bring."""
    if study.past or (panel := measure_panel(study)) is None:
        return None
    past = likely_past(study)
    assert past is not None
    naive, rows = naive_guess(replace(study, past=past)), study.split.test
    with suppress(UndefinedError):
        if naive and not np.isnan(naive.predicted[rows]).mean() > _FEW_NEW:
            rows = rows[~np.isnan(naive.predicted[rows])]
            score = study.metric.value(study.actual[rows], naive.predicted[rows], study.weights(rows))
            return panel.model_copy(update={"baseline": naive.label, "baseline_score": score})
    return panel


def measure_backtest(study: Study, champion: Study | None = None) -> Backtest:
    """Against the champion, or else the baseline."""
    if (past := study.past) is None:
        raise CannotMeasureError("It is no forecast: neither `series` nor `horizon` was given.")
    rows = study.scored.rows
    if champion:
        rival = champion.predictions_at(rows)
    else:
        rival = (
            practice_for(study, study.settings.metric)[rows]
            if has_practice(study)
            else np.full(len(rows), np.nan)
        )
    parts, line = _Parts(study, past, rival), past.timeline
    series, ahead, folds = line.series[rows], line.ahead[rows], past.fold_of_row[rows]
    by_series = _members(series, _worst_first(study, past)[:_MOST_LISTED])
    is_drawn = study.settings.examples  # A course shows the values of single rows.
    return Backtest(
        by_fold=[
            parts.score(parts.fold_name(at), at) for at in _members(folds, np.unique(folds)) if np.ptp(folds)
        ],
        by_step=[
            parts.score(str(ahead[at[0]]), at)
            for at in _members(ahead, np.unique(ahead)[:_MOST_LISTED])
            if np.ptp(ahead)
        ],
        by_series=[parts.score(parts.series_name(at), at) for at in by_series if study.settings.series],
        series=len(np.unique(series)),
        total=parts.course("", np.arange(len(rows))) if is_drawn else None,
        worst=parts.course(parts.series_name(by_series[0]), by_series[0])
        if is_drawn and np.ptp(series)
        else None,
    )


def _worst_first(study: Study, past: Past) -> Ints:
    """By MASE. Where no series has one, by the miss over how much the series moves in the test."""
    scored = study.scored
    series, scales = past.timeline.series[scored.rows], past.scales[scored.rows]
    misses = np.abs(scored.errors) / (past.sizes[scored.rows] if np.isnan(scales).all() else scales)
    means = np.bincount(series, np.nan_to_num(misses)) / np.bincount(series, ~np.isnan(misses))
    tested = np.unique(series)
    return tested[np.argsort(-means[tested], kind="stable")]


def _members(labels: Ints, wanted: Ints) -> list[Ints]:
    """The positions of each wanted label."""
    order = np.argsort(labels, kind="stable")
    starts, stops = (np.searchsorted(labels[order], wanted, side) for side in ("left", "right"))
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


class _Parts:
    """Each part is given as positions among the scored rows."""

    def __init__(self, study: Study, past: Past, rival: Floats) -> None:
        self._study, self._line, self._rival, self._scored = study, past.timeline, rival, study.scored

    def score(self, label: str, at: Ints) -> PartScore:
        ours, metric = self._scored.predicted, self._study.settings.metric
        shared = at[~np.isnan(self._rival[at])]
        return PartScore(
            label=label,
            rows=len(at),
            score=self._value(metric, ours, at),
            rival=self._value(metric, self._rival, shared) if len(shared) else None,
            rival_rows=len(shared),
            wape=self._value("wape", ours, at),
            mase=self._value("mase", ours, at),
        )

    def _value(self, metric: str, predicted: Floats, at: Ints) -> float | None:
        rows = self._scored.rows[at]
        with suppress(UndefinedError):
            given = self._scored.actual[at], predicted[at], self._study.weights(rows)
            return self._study.task.metrics[metric].on(rows).value(*given)
        return None

    def series_name(self, at: Ints) -> str:
        row, settings = self._scored.rows[at[0]], self._study.settings
        if not settings.examples:
            return alias(int(self._line.series[row]) + 1)
        return ", ".join(shown_cell(self._study.table, row, name) or "missing" for name in settings.series)

    def fold_name(self, at: Ints) -> str:
        settings = self._study.settings
        is_by_origin = settings.origin and self._study.split.kind in {"origins", "none"}
        span = describe_period(
            self._study, (settings.origin if is_by_origin else settings.time) or "", self._scored.rows[at]
        )
        return span.first if span.first == span.last else f"{span.first} to {span.last}"

    def course(self, label: str, at: Ints) -> Course:
        """The total of these rows at each step."""
        line, rows = self._line, self._scored.rows
        at = at[line.steps[rows[at]] >= np.unique(line.steps[rows[at]])[-_STEPS_DRAWN:][0]]
        at = at[np.argsort(-line.ahead[rows[at]], kind="stable")]
        at = at[
            np.unique(line.steps[rows[at]] * line.series_count + line.series[rows[at]], return_index=True)[1]
        ]
        _, firsts, step = np.unique(line.steps[rows[at]], return_index=True, return_inverse=True)
        actual, predicted, rival = (
            np.bincount(step, values[at]).tolist()
            for values in (self._scored.actual, self._scored.predicted, self._rival)
        )
        time = self._study.settings.time or ""
        return Course(
            label=label,
            times=[shown_cell(self._study.table, row, time) for row in rows[at[firsts]]],
            actual=actual,
            predicted=predicted,
            rival=[None if np.isnan(value) else value for value in rival],
        )
