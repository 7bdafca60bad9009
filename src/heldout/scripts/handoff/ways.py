"""The ways in which a script's test can be put to the audit, from the fullest to the barest."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Ints
from heldout.models.scales import SCALES
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.scripts.handoff.predictions import as_columns, class_settings, scale_settings
from heldout.scripts.handoff.tables import Side, side_of, stacked, unread_in_all
from heldout.scripts.values import Array, are_equal, array_of, joined
from heldout.tracing.log import CrossValidation, Fit

_REFITTED = "The audit fitted the model anew on the script's folds, so its figures may differ a little."
_NO_MODEL = "The audit has the predictions that the script scored, since it cannot get them from one model."
_NO_TRAINING = "The model learned another target than it is scored on, so the audit has only the test rows."
_ROWS_SOUGHT = 20


class Way(NamedTuple):
    data: Any
    settings: dict[str, Any]
    notes: tuple[str, ...]


def ways_to_audit(case: Case) -> Iterator[Way]:
    trials = case.evaluation.trials
    if array_of(trials[-1].actual.data).ndim > 1:
        raise CannotMeasureError("The script predicts several columns at once, and the audit takes one.")
    if case.evaluation.is_classification:
        reading = class_settings(trials[-1], case.settings.positive)
    else:
        reading = scale_settings(trials[-1])
    if len(trials) == 1:
        yield from _of_one_test(case, trials[0], reading, ())
        return
    yield from _of_folds(case, trials, reading)
    last = f"The audit is of the last of the script's {len(trials):,} folds alone."
    yield from _of_one_test(case, trials[-1], reading, (last,))


def _of_folds(case: Case, trials: Sequence[Trial], reading: dict[str, Any] | None) -> Iterator[Way]:
    source = trials[-1].source
    if isinstance(source, CrossValidation) and reading is not None:
        whole = _unscaled(side_of(case.lineage, source.inputs, source.target), reading)
        yield _way([whole], {"model": source.estimator, "split": source.folds, **reading}, (_REFITTED,))
    if not _divide_one_table(trials):
        return
    whole, folds = stacked([side_of(case.lineage, t.test, t.actual) for t in trials]), _folds(trials)
    if isinstance(source, Fit) and reading is not None and not (source.weights or source.watched):
        yield _way([whole], {"model": trials[-1].model, "split": folds, **reading}, (_REFITTED,))
    predicted = joined([trial.predicted for trial in trials])
    yield _of_predictions(case, [whole], predicted, {"split": folds}, (_NO_MODEL,))


def _divide_one_table(trials: Sequence[Trial]) -> bool:
    """Whether each fold learns from the others' test rows, just as they are. Else each has columns of its own."""
    total, first, last = sum(trial.test.rows for trial in trials), trials[0].test.data, trials[-1].train.data
    if hasattr(first, "toarray") or any(trial.train.rows + trial.test.rows != total for trial in trials):
        return False
    sought, among = (np.asarray(each).reshape(len(each), -1) for each in (first[:_ROWS_SOUGHT], last))
    with np.errstate(all="ignore"):
        try:
            return all(((among == row) | (row != row)).all(axis=1).any() for row in sought)
        except (TypeError, ValueError):  # They have other columns, or gaps that cannot be compared.
            return False


def _folds(trials: Sequence[Trial]) -> list[tuple[Ints, Ints]]:
    fold = np.repeat(np.arange(len(trials)), [trial.test.rows for trial in trials])
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(len(trials))]


def _of_one_test(
    case: Case, trial: Trial, reading: dict[str, Any] | None, notes: tuple[str, ...]
) -> Iterator[Way]:
    train = side_of(case.lineage, trial.train, trial.train_target)
    test, predicted = side_of(case.lineage, trial.test, trial.actual), array_of(trial.predicted)
    if train.inputs is None or test.inputs is None:
        train, test = (side._replace(inputs=None, names=[]) for side in (train, test))
    if reading is not None:
        train = _unscaled(train, reading)
        if train.inputs is not None:
            yield _way([train, test], {"model": trial.model, **reading}, notes)
    elif train.as_read is not None and test.as_read is not None and are_equal(test.as_read, test.target):
        train = train._replace(target=train.as_read)
    elif not _are_alike(train.target, test.target, is_classification=case.evaluation.is_classification):
        yield _of_predictions(case, [test], predicted, {}, (*notes, _NO_TRAINING))
        return
    yield _of_predictions(case, [train, test], predicted, {}, (*notes, _NO_MODEL))


def _unscaled(side: Side, reading: dict[str, Any]) -> Side:
    scale = reading.get("prediction_scale")
    return side._replace(target=SCALES[scale].back(side.target * 1.0)) if scale else side


def _are_alike(learned: Array, actual: Array, *, is_classification: bool) -> bool:
    """Whether they seem to be on one scale, so that the first gives a baseline for the second."""
    if learned.ndim > 1:
        return False
    if is_classification:
        return not set(actual.tolist()).isdisjoint(learned.tolist())
    return bool(
        learned.min() <= np.median(actual) <= learned.max()
        and learned.std() / 3 <= actual.std() <= 3 * learned.std()
    )


def _of_predictions(
    case: Case, sides: Sequence[Side], predicted: Array, settings: dict[str, Any], notes: tuple[str, ...]
) -> Way:
    classes = (
        np.unique(joined([side.target for side in sides])) if case.evaluation.is_classification else None
    )
    columns, meaning = as_columns(predicted, classes)
    return _way(sides, settings | meaning, notes, columns)


def _way(
    sides: Sequence[Side],
    settings: dict[str, Any],
    notes: tuple[str, ...],
    predictions: dict[str, Array] | None = None,
) -> Way:
    """`sides` are one table, or the training and the test rows. The predictions are of the last."""
    name = sides[-1].column or "target"
    name += " (target)" * (name in sides[-1].names)
    unread = [each for each in unread_in_all(sides) if each != name]
    tables = []
    for side in sides:
        more = {each: side.unread[each] for each in unread} | {name: side.target}
        tables.append(side.table(more | (predictions or {}) if side is sides[-1] else more))
    test = tables[1] if tables[1:] else None
    return Way(tables[0], {"target": name, "drop": unread, "test": test, **settings}, notes)
