"""The score of each fold."""

from contextlib import suppress

from heldout._arrays import Floats
from heldout._rows import are_known, blank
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
    first = blank(len(study.table), study.actual)
    first[split.test] = study.scored.predicted
    found = []
    for number, fold in folds.items():
        predicted = (
            _again(study, number, fold) if number in split.retests and study.model else first[fold.test]
        )
        known = are_known(predicted)
        rows, score = fold.test[known], None
        with suppress(UndefinedError):
            if len(rows):
                score = study.metric.on(rows).value(study.actual[rows], predicted[known], study.weights(rows))
        found.append(FoldScore(fold=number, train_rows=len(fold.train), test_rows=len(rows), score=score))
    return tuple(found)


def _again(study: Study, number: int, fold: Fold) -> Floats:
    """Predictions for rows that an earlier fold has tested too."""
    model = study.fitted
    if isinstance(model, OutOfFold) and number in study.split.numbers:
        return model.models[study.split.numbers.index(number)].predict(fold.test)
    return (study.fit(model, fold.train) if model.can_refit else model).predict(fold.test)
