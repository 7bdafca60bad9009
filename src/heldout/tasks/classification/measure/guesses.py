"""Baselines that only classes have: the previous label, and the test rows' own prevalence."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import by_class, centre, likeliest
from heldout.measure.good.baselines import flat_guess
from heldout.measure.good.later_test import times_if_test_is_later
from heldout.measure.study import Study
from heldout.measure.task import Guess
from heldout.schema.score import PREVIOUS_LABEL
from heldout.stats.label_chances import as_chances, chances_by_label
from heldout.stats.label_scores import LabelMetric

_NONE = -1
# Classes recur in runs if this share of the changes that chance would bring is missing, and surely so.
_LEAST_PERSISTENCE, _STANDARD_ERRORS = 0.2, 3.3


def guesses(study: Study) -> list[Guess]:
    constant = study.metric.constant
    name = constant.name if constant.of_classes else "prevalence"
    flat = flat_guess(study, constant.phrase or f"the test rows' own {name}")
    return [*filter(None, [_previous_label(study)]), flat]


def _previous_label(study: Study) -> Guess | None:
    """Only for a later test. Where the row before is a test row itself, that is known only one step ahead."""
    if not _has_every_row(study) or (times := times_if_test_is_later(study)) is None:
        return None
    before, folds = _rows_before(times, study.groups), study.split.folds
    if not _recur_in_runs(study, *_steps(before, study.holdout.train)):
        return None
    is_known = all(np.isin(before[test], np.append(train, _NONE)).all() for train, test in folds)
    predicted = np.concatenate([_followed(study, before, *fold) for fold in folds])
    return Guess("last", "the last known label" if is_known else PREVIOUS_LABEL, predicted)


def _has_every_row(study: Study) -> bool:
    """In a sample or a partition, the row before may be missing."""
    whole = study.whole
    return study.pools is None and (whole is None or len(study.table) >= whole.train_rows + whole.test_rows)


def _rows_before(times: Floats, things: Ints | None) -> Ints:
    """For each row, the last one of the same thing at an earlier time."""
    things = np.zeros(len(times), np.int64) if things is None else things
    order = np.lexsort((times, things))
    times, things = times[order], things[order]
    starts = np.append(True, (times[1:] != times[:-1]) | (things[1:] != things[:-1]))
    last = np.maximum.accumulate(np.where(starts, np.arange(len(order)), 0)) - 1
    before = np.empty_like(order)
    before[order] = np.where((last >= 0) & (things[last] == things), order[last], _NONE)
    return before


def _steps(before: Ints, train: Ints) -> tuple[Ints, Ints]:
    """Pairs of training rows: the earlier, and the one that follows it."""
    later = train[np.isin(before[train], train)]
    return before[later], later


def _recur_in_runs(study: Study, earlier: Ints, later: Ints) -> bool:
    if not len(later):
        return False
    first, second = study.actual[earlier], study.actual[later]
    by_chance = float(by_class(first).mean(axis=0) @ by_class(second).mean(axis=0))
    excess = float(np.mean(likeliest(first) == likeliest(second))) - by_chance
    noise = (by_chance * max(0, 1 - by_chance) / len(later)) ** 0.5
    return bool(excess > max(_LEAST_PERSISTENCE * (1 - by_chance), _STANDARD_ERRORS * noise))


def _followed(study: Study, before: Ints, train: Ints, test: Ints) -> Floats:
    """What followed each test row's previous label in training. A row with none gets the prevalence."""
    actual, (earlier, later) = study.actual, _steps(before, train)
    guess = actual[before[test]]
    if len(later) and not isinstance(study.metric, LabelMetric):
        guess = as_chances(guess, chances_by_label(actual[earlier], actual[later], study.weights(later)))
    guess[before[test] == _NONE] = centre(actual[train], study.weights(train))
    return guess
