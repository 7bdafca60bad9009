"""A user's classifier: what it tells of each row, and which class each of its numbers is for."""

from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.models.classes import Answers, Classes
from heldout.models.model import Model


def answers_of(model: Model, cutoff: float | None) -> Answers:
    """`cutoff` is the user's."""
    return Answers() if cutoff is None else Answers(cutoff=cutoff)


def ask_classifier(model: Any, data: Any, classes: Classes) -> Floats:
    given = np.asarray(model.predict_proba(data), np.float64)
    shares = np.zeros((len(given), len(classes)))
    for at, label in enumerate(model.classes_):
        shares[:, classes.find(label)] += given[:, at]
    return classes.narrowed(shares)
