"""Predictions for which no metric was called. Their true targets are looked up, and a usual metric is used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.rows import Lineage
from heldout.scripts.scoring.changes import Change, change
from heldout.scripts.scoring.links import alone, output_of
from heldout.scripts.scoring.metrics import Function, on_rows, quietly, usual_metrics
from heldout.scripts.scoring.printed import Printed
from heldout.scripts.scoring.scored import Scored
from heldout.scripts.values import Array, are_equal, array_of, is_numeric
from heldout.tracing.log import Fit, Snapshot, Split, Use

_MOST_CLASSES = 20
_WAYS_BACK: tuple[Change, ...] = (np.asarray, np.expm1, np.exp)  # from the scale that was modelled


def is_classifying(fit: Fit) -> bool:
    """A booster's own interface does not say, so its target must."""
    from sklearn.base import is_classifier, is_regressor

    if hasattr(fit.estimator, "__sklearn_tags__") and (
        is_classifier(fit.estimator) or is_regressor(fit.estimator)
    ):
        return bool(is_classifier(fit.estimator))
    if hasattr(fit.estimator, "predict_proba") or fit.target is None:
        return fit.target is not None
    target = array_of(fit.target.data)
    if not is_numeric(target) or len(classes := np.unique(target)) == 2:
        return True
    is_coded = len(classes) <= _MOST_CLASSES and np.array_equal(classes, np.arange(len(classes)))
    return is_coded and "multi" in str(getattr(fit.estimator, "params", "multi"))


@dataclass
class Answers:
    """Finds the true targets of predicted rows, on the scale on which the model was fitted."""

    splits: Sequence[Split]
    lineage: Lineage
    printed: Printed
    _found: dict[tuple[Any, ...], Snapshot | None] = field(default_factory=dict)

    def scores(self, uses: Sequence[Use]) -> list[Scored]:
        """By the first usual metric whose value the script printed, if there is one."""
        known = [(use, actual) for use in uses if (actual := self._actual(use))]
        if not known or (fit := known[-1][0].fit) is None:
            return []
        is_classification = is_classifying(fit)
        predicted = _said(output_of(known[-1][0]), is_classification)
        metrics = usual_metrics(predicted, is_classification=is_classification)
        tried = (
            [_scored(*each, *metric, back, is_classification) for each in known]
            for back in _WAYS_BACK[: 1 if is_classification else None]
            for metric in metrics.items()
        )
        first = next(tried)
        found = next(filter(self._is_printed, chain([first], tried)), first)
        return [each for each in found if np.isfinite(each.value)]

    def _is_printed(self, found: Sequence[Scored]) -> bool:
        values = [each.value for each in found]
        figures = (values[-1], float(np.mean(values)), min(values), max(values))
        return any(self.printed.times(value, found[-1].turn) for value in figures)

    def _actual(self, use: Use) -> Snapshot | None:
        if use.fit is None or use.fit.target is None:
            return None
        if (key := (use.inputs, use.fit.target)) not in self._found:
            found = self._targets(use.inputs, use.fit.inputs, use.fit.target)
            self._found[key] = None if found is None else Snapshot(found, len(found))
        return self._found[key]

    def _targets(self, test: Snapshot, train: Snapshot, target: Snapshot) -> Array | None:
        if test is train:
            return array_of(target.data)
        found = self._from_splits(test, array_of(target.data))
        return self._from_table(test, train, target) if found is None else found

    def _from_splits(self, test: Snapshot, learned: Array) -> Array | None:
        """Only if no other part of any split could be the predicted rows."""
        parts = [(split, *fold) for split in self.splits for fold in split.folds if len(fold[1]) == test.rows]
        found = [
            (array_of(given.data)[rows], how)
            for split, train, rows in parts
            for given in split.given
            if len(train) == len(learned)
            and given.data.shape[1:] in {(), (1,)}
            and (how := change(array_of(given.data)[train], learned))
        ]
        if not found or any(not np.array_equal(rows, parts[0][2]) for _, _, rows in parts):
            return None
        values, how = found[0]
        # Rows that the script has put in another order are left to the lineage.
        split, _, rows = parts[0]
        inputs = next((g.data for g in split.given if hasattr(g.data, "iloc")), None)
        if (
            inputs is not None
            and hasattr(test.data, "iloc")
            and set(test.data.index) == set(inputs.index[rows])
        ):
            return (
                how(values)
                if are_equal(np.asarray(test.data.index), np.asarray(inputs.index[rows]))
                else None
            )
        return how(values)

    def _from_table(self, test: Snapshot, train: Snapshot, target: Snapshot) -> Array | None:
        tested, trained = self.lineage.origins(test), self.lineage.origins(train, target)
        if tested is None or trained is None or (tested.rows < 0).any():
            return None
        try:
            name = self.lineage.target_column(trained, target.data)
            columns = [_column(each.read, name) for each in (trained, tested)]
        except (CannotMeasureError, LookupError):
            return None
        is_known = trained.rows >= 0
        how = change(columns[0][trained.rows[is_known]], array_of(target.data)[is_known])
        return how(columns[1][tested.apart_from(trained)]) if how else None


def _said(output: Array, is_classification: bool) -> Array:
    """Of two classes' chances, the second is scored."""
    return output[:, 1] if is_classification and output.shape[1:] == (2,) else output


def _scored(
    use: Use, actual: Snapshot, name: str, function: Function, back: Change, is_classification: bool
) -> Scored:
    def read(output: Array) -> Array:
        return back(_said(output, is_classification))

    with quietly():
        predicted = read(output_of(use))
        actual = actual if back is np.asarray else Snapshot(back(actual.data), actual.rows)
        value = on_rows(function, actual.data, predicted, np.arange(actual.rows))
    links = (alone(use, read),)
    return Scored(use.line, use.turn, name, function, value, actual, predicted, links, is_own_metric=False)


def _column(read: Any, name: str | int | None) -> Array:
    table = read.table.data
    if name is None:
        if read.target is None:
            raise LookupError
        return array_of(read.target.data)
    if isinstance(table, np.ndarray):
        return array_of(table[name] if isinstance(name, str) else table[:, name])
    if name not in list(table.columns) and not isinstance(name, int):
        raise LookupError
    return array_of(table[name if name in list(table.columns) else table.columns[name]])
