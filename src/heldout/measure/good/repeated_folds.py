"""The user's model refitted on repeated folds of a small table, so that every row is tested and no one draw decides."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.measure.once import once
from heldout.measure.study import Study, can_be_scored
from heldout.models.model import Model
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.split.folds import Fold
from heldout.split.plan import Split, plan_split

_OWN_DRAWS = {"random", "group", "space"}
_MOST_ROWS = 10_000
_MOST_FOLDS = 5
_MOST_ROUNDS = 3
_ENOUGH_PREDICTIONS = 6_000


@dataclass(frozen=True)
class RepeatedFolds:
    study: Study  # tests each row once a round; its intervals draw a row's predictions together
    models: list[Model]  # one for each of that study's folds
    rounds: int


def check_can_repeat(study: Study) -> None:
    """Only where refits stand for the model that was scored, and other draws for the split that it faced."""
    if not study.is_fitted_here:
        raise CannotMeasureError("The predictions were not made by a model that was fitted here.")
    if study.split.kind not in _OWN_DRAWS or len(study.split.folds) > 1:
        raise CannotMeasureError("The split is not a single random draw.")
    if len(study.lost):
        raise CannotMeasureError("Some test rows have no prediction.")
    if (study.whole.rows if study.whole else len(study.table)) > min(_MOST_ROWS, len(study.table)):
        raise CannotMeasureError(f"Only tables of up to {_MOST_ROWS:,} rows are refitted on folds.")


@once
def repeated_folds(study: Study) -> RepeatedFolds:
    check_can_repeat(study)
    rows = len(study.table)
    rounds = int(np.clip(_ENOUGH_PREDICTIONS // rows, 1, _MOST_ROUNDS))
    try:
        folds = _draw(study, rounds)
        models = [study.fit(study.fitted, fold.train) for fold in folds]
        predicted = np.concatenate(
            [model.predict(fold.test) for model, fold in zip(models, folds, strict=True)]
        )
    except HeldoutError as error:
        raise CannotMeasureError(f"The model could not be refitted on other folds. {error}") from None
    if not can_be_scored(predicted).all():
        raise CannotMeasureError("On other folds, some rows have no prediction.")
    pooled = replace(
        study,
        split=Split(study.split.kind, tuple(folds)),
        predicted=predicted,
        groups=np.arange(rows) if study.groups is None else study.groups,
        model=None,
        whole=None,
    )
    return RepeatedFolds(pooled, models, rounds)


def _draw(study: Study, rounds: int) -> list[Fold]:
    """Folds of the split's own kind. None trains on clearly more rows than the scored model did."""
    random, rows = study.sampler.random("repeated folds"), len(study.table)
    count = int(np.clip(round(rows / len(study.split.test)), 2, _MOST_FOLDS))
    most = len(study.split.train) + 1
    folds = []
    for seed in random.integers(2**31, size=rounds).tolist():
        settings = study.settings.model_copy(update={"seed": seed})
        for train, test in plan_split(study.table, settings, study.groups, count, study.strata).folds:
            folds.append(Fold(np.sort(random.permutation(train)[:most]), test))
    return folds
