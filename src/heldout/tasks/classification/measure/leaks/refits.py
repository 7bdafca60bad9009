"""What quick models make of the class without some columns."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats
from heldout._rows import as_series, by_class, squares
from heldout.measure.honest.columns.quick_fits import other_inputs
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.tasks.classification.measure.leaks.sample import ClassSample

_MOST_BOOSTED = 3  # classes; boosting grows a tree for each


class Showing(NamedTuple):
    unexplained: float  # the Brier score, over that of the classes' shares
    error: float  # the standard error of that
    right: float
    shares: Floats  # its prediction of each row


class Refit:
    """Each half of the sample is predicted from the other. The best of the models answers each question."""

    def __init__(self, study: Study, sample: ClassSample, without: Collection[str]) -> None:
        self._study, self.sample, self._without = study, sample.few, without
        self.weights = self.sample.weights[self.sample.classes]
        self.actual = by_class(study.actual[self.sample.rows])

    @cached_property
    def columns(self) -> list[str]:
        study, rows = self._study, self.sample.rows
        return other_inputs(study, rows, {*self._without, *id_columns(study)}, as_series(study.actual[rows]))

    @cached_property
    def _predictions(self) -> list[Floats]:
        sample = self.sample
        flat = np.tile(sample.sizes / sample.sizes.sum(), (len(sample.rows), 1))
        if not self.columns or sample.half.all() or not sample.half.any():
            return [flat]
        trees = "boosting" if len(sample.sizes) <= _MOST_BOOSTED else "forest"
        linear, curved = self._out_of_fold("linear"), self._out_of_fold(trees)
        return [flat, linear, curved, (linear + curved) / 2]

    def _out_of_fold(self, kind: str) -> Floats:
        study, sample = self._study, self.sample
        shares, model = np.empty_like(self.actual), study.plain_model(kind, self.columns)
        for train in (sample.half, ~sample.half):
            fitted = model.fit(sample.rows[train], study.actual[sample.rows[train]], None)
            shares[~train] = by_class(fitted.predict(sample.rows[~train]))
        # From the classes' shares in the sample to those in the table.
        shares = shares.clip(1e-9) * sample.weights
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def showing(self, among: Bools | None = None) -> Showing:
        """In telling those `among` from the rest, or else every class."""
        sides = None if among is None else np.column_stack([~among, among])
        actual, *predictions = (
            each if sides is None else each @ sides for each in (self.actual, *self._predictions)
        )
        losses = [self.weights * squares(actual - each) for each in predictions]
        best = int(np.argmin([loss.sum() for loss in losses]))
        loss, flat, shares = losses[best], losses[0], predictions[best]
        left = loss.sum() / flat.sum()
        error = np.linalg.norm(loss - left * flat) / flat.sum()
        right = np.average(actual.argmax(axis=1) == shares.argmax(axis=1), weights=self.weights)
        return Showing(float(left), float(error), float(right), shares)
