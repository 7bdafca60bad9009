"""The score of each fold."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout.measure.study import Study
from heldout.models.folds import OutOfFold
from heldout.schema.score import FoldScore
from heldout.split.folds import Fold
from heldout.stats.scores import UndefinedError


def measure_fold_scores(study: Study) -> tuple[FoldScore, ...]:
    split = study.split
    folds = dict(sorted((split.numbered | dict(split.retests)).items()))
    if len(folds) == 1:
        return ()
    first = np.full(len(study.table), np.nan)
    first[split.test] = study.scored.predicted
    found = []
    for number, fold in folds.items():
        predicted = (
            _again(study, number, fold) if number in split.retests and study.model else first[fold.test]
        )
        rows, score = fold.test[np.isfinite(predicted)], None
        with suppress(UndefinedError):
            if len(rows):
                score = study.metric.value(
                    study.actual[rows], predicted[np.isfinite(predicted)], study.weights(rows)
                )
        found.append(FoldScore(fold=number, train_rows=len(fold.train), test_rows=len(rows), score=score))
    return tuple(found)


def _again(study: Study, number: int, fold: Fold) -> Floats:
    """Predictions for rows that an earlier fold has tested too."""
    model = study.fitted
    if isinstance(model, OutOfFold) and number in study.split.numbers:
        return model.models[study.split.numbers.index(number)].predict(fold.test)
    return (study.fit(model, fold.train) if model.can_refit else model).predict(fold.test)
