"""Which rows a slice holds, and its figures from every test row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from heldout._arrays import Bools
from heldout._rows import as_columns
from heldout.measure.study import Study, ends, estimate
from heldout.measure.summed import Summary
from heldout.measure.wrong.calls import at_face_value, face_errors, finish_rates, summarise_rates
from heldout.measure.wrong.conditions import label_of, meets
from heldout.measure.wrong.cost import gross, row_costs
from heldout.measure.wrong.outcomes import actual_as_given, check_labels
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.slices import Condition, Slice
from heldout.stats.scores import Score, UndefinedError
from heldout.tables.formula import evaluate


@dataclass(frozen=True)
class Selection:
    """The test rows that meet the user's `formula`, or else all of `conditions` and none of `besides`."""

    label: str
    columns: tuple[str, ...]
    conditions: tuple[Condition, ...] = ()
    besides: tuple[Condition, ...] = ()
    formula: str | None = None
    named: str | None = None  # the entry of the setting `slice` that asked for it

    @property
    def fields(self) -> dict[str, Any]:
        """What every record of a slice has. By these, private values are found and hidden."""
        return {name: getattr(self, name) for name in ("columns", "label", "conditions", "named")}

    def inside(self, study: Study) -> Bools:
        if self.formula is not None:
            return _rows_where(study, self.formula)
        inside = meets(self.conditions, study.table, study.split.test)
        for condition in self.besides:
            inside &= ~meets([condition], study.table, study.split.test)
        return inside


def meeting(study: Study, conditions: Sequence[Condition]) -> Selection:
    columns = tuple(condition.column for condition in conditions)
    return Selection(label_of(conditions, study.table), columns, tuple(conditions))


def summarise_slice(study: Study, selection: Selection) -> Summary:
    scored, inside = study.scored, selection.inside(study)
    rows, others = np.flatnonzero(inside), ~inside * (1.0 if scored.weights is None else scored.weights)
    errors = face_errors(study)
    sums: Summary = {"rows": len(rows), "other weight": others.sum(), "rates": summarise_rates(study, inside)}
    sums["other squares"] = (others[:, None] * as_columns(errors)).ravel() @ errors.ravel()
    if errors.ndim == 1:  # With more classes, errors lean no one way.
        sums["other errors"] = (errors * others).sum()
    if len(rows):
        actual, predicted, by = scored.actual[rows], scored.predicted[rows], study.tallying.within(rows)
        sums["weight"] = len(rows) if by.weights is None else by.weights.sum()
        sums["errors"] = by.tally(errors[rows]) if errors.ndim == 1 else None
        sums["yardstick"] = study.task.yardstick.summarise(actual, at_face_value(study)[rows], by)
        sums["metrics"] = {
            name: each.on(scored.rows[rows]).summarise(actual, predicted, by)
            for name, each in study.task.metrics.items()
        }
        if selection.named is None and len(at := np.flatnonzero(~inside)):
            sums["other score"] = study.metric.on(scored.rows[at]).summarise(
                scored.actual[at], scored.predicted[at], study.tallying.within(at)
            )
        if (costs := row_costs(study)) is not None:
            sums |= {"net": by.tally(costs[rows]), "gross": by.tally(gross(study, costs[rows]))}
    return sums


def finish_slice(study: Study, selection: Selection, sums: Summary) -> Slice:
    metrics: dict[str, float | None] = dict.fromkeys(study.task.metrics)
    for name, score in sums.get("metrics", {}).items():
        with suppress(UndefinedError):
            metrics[name] = score and score.value
    return Slice(
        **selection.fields,
        rows=sums["rows"],
        metrics=metrics,
        **_scores(sums.get("metrics", {}).get(study.settings.metric), sums.get("other score")),
        **(_figures(sums, study.settings.volume) if sums["rows"] else {}),
    )


def _scores(inside: Score | None, outside: Score | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with suppress(UndefinedError):
        found["score"] = inside and estimate(inside.interval())
        found["other_score"] = outside and outside.value
    return found


def _figures(sums: Summary, volume: float) -> dict[str, Any]:
    rmse = sums["yardstick"].interval()
    weight, other_weight = sums["weight"], sums["other weight"]
    squares, other_squares = weight * rmse.value**2, sums["other squares"]
    figures = ends("rmse", rmse)
    figures["row_share"] = weight / (weight + other_weight)
    figures["error_share"] = float(squares / (squares + other_squares)) if squares else 0.0
    if other_weight:
        figures["other_rmse"] = float(other_squares / other_weight) ** 0.5
    if errors := sums["errors"]:
        figures |= ends("bias", errors.resampler.mean(errors.shares))
        figures["other_bias"] = float(sums["other errors"] / other_weight) if other_weight else None
    if sums["rates"]:
        figures["rates"] = finish_rates(sums["rates"])
    if "net" in sums:
        figures |= {"cost_net": volume * sums["net"].mean, "cost_gross": volume * sums["gross"].mean}
    return figures


def _rows_where(study: Study, text: str) -> Bools:
    scored = study.scored
    check_labels(study, text, "slice")
    extra = {"actual": actual_as_given(study), "predicted": study.task.as_given(scored.predicted)}
    holds = evaluate(text, "slice", study.table, scored.rows, extra)
    if holds.dtype != pl.Boolean:
        found = revealed(f"'{holds[0]}'")
        raise HeldoutError(
            f"`slice` '{text}' gives values such as {found}, not true or false. "
            "Give a condition, such as age > 60, or the name of a column."
        )
    return holds.fill_null(False).to_numpy()
