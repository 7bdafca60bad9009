"""How much each suspected leak flatters the score."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import are_known, as_series, sizes, squares
from heldout.measure.honest.discovery import Grouping, categories, groupings, time_evidence, times_of
from heldout.measure.honest.fits import Fits
from heldout.measure.honest.leaks import drop_choices, looks_ahead
from heldout.measure.honest.places import areas, coordinates, measure_neighbours
from heldout.measure.honest.refit_pairs import (
    RefitPair,
    area_pairs,
    column_pairs,
    folds_of_all_periods,
    folds_to_repeat,
    group_pairs,
    time_pairs,
)
from heldout.measure.honest.time_order import measure_chronology
from heldout.measure.honest.twins import has_twin
from heldout.measure.once import once
from heldout.measure.practice import has_practice, practice_for
from heldout.measure.study import Study, can_be_scored, estimate
from heldout.models import Model
from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.honesty import Inflation, LeakRoute, Refitted
from heldout.schema.twins import MANY_COPIES
from heldout.split.folds import Fold
from heldout.stats.intervals import Interval, Resampler, time_blocks
from heldout.stats.metric import MEAN_DISTANCE
from heldout.stats.scores import UndefinedError

_CAPPED = 0.98  # errors above this quantile count as if they were at it
_Z = 1.96
_MOSTLY = 0.9


class Suspect(NamedTuple):
    kind: LeakRoute
    columns: tuple[str, ...]
    pairs: list[RefitPair]
    groups: Ints | None = None
    is_named: bool = True


class Refit(NamedTuple):
    inflation: Inflation
    is_reached: bool  # the model reads the leak
    rows: Ints
    honest: Floats  # its predictions without the leak
    resampler: Resampler


class _Overall(NamedTuple):
    score: float
    misses: Floats


def measure_inflation(study: Study) -> tuple[Inflation, ...]:
    if not suspects(study) and not len(study.split.train):
        raise CannotMeasureError("No training rows were given.")
    found = [
        _with_flexible(study, refit.inflation) for refit in own_refits(study) if refit and refit.is_reached
    ]
    if suspects(study) and not found:
        raise CannotMeasureError(
            "No honest refit is possible: too few rows are left, or the leak is in dates."
        )
    found.sort(key=lambda inflation: (inflation.is_alternative, -inflation.hidden.value))
    return (*found, *(refit.inflation for refit in _refits(study, study.model, _categories(study)) if refit))


def _with_flexible(study: Study, inflation: Inflation) -> Inflation:
    """A test of classes that is largely made of copies is put to a model that can recall them, too."""
    if inflation.kind != "copies" or inflation.stand_in or study.strata is None:
        return inflation
    (copies,) = (suspect for suspect in suspects(study) if suspect.kind == "copies")
    assert copies.groups is not None
    is_copy = np.concatenate([has_twin(copies.groups, test, train) for train, test in study.planned.folds])
    if is_copy.mean() < MANY_COPIES:
        return inflation
    (refit,) = _refits(study, None, [copies])
    return inflation.model_copy(update={"flexible": refit and refit.inflation})


@once
def own_refits(study: Study) -> list[Refit | None]:
    return refits_of(study, study.model)


def refits_of(study: Study, model: Model | None) -> list[Refit | None]:
    """One for each suspect, or None where too few rows are left."""
    return _refits(study, model, suspects(study))


def _refits(study: Study, model: Model | None, tried: list[Suspect]) -> list[Refit | None]:
    if not tried:
        return []
    stand_in = None
    if model is None or not model.can_refit:
        model = study.plain_model("forest", study.inputs)
        stand_in = "a random forest"
    fits = Fits(study, model)
    try:
        return [_refit(study, fits, suspect, stand_in) if suspect.pairs else None for suspect in tried]
    except UndefinedError as undefined:
        raise CannotMeasureError(str(undefined)) from None


@once
def suspects(study: Study) -> list[Suspect]:
    return list(_suspects(study))


def _suspects(study: Study) -> Iterator[Suspect]:
    for columns in drop_choices(study):
        yield Suspect("columns", columns, column_pairs(study))
    if not len(study.split.train):
        return
    order, is_forecast = measure_chronology(study) if time_evidence(study) else None, _is_forecast(study)
    # Along an ordinary input, a test on its highest values would only show that trees cannot extrapolate.
    if order and order.earlier and order.evidence != "name":
        yield Suspect("time", (order.column,), time_pairs(study, times_of(study, order.column)))
    if not is_forecast and (pair := coordinates(study)) and not measure_neighbours(study).is_apart:
        yield Suspect("space", pair, area_pairs(study, areas(study)), areas(study))
    for grouping in groupings(study):
        # A forecast may meet a known thing again, but never a copied row.
        if _crosses(study, grouping.groups) and (grouping.source == "copies" or not is_forecast):
            yield _suspect(study, grouping)


def _categories(study: Study) -> list[Suspect]:
    """These are no leaks, so nothing but their own figure rests on them."""
    found = categories(study) if len(study.split.train) and not _is_forecast(study) else []
    return [_suspect(study, category) for category in found if _crosses(study, category.groups)]


def _suspect(study: Study, found: Grouping) -> Suspect:
    return Suspect(
        found.source, found.columns, group_pairs(study, found.groups), found.groups, found.is_named
    )


def _is_forecast(study: Study) -> bool:
    return time_evidence(study) is not None and measure_chronology(study).is_forecast


def _crosses(study: Study, groups: Ints) -> bool:
    return any(has_twin(groups, test, train).any() for train, test in study.planned.folds)


def _refit(study: Study, fits: Fits, suspect: Suspect, stand_in: str | None) -> Refit:
    pairs, is_columns = suspect.pairs, suspect.kind == "columns"
    # A column that gives the answer away would mask every other leak.
    leaked = next(iter(drop_choices(study)), ())
    unseen = () if is_columns else leaked
    # These come first, so that the same fits serve the pairs.
    overall = _over_all_periods(study, fits, unseen) if suspect.kind == "time" else None
    leaky, leaky_fits = fits.predict([Fold(pair.leaky, pair.test) for pair in pairs], unseen)
    honest, honest_fits = fits.predict(
        [Fold(pair.honest, pair.test) for pair in pairs], suspect.columns if is_columns else leaked
    )
    constants = study.metric.constant.of_folds(
        (study.actual[pair.honest], study.weights(pair.honest)) for pair in pairs
    )
    baseline = np.repeat(np.array(constants), [len(pair.test) for pair in pairs], axis=0)
    scored = are_known(leaky) & are_known(honest)
    rows = np.concatenate([pair.test for pair in pairs])[scored]
    actual, leaky, honest = study.actual[rows], leaky[scored], honest[scored]

    metric, resampler = study.metric.on(rows), _resampler(study, suspect, rows, actual - honest)
    # If time did not matter the rows would be independent, so that is the chance to rule out.
    chance = Resampler(np.arange(len(rows)), resampler.weights) if suspect.kind == "time" else resampler
    with_leak, without = (metric.interval(actual, predicted, resampler) for predicted in (leaky, honest))
    is_of_classes = study.strata is not None
    typical = (
        metric.gain(actual, leaky, honest, chance)
        if is_of_classes
        else _typical_gain(actual - leaky, actual - honest, chance)
    )
    inflation = Inflation(
        kind=suspect.kind,
        columns=suspect.columns,
        reported=with_leak.value,
        reported_low=with_leak.low,
        reported_high=with_leak.high,
        honest=without.value,
        honest_low=without.low,
        honest_high=without.high,
        baseline=metric.value(actual, baseline[scored], resampler.weights),
        practice=_practice(study, rows),
        hidden=estimate(metric.gain(actual, leaky, honest, resampler)),
        typical=estimate(typical),
        without=unseen,
        fits=leaky_fits + honest_fits,
        test_rows=len(rows),
        stand_in=stand_in,
        overall=None if overall is None else overall.score,
        harder=None if overall is None else _harder(study, _misses(study, actual, honest), overall.misses),
        is_named=suspect.is_named,
        is_as_split=is_columns and _are_the_split(study, pairs),
        looks_ahead=is_columns and looks_ahead(study, suspect.columns),
        is_alternative=is_columns and suspect.columns != leaked,
        folds=None if stand_in or study.whole else folds_to_repeat(study, pairs),
        auc=_auc(study, actual, leaky, honest, resampler.weights),
        remaining=1 - metric.gain(actual, honest, baseline[scored], resampler).value
        if is_of_classes
        else None,
    )
    is_reached = not is_columns or bool(set(suspect.columns) & set(fits.model.columns))
    return Refit(inflation, is_reached, rows, honest, resampler)


def _are_the_split(study: Study, pairs: list[RefitPair]) -> bool:
    folds = study.planned.folds
    return len(pairs) == len(folds) and all(
        np.array_equal(pair.test, test) and np.array_equal(pair.honest, train)
        for pair, (train, test) in zip(pairs, folds, strict=True)
    )


def _auc(
    study: Study, actual: Floats, leaky: Floats, honest: Floats, weights: Floats | None
) -> Refitted | None:
    with suppress(CannotMeasureError, UndefinedError):
        study.task.need("scores")
        if auc := study.task.metrics.get("auc"):
            return Refitted(
                reported=auc.value(actual, leaky, weights), honest=auc.value(actual, honest, weights)
            )
    return None


def _practice(study: Study, rows: Ints) -> float | None:
    """A forecast's past has no value for the first rows of a series, which are few."""
    if not has_practice(study):
        return None
    guess = practice_for(study, study.settings.metric)
    known = rows[can_be_scored(guess[rows])]
    with suppress(UndefinedError):
        if len(known) >= len(rows) * (1 if study.settings.baseline else _MOSTLY):
            return study.metric.on(known).value(study.actual[known], guess[known], study.weights(known))
    return None


