"""The rows that a script split, put together again, and how it would split others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, StratifiedShuffleSplit

from heldout._arrays import Ints
from heldout.scripts.case import Case
from heldout.scripts.leaks.columns import rows_at, stacked
from heldout.scripts.leaks.refits import attempt
from heldout.scripts.values import Array, array_of, joined
from heldout.tracing.log import CrossValidation, Split

Fold = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class Pool:
    """In the order that the rows had before the split, where that is known."""

    case: Case
    split: Split | CrossValidation | None  # None for slices and masks
    train: Ints  # where the first trial's rows stand
    test: Ints

    @property
    def rows(self) -> int:
        return len(self.train) + len(self.test)

    @property
    def inputs(self) -> Any:
        """As the model got them."""
        trial = self.case.evaluation.trials[0]
        return rows_at(stacked(trial.train.data, trial.test.data), self._order)

    @property
    def target(self) -> Array:
        trial = self.case.evaluation.trials[0]
        return self.ordered(array_of(trial.train_target.data), array_of(trial.actual.data))

    @property
    def _order(self) -> Ints:
        return np.argsort(np.concatenate([self.train, self.test]))

    def ordered(self, of_train: Array, of_test: Array) -> Array:
        return joined([of_train, of_test])[self._order]

    def folds(self, inputs: Any, target: Array, count: int) -> list[Fold]:
        """The first `count` folds of the script's own split of these rows, or else folds like them."""
        found, seed = self.case.evaluation, self.case.settings.seed
        again = self.split.again if self.split else None
        if again and (folds := attempt(lambda: again(inputs, target), seed)):
            return list(folds[:count])
        if len(found.trials) > 1:
            kind = StratifiedKFold if found.is_classification else KFold
            splitter = kind(min(count, 10), shuffle=True, random_state=seed)
        else:
            kind = StratifiedShuffleSplit if found.is_classification else ShuffleSplit
            splitter = kind(3, test_size=len(self.test) / self.rows, random_state=seed)
        return list(splitter.split(target, target))


def pool_of(case: Case) -> Pool:
    trial = case.evaluation.trials[0]
    sizes = trial.train.rows, trial.test.rows
    splits: list[Split | CrossValidation] = [
        s for s in case.log.of(Split) if s.turn < case.evaluation.last_turn
    ]
    for split in [trial.source] if isinstance(trial.source, CrossValidation) else reversed(splits):
        for train, test in split.folds:
            if (len(train), len(test)) == sizes:
                places = np.argsort(np.argsort(np.concatenate([train, test])))
                return Pool(case, split, places[: len(train)], places[len(train) :])
    return Pool(case, None, np.arange(sizes[0]), np.arange(sizes[0], sum(sizes)))
