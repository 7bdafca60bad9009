"""The model's error on the rows that it learned from, against its error on rows that it has not seen."""

from contextlib import suppress
from typing import NamedTuple

from heldout._arrays import Floats, Ints
from heldout._rows import are_known
from heldout.measure.good.challenge import errs_only_by_rounding, flat_error
from heldout.measure.good.rivals import DRAWN_ALIKE, FEWEST_TO_FIT, folds_within
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.models.folds import OutOfFold
from heldout.models.model import Model
from heldout.schema.challenge import Generalisation
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats.metric import Metric
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import ByRow

_MOST_SCORED = 5_000
_MOST_REFITTED = 3_000
_REFIT_PARTS = 5
_LARGE_GAP = 0.4


class _Result(NamedTuple):
    score: float
    error: float  # on a scale where half means errors half as large


def measure_generalisation(study: Study) -> Generalisation:
    scored = study.scored
    train = _result(study, *_on_training_rows(study))
    test = _result(study, scored.rows, scored.predicted)
    gap = 0 if errs_only_by_rounding(study) else _gap(train, test)
    may_differ = study.split.kind not in DRAWN_ALIKE
    refit = _refit(study) if may_differ and gap >= _LARGE_GAP else None
    return Generalisation(
        train=train.score,
        test=test.score,
        refit=refit.score if refit else None,
        gap=min(gap, _gap(train, refit)) if refit else gap,
        may_be_drift=may_differ and refit is None,
        skill=_skill(study),
    )


def training_error(study: Study) -> float:
    """In the task's yardstick."""
    rows, predicted = _on_training_rows(study)
    if not (known := are_known(predicted)).any():
        raise CannotMeasureError("The training rows have no predictions.")
    return study.task.yardstick.value(study.actual[rows[known]], predicted[known], study.weights(rows[known]))


def _gauge(study: Study) -> Metric:
    """A sound forest ranks and calls its training rows perfectly, so only its probabilities tell anything."""
    with suppress(CannotMeasureError):
        study.task.need("probabilities")
        return study.metric if study.strata is None else study.task.yardstick
    return study.metric


def _skill(study: Study) -> float | None:
    scored, metric = study.scored, study.metric.for_gains
    if (flat := flat_error(study, metric, scored.actual, scored.weights)) is None:
        return None
    return 1 - metric.score(scored.actual, scored.predicted, ByRow(scored.weights)).error / flat


def _gap(train: _Result, unseen: _Result) -> float:
    return 1 - train.error / unseen.error if unseen.error > train.error else 0


@once
def _on_training_rows(study: Study) -> tuple[Ints, Floats]:
    rows = study.sampler.draw(study.holdout.train, _MOST_SCORED, "scoring the training rows")
    if study.column:
        if len(study.split.folds) > 1:
            raise CannotMeasureError("With folds, a column of predictions has no training score.")
        return rows, study.task.predictions(study.table, study.column, rows, study.settings)
    model = study.fitted
    return rows, (model.models[-1] if isinstance(model, OutOfFold) else model).predict(rows)


def _refit(study: Study) -> _Result | None:
    model: Model | None = study.model
    if model is None or not model.can_refit or len(study.holdout.train) < FEWEST_TO_FIT:
        return None
    rows = study.sampler.draw(study.holdout.train, _MOST_REFITTED, "refitting within the training rows")
    if not (folds := folds_within(study, rows, _REFIT_PARTS)):
        return None
    train, test = folds[0]
    return _result(study, test, study.fit(model, train).predict(test))


def _result(study: Study, rows: Ints, predicted: Floats) -> _Result:
    known = are_known(predicted)
    if not known.any():
        raise CannotMeasureError("The training rows have no predictions.")
    given, gauge = (study.actual[rows[known]], predicted[known]), _gauge(study)
    by, gauge = ByRow(study.weights(rows[known])), gauge.on(rows[known])
    try:
        error = gauge.for_gains.score(*given, by).error
        return _Result(
            study.metric.on(rows[known]).score(*given, by).value, error**0.5 if gauge.is_in_squares else error
        )
    except UndefinedError as reason:
        raise CannotMeasureError(str(reason)) from reason