def _over_all_periods(study: Study, fits: Fits, unseen: tuple[str, ...]) -> _Overall | None:
    if not (folds := folds_of_all_periods(study)):
        return None
    predicted, rows = fits.predict(folds, unseen)[0], np.concatenate([fold.test for fold in folds])
    rows, predicted = rows[are_known(predicted)], predicted[are_known(predicted)]
    actual = study.actual[rows]
    return _Overall(
        study.metric.on(rows).value(actual, predicted, study.weights(rows)), _misses(study, actual, predicted)
    )


def _misses(study: Study, actual: Floats, predicted: Floats) -> Floats:
    """Each row's distance from a number, its Brier loss, or else whether it got the wrong class."""
    if study.strata is None:
        return sizes(actual - predicted)
    with suppress(CannotMeasureError):
        study.task.need("probabilities")
        return squares(actual - predicted)
    return np.asarray(study.task.as_given(actual) != study.task.as_given(predicted), np.float64)


def _harder(study: Study, later: Floats, overall: Floats) -> Estimate | None:
    """The two sets of rows differ, so the interval is that of a ratio of independent means."""
    if study.strata is None:  # A cap would hide the misses of a rare class.
        cap = np.quantile(np.concatenate([later, overall]), _CAPPED)
        later, overall = later.clip(max=cap), overall.clip(max=cap)
    if not (later.any() and overall.any()):
        return None
    margin = _Z * np.sqrt(sum(each.var() / each.mean() ** 2 / len(each) for each in (later, overall)))
    value, low, high = 1 - overall.mean() / later.mean() * np.exp([0, margin, -margin])
    return Estimate(value=value, low=low, high=high)


def _typical_gain(leaky_errors: Floats, honest_errors: Floats, resampler: Resampler) -> Interval:
    misses = np.array([sizes(leaky_errors), sizes(honest_errors)])
    leaky, honest = misses.clip(max=np.quantile(misses, _CAPPED))
    return MEAN_DISTANCE.gain(np.zeros_like(leaky), leaky, honest, resampler)


def _resampler(study: Study, suspect: Suspect, rows: Ints, errors: Floats) -> Resampler:
    if suspect.groups is not None:
        units = suspect.groups[rows]
    elif suspect.kind == "time":
        classes = None if study.strata is None else as_series(study.actual[rows])
        units = time_blocks(times_of(study, suspect.columns[0])[rows], as_series(errors), classes)
    else:
        return study.resampler(rows, errors)
    return Resampler(units, study.weights(rows), study.settings.seed)
