"""Whether the model was fitted on the rows that it is scored on, and how it does without them."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from heldout._arrays import Bools
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.scripts.leaks.columns import rows_at
from heldout.scripts.leaks.record import SeenRows
from heldout.scripts.leaks.refits import Refits, Tables, attempt
from heldout.scripts.places import place_of
from heldout.scripts.values import array_of
from heldout.tracing.log import Fit

_FOLDS = 5
_FEWEST_LEFT = 0.4  # of the training rows; a model that learns from fewer is not the script's model


def measure(case: Case) -> SeenRows:
    trials = case.evaluation.trials
    last = trials[-1]
    if last.source is None:
        raise CannotMeasureError(
            "The model was fitted before the tracing began, so its training rows are not known."
        )
    shared = [case.lineage.shared(t.train, t.test, t.train_target, t.actual) for t in trials]
    found = SeenRows(
        model=last.source.name, place=place_of(last.source.line), fitted_rows=last.train.rows, seen_rows=0
    )
    if len(trials) > 1:
        found = found.model_copy(update={"model": type(last.model).__name__})
    if not any(rows.any() for rows in shared):
        return found
    refits = Refits(case)
    tested = [case.lineage.shared(t.test, t.train, t.actual, t.train_target) for t in refits.trials]
    is_by_folds = any(1 - rows.mean() < _FEWEST_LEFT for rows in tested)
    samplers = [f for f in case.lineage.makers(last.train) if isinstance(f, Fit) and f.role == "sampler"]
    predict = _by_folds if is_by_folds else _without

    def honest() -> list[Any]:
        return [predict(case, refits, trial, rows) for trial, rows in zip(refits.trials, tested, strict=True)]

    # Rows that a sampler made from the test rows stay in the refit.
    damage = attempt(lambda: refits.against_script(honest(), is_bound=bool(samplers)), case.settings.seed)
    return found.model_copy(
        update={
            "seen_rows": sum(int(rows.sum()) for rows in shared),
            "damage": damage,
            "is_by_folds": is_by_folds and damage is not None,
            "sampled_rows": refits.sampled_rows,
        }
    )


def _without(case: Case, refits: Refits, trial: Trial, is_tested: Bools, test: Any = None) -> Any:
    kept = np.flatnonzero(~is_tested)
    train, target = rows_at(trial.train.data, kept), rows_at(trial.train_target.data, kept)
    return refits.predict(trial, Tables(train, target, trial.test.data if test is None else test))


def _by_folds(case: Case, refits: Refits, trial: Trial, is_tested: Bools) -> Any:
    """Each fifth of the test rows is predicted by a model that has seen all but those."""
    actual = array_of(trial.actual.data)
    is_stratified = case.evaluation.is_classification and actual.ndim == 1
    splitter = (StratifiedKFold if is_stratified else KFold)(
        _FOLDS, shuffle=True, random_state=case.settings.seed
    )
    folds = [test for _, test in splitter.split(actual, actual)]
    places = case.lineage.positions(trial.test, trial.train, trial.actual, trial.train_target)
    predicted = []
    for rows in folds:
        is_out = np.isin(np.arange(trial.train.rows), places[rows])
        predicted.append(array_of(_without(case, refits, trial, is_out, rows_at(trial.test.data, rows))))
    return np.concatenate(predicted)[np.argsort(np.concatenate(folds))]
