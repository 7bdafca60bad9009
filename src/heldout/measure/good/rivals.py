"""Plain models fitted beside the user's. The challenge and the noise floor share them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import blank
from heldout.measure.honest.discovery import groupings
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.leaks import leaked_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.models.model import Model
from heldout.schema.challenge import ChallengerKind
from heldout.schema.exceptions import CannotMeasureError
from heldout.split.folds import Fold, group_folds

FEWEST_TO_FIT = 20
DRAWN_ALIKE = {"random", "group"}  # splits whose two sides differ only by chance
_MOST_ROWS_LINEAR = 20_000
_MOST_ROWS_BOOSTING = 8_000
_MOST_CELLS_BOOSTING = 800_000
_MOST_TEST_ROWS = 10_000
_ENOUGH_TEST_ROWS = 500
_MOST_FOLDS = 5
_SAME_RECORD = {"copies", "near"}


@dataclass(frozen=True)
class Contest:
    """The rivals of one fold."""

    train: Ints  # rows that both learned from
    test: Ints
    models: dict[ChallengerKind, Model]
    predicted: dict[ChallengerKind, Floats]


@once
def contests(study: Study) -> list[Contest]:
    """The last folds, until there are enough test rows. With no training rows, folds of the test rows."""
    if not fair_inputs(study):
        raise CannotMeasureError("There are no inputs to learn from, apart from ids, text and leaks.")
    if not (found := contests_on(study, _last_folds(study), _ENOUGH_TEST_ROWS)):
        raise CannotMeasureError(f"It takes {FEWEST_TO_FIT} rows to learn from, not counting copies.")
    return found


def further_folds(study: Study) -> list[Fold]:
    """Those that `contests` left out. Training rows serve too, if they were drawn as the test rows were."""
    folds = _last_folds(study)
    if len(folds) == 1 and study.split.kind in DRAWN_ALIKE:
        train, test = folds[0]
        rows = study.sampler.draw(train, _MOST_ROWS_LINEAR, "the noise floor")
        return [
            Fold(np.append(rest, test), part) for rest, part in folds_within(study, rows, _MOST_FOLDS - 1)
        ]
    done = np.concatenate([contest.test for contest in contests(study)])
    return [fold for fold in folds if not np.isin(fold.test, done).any()]


def contests_on(study: Study, folds: Sequence[Fold], enough: float) -> list[Contest]:
    """On these folds, until there are enough test rows."""
    found: list[Contest] = []
    for train, test in folds:
        test = study.sampler.draw(test, _MOST_TEST_ROWS, "scoring the challengers and the noise floor")
        if len(train := _without_copies(study, train, test)) >= FEWEST_TO_FIT:
            found.append(_contest(study, fair_inputs(study), train, test, study.task.challengers))
        if sum(len(contest.test) for contest in found) >= enough:
            break
    return found


def rival_predictions(study: Study, kind: ChallengerKind, folds: Sequence[Fold]) -> Floats:
    """One challenger's, on other folds. NaN where a fold has too few rows to learn from."""
    columns, predicted = fair_inputs(study), []
    for train, test in folds:
        if len(train := _without_copies(study, train, test)) >= FEWEST_TO_FIT:
            predicted.append(_contest(study, columns, train, test, [kind]).predicted[kind])
        else:
            predicted.append(blank(len(test), study.actual))
    return np.concatenate(predicted)


def leaks(study: Study) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for columns in leaked_columns(study) for name in columns))


def fair_inputs(study: Study) -> list[str]:
    barred = {*id_columns(study), *leaks(study)}
    return [name for name in study.inputs_of("number", "category") if name not in barred]


def same_records(study: Study) -> list[Ints]:
    """Groupings of copies and near copies, whose agreement says nothing about noise."""
    return [found.groups for found in groupings(study) if found.source in _SAME_RECORD]


def new_things(study: Study) -> list[Ints]:
    """Groupings of things that are mostly new at the test, so that what sets each apart cannot be learned."""
    things = [found.groups for found in groupings(study) if found.source not in _SAME_RECORD]
    return [groups for groups in things if seen_share(study, groups) < 0.5]


def seen_share(study: Study, groups: Ints) -> float:
    """The share of test rows whose group also has a training row."""
    train, test = study.split.folds[-1]
    return float(np.isin(groups[test], groups[train]).mean())


def independent_units(study: Study, rows: Ints) -> Ints:
    """Labels for `rows`, by the coarsest grouping that is not meant to cross the split."""
    labels = [groups[rows] for groups in (*new_things(study), *same_records(study))]
    return min([*labels, rows], key=lambda each: len(np.unique(each)))


def folds_within(study: Study, rows: Ints, count: int) -> list[Fold]:
    """Random folds of `rows` that keep each independent unit on one side."""
    units = independent_units(study, rows)
    if len(np.unique(units)) < count:
        return []
    return [Fold(rows[train], rows[test]) for train, test in group_folds(units, count, study.settings.seed)]


def _last_folds(study: Study) -> Sequence[Fold]:
    return (study.split.folds if len(study.split.train) else _own_folds(study))[::-1][:_MOST_FOLDS]


def _own_folds(study: Study) -> list[Fold]:
    rows = study.sampler.draw(study.split.test, _MOST_ROWS_LINEAR, "the noise floor")
    return folds_within(study, rows, _MOST_FOLDS)


def _without_copies(study: Study, train: Ints, test: Ints) -> Ints:
    for groups in same_records(study):
        train = train[~np.isin(groups[train], groups[test])]
    return train


def _contest(
    study: Study, columns: list[str], train: Ints, test: Ints, kinds: Sequence[ChallengerKind]
) -> Contest:
    many = study.sampler.draw(train, _MOST_ROWS_LINEAR, "fitting the linear challenger")
    most = min(_MOST_ROWS_BOOSTING, max(1000, _MOST_CELLS_BOOSTING // len(columns)))
    few = study.sampler.draw(many, most, "fitting the boosted challenger")
    if len(few) < len(many):
        study.sampler.note("fitting the boosted challenger", len(few), len(train))
    rows: dict[ChallengerKind, Ints] = {"linear": many, "boosting": few}
    models = {kind: study.fit(study.plain_model(kind, columns), rows[kind]) for kind in kinds}
    return Contest(few, test, models, {kind: model.predict(test) for kind, model in models.items()})
