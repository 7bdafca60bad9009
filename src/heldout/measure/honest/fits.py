"""Refits of one model, each made once however many comparisons need it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.models import Model
from heldout.split.folds import Fold


class Fits:
    def __init__(self, study: Study, model: Model) -> None:
        self._study, self.model = study, model
        self._known: dict[tuple[bytes, tuple[str, ...]], dict[int, Any]] = {}

    def predict(self, folds: Sequence[Fold], without: tuple[str, ...] = ()) -> tuple[Floats, int]:
        """Predictions for every test, fold after fold, and the number of fits behind them."""
        study, keys = self._study, [(fold.train.tobytes(), without) for fold in folds]
        wanted: dict[tuple[bytes, tuple[str, ...]], Fold] = {}
        for key, (train, test) in zip(keys, folds, strict=True):
            if not self._known.setdefault(key, {}).keys() >= set(test.tolist()):
                wanted[key] = Fold(train, np.union1d(wanted[key].test, test) if key in wanted else test)
        weights = study.weights(np.arange(len(study.table)))
        work = partial(_fit_and_predict, self.model, study.actual, study.strata, weights, without)
        jobs = list(wanted.values())
        results = study.spread(work, jobs) if study.spread else list(map(work, jobs))
        for (key, fold), predicted in zip(wanted.items(), results, strict=True):
            self._known[key].update(zip(fold.test.tolist(), predicted.tolist(), strict=True))
        predictions = [
            self._known[key][row] for key, fold in zip(keys, folds, strict=True) for row in fold.test.tolist()
        ]
        return np.array(predictions), len(set(keys))


def _fit_and_predict(
    model: Model,
    actual: Floats,
    strata: Ints | None,
    weights: Floats | None,
    without: tuple[str, ...],
    fold: tuple[Ints, Ints],
) -> Floats:
    train, test = fold
    if strata is not None and not np.ptp(strata[train]):
        return np.repeat(actual[train[:1]], len(test), axis=0)  # Most classifiers refuse a single class.
    return model.fit(train, actual[train], None if weights is None else weights[train], without).predict(test)
