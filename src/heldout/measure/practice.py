"""Today's practice, as predictions: the `baseline` column, or else a forecast's own past."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known
from heldout.measure.once import once, settled
from heldout.measure.study import Study
from heldout.measure.task import Guess
from heldout.stats.label_chances import as_chances, chances_by_label
from heldout.stats.scores import UndefinedError


def has_practice(study: Study) -> bool:
    return bool(study.settings.baseline or naive_guess(study))


@once
def naive_guess(study: Study) -> Guess | None:
    """Of a forecast's last value and its seasonal value, the one that does better on the test rows."""
    guesses: list[Guess] = (
        [guess for guess in study.past.guesses if guess.kind != "average"] if study.past else []
    )
    rows = study.planned.test
    if not guesses or not len(rows := rows[are_known(guesses[0].predicted[rows])]):
        return None

    def error(guess: Guess) -> float:
        given = study.actual[rows], guess.predicted[rows], study.weights(rows)
        with suppress(UndefinedError):
            return study.metric.on(rows).value(*given) * (-1 if study.metric.higher_is_better else 1)
        return np.inf

    return min(reversed(guesses), key=error)  # At a horizon of one season they tie, and the season says more.


def practice_for(study: Study, metric: str) -> Floats:
    """For every row. Where certainty is punished, labels get the chances they have earned."""
    chances = chances_of_practice(study) if study.task.metrics[metric].punishes_certainty else None
    return given_practice(study) if chances is None else as_chances(given_practice(study), chances)


@once
def given_practice(study: Study) -> Floats:
    if study.settings.baseline is None:
        naive = naive_guess(study)
        assert naive is not None
        return naive.predicted
    return study.task.practice(study.table, study.settings.baseline, study.settings)


@settled
def chances_of_practice(study: Study) -> Floats | None:
    """If the column holds labels. They come from the training rows, or from all if those have too few."""
    if not study.settings.baseline:
        return None
    practice, train, test = given_practice(study), study.split.train, study.split.test
    known = are_known(practice)
    rows = train[known[train]] if known[train].sum() >= known[test].sum() else np.flatnonzero(known)
    if not len(rows) or not np.isin(practice[known], (0, 1)).all():
        return None
    return chances_by_label(practice[rows], study.actual[rows], study.weights(rows))
