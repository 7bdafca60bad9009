"""The models of a cross-validation, seen as one."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Donors, Model


class OutOfFold:
    is_fitted = True

    def __init__(self, models: Sequence[Model], tests: Sequence[Ints]) -> None:
        self.models = tuple(models)
        self.name, self.columns = models[0].name, models[0].columns
        self.can_refit, self.takes_weights = models[0].can_refit, models[0].takes_weights
        # The last entry stands for every later row.
        self._fold_of_row = np.full(max(test.max(initial=0) for test in tests) + 2, -1, np.int32)
        for fold, (_, test) in enumerate(zip(models, tests, strict=True)):
            self._fold_of_row[test] = fold

    def of(self, models: Sequence[Model]) -> "OutOfFold":
        """With these in place of its own models."""
        other = copy.copy(self)
        other.models = tuple(models)
        return other

    def folds(self, rows: Ints) -> Ints:
        """Which of `models` answers for each row."""
        folds = self._fold_of_row.take(rows, mode="clip").astype(np.int64)
        if (folds < 0).any():
            raise ValueError(f"No fold held out row {rows[folds < 0][0]}.")
        return folds

    def fit(self, rows: Ints, target: Floats, weights: Floats | None, without: Sequence[str] = ()) -> Model:
        return self.models[0].fit(rows, target, weights, without)

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        folds, parts = self.folds(rows), []
        for fold, model in enumerate(self.models):
            if len(own := np.flatnonzero(folds == fold)):
                own_donors = {name: given[own] for name, given in (donors or {}).items()}
                parts.append(model.predict(rows[own], own_donors))
        if not parts:
            return self.models[0].predict(rows)
        predictions = np.empty((len(rows), *parts[0].shape[1:]))
        predictions[np.argsort(folds, kind="stable")] = np.concatenate(parts)
        return predictions

    def slopes(self) -> Mapping[str, float] | None:
        """The mean over the folds."""
        each = [slopes for model in self.models if (slopes := model.slopes()) is not None]
        if len(each) < len(self.models):
            return None
        shared = [name for name in each[0] if all(name in slopes for slopes in each)]
        return {name: float(np.mean([slopes[name] for slopes in each])) for name in shared}


def out_of_fold(models: Sequence[Model], tests: Sequence[Ints]) -> Model:
    """A model that predicts each row with the fitted model of the fold that held it out."""
    return models[0] if len(models) == 1 else OutOfFold(models, tests)
