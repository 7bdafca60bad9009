"""What is told of a classifier's predictions once they are made: how they were read, and what may be amiss."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import are_known, by_class, likeliest
from heldout.measure.study import Study
from heldout.models.answers import own_calls, voice_notes
from heldout.models.class_labels import numbering
from heldout.models.classes import Classes, unsquashed
from heldout.models.shares import look_like_percentages
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.split.plan import Split
from heldout.tasks.classification.predictions import wide_columns
from heldout.tasks.classification.task import classification_of

_ROWS_TO_ASK = 20_000
_BEYOND_CHANCE = 2  # standard errors
_ROUNDING = 1e-9


def check_training(study: Study) -> None:
    """Before a model is fitted."""
    assert study.strata is not None
    seen = [np.unique(study.strata[fold.train]) for fold in study.split.folds]
    if all(len(each) == 1 for each in seen):
        name = classification_of(study).known_classes.names[seen[-1][0]]
        raise HeldoutError(
            f"Every training row has the class '{name}', so there is nothing to learn. "
            "Choose a split that has at least two classes on the training side."
        )


def side_notes(classes: Classes, strata: Ints, split: Split) -> list[str]:
    """On the classes that one side of the split lacks."""
    names = classes.names

    def rows_of(rows: Ints) -> Ints:
        return np.bincount(strata[rows], minlength=len(names))

    def listed(which: Ints) -> str:
        return words.listing([names[at] for at in np.flatnonzero(which)], 8)

    folds = [fold for fold in split.folds if len(fold.train)]
    unlearned = sum((rows_of(test) * (rows_of(train) == 0) for train, test in folds), rows_of(strata[:0]))
    notes = []
    if unlearned.any():
        where = " of their fold" * (len(folds) > 1)
        notes.append(
            f"No training row{where} has the class of {words.count(int(unlearned.sum()), 'test row')} "
            f"({listed(unlearned)}), so a model that learned from those rows cannot get them right."
        )
    if (untested := rows_of(split.test) == 0).any():
        notes.append(f"No test row is {listed(untested)}, so the scores say nothing about finding those.")
    return notes


def reading_notes(study: Study) -> list[str]:
    """Refuses predictions whose classes were guessed, if the guess is plainly wrong."""
    task = classification_of(study)
    classes, answers, name = task.known_classes, task.answers, study.column
    notes = [_how_read(study, name)] if name and name not in study.settings.probability.values() else []
    notes += voice_notes(study.model) if study.model else []
    if answers.form == "labels" and study.settings.cutoff is not None:
        notes.append("`cutoff` is not used, since the predictions are labels already.")
    if answers.form == "scores" and classes.positive is not None and study.settings.cutoff is None:
        notes.append(
            f"A score of {words.exact(answers.stated_cutoff)} or more is called {classes.names[classes.positive]}"
            f"{', which is a guess' * answers.is_cutoff_guessed}. `cutoff` sets another."
        )
    if (
        answers.form == "scores"
        and answers.is_unnamed
        and look_like_percentages(unsquashed(study.scored.predicted))
    ):
        notes.append(
            "The scores look like percentages. If so, divide them by 100, to have them judged as probabilities."
        )
    return notes + _order_notes(study) + _against_own_calls(study)


def _how_read(study: Study, name: str) -> str:
    task = classification_of(study)
    classes, answers = task.known_classes, task.answers
    if answers.form == "labels":
        return f"{name} is read as labels{f': {numbering(answers.codes, classes)}' * bool(answers.codes)}."
    if wide_columns(study.table, name) is None:
        whose = classes.names[classes.positive or 0]
    elif answers.is_unnamed:
        whose = f"{words.listing(classes.names, 8)}, in that order"
    else:
        whose = "the classes that its columns name"
    why = ", since it has values outside 0 to 1" * (answers.form == "scores")
    return f"{name} is read as {answers.form} of {whose}{why}."


def _order_notes(study: Study) -> list[str]:
    """Turning the predictions round on the test rows' evidence could pass a model that is truly wrong."""
    task = classification_of(study)
    classes, answers = task.known_classes, task.answers
    if study.is_fitted_here or not (answers.is_guess or answers.is_unnamed):
        return []
    if not (swap := _better_order(study.scored.actual, study.scored.predicted)):
        return []
    meant, fitting = (classes.by_column[at] for at in swap)
    mix_up = f"what was taken for '{meant}' fits '{fitting}' far better"
    if answers.is_guess:
        raise HeldoutError(
            f"The predictions number their classes, and {mix_up}. "
            "Give the target under the same numbers, or the predictions under the classes' names."
        )
    if classes.positive is None or (study.column and wide_columns(study.table, study.column) is not None):
        return [f"The predictions' columns may be in another order: {mix_up}. Give a frame that names them."]
    return [
        f"The predictions are worse than chance. If they are for {classes.by_column[0]}, "
        "name that class in `positive` or `probability`."
    ]


def _better_order(actual: Floats, predicted: Floats) -> tuple[int, int] | None:
    """A column of the predictions and the class that it suits better, if another order of them all plainly does."""
    from scipy.optimize import linear_sum_assignment

    truth, shares = likeliest(actual), by_class(predicted)
    seen, counts = np.unique(truth, return_counts=True)
    means = (by_class(actual).T @ shares)[np.ix_(seen, seen)] / counts[:, None]
    best = linear_sum_assignment(means, maximize=True)[1]
    if not len(moved := np.flatnonzero(best != np.arange(len(seen)))):
        return None
    gains = means[moved, best[moved]] - means[moved, moved]
    variance = sum(np.var(shares[:, seen[best[at]]] - shares[:, seen[at]]) / counts[at] for at in moved)
    # The best of all orders gains this many standard errors by luck alone.
    luck = np.sqrt(len(moved) * np.log(len(seen)))
    if gains.sum() <= (_BEYOND_CHANCE + luck) * np.sqrt(variance) + _ROUNDING:
        return None
    worst = moved[gains.argmax()]
    return int(seen[best[worst]]), int(seen[worst])


def _against_own_calls(study: Study) -> list[str]:
    """An SVC's probabilities, or thresholds that were tuned fold by fold, can disagree with `predict`."""
    scored, cutoff = study.scored, classification_of(study).answers.cutoff
    if study.model is None or study.settings.cutoff is not None:
        return []
    if (calls := own_calls(study.model, scored.rows[:_ROWS_TO_ASK])) is None:
        return []
    differs = (likeliest(calls) != likeliest(scored.predicted[:_ROWS_TO_ASK], cutoff)) & are_known(calls)
    if not differs.any():
        return []
    return [
        f"The model's own `predict` gives another class for {int(differs.sum()):,} of {len(calls):,} test rows. "
        f"The figures follow its {classification_of(study).answers.form}."
    ]
