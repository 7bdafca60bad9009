"""The class that a classifier calls each row, and how often that is wrong."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import likeliest
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.measure.summed import Summary
from heldout.schema.slices import ErrorRates


class Calls(NamedTuple):
    """For each test row. Classes are numbered as `likeliest` does."""

    actual: Ints
    called: Ints

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.actual != self.called)


@once
def calls_of(study: Study) -> Calls | None:
    """At the cutoff in use. None where the target has no classes."""
    if (answers := study.task.answers) is None:
        return None
    return Calls(likeliest(study.scored.actual), likeliest(study.scored.predicted, answers.cutoff))


def _as_labels(study: Study, predicted: Floats) -> Floats:
    """Certainty of the class that each row is called."""
    classes, answers = study.task.classes, study.task.answers
    assert classes is not None
    assert answers is not None
    return classes.encode(classes.decode(predicted, answers.cutoff))


def has_probabilities(study: Study) -> bool:
    answers = study.task.answers
    return bool(answers and answers.form == "probabilities")


@once
def at_face_value(study: Study) -> Floats:
    """The predictions, so that their distance from the target means something. Scores count as their labels."""
    predicted = study.scored.predicted
    answers = study.task.answers
    return _as_labels(study, predicted) if answers and answers.form != "probabilities" else predicted


@once
def face_errors(study: Study) -> Floats:
    scored, predicted = study.scored, at_face_value(study)
    return scored.errors if predicted is scored.predicted else scored.actual - predicted


def summarise_rates(study: Study, inside: Bools) -> Summary | None:
    """Weights of rows, by class."""
    if (calls := calls_of(study)) is None:
        return None
    assert study.task.classes is not None
    weights, classes, wrong = study.scored.weights, len(study.task.classes), calls.wrong

    def counted(codes: Ints, rows: Bools) -> Floats:
        return np.bincount(codes[rows], None if weights is None else weights[rows], classes).astype(
            np.float64
        )

    return {
        "actual": counted(calls.actual, inside),
        "called": counted(calls.called, inside),
        "wrong": counted(calls.actual, inside & wrong),
        "other": counted(calls.actual, ~inside).sum(),
        "other wrong": counted(calls.actual, ~inside & wrong).sum(),
    }


def finish_rates(sums: Summary) -> ErrorRates:
    actual, wrong, weight = sums["actual"], sums["wrong"], sums["actual"].sum()
    rates = {
        "wrong": _share(wrong.sum(), weight),
        "other_wrong": _share(sums["other wrong"], sums["other"]),
        "wrong_by_chance": float(1 - actual @ sums["called"] / weight**2),
    }
    if len(actual) == 2:
        rates["positive"] = _share(actual[1], weight)
        rates["missed"], rates["false_alarms"] = _share(wrong[1], actual[1]), _share(wrong[0], actual[0])
    return ErrorRates(**rates)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
