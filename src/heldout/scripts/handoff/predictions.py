"""The audit must judge the predictions that the script scored, which are not always its model's own."""

from contextlib import suppress
from typing import Any

import numpy as np

from heldout.models.scales import SCALES
from heldout.scripts.evaluation import Trial
from heldout.scripts.scoring.changes import selection
from heldout.scripts.scoring.metrics import quietly
from heldout.scripts.values import Array, array_of, is_numeric

_NEAR = 0.001  # of the model's own error, so that the figures agree as they are shown


def scale_settings(trial: Trial) -> dict[str, Any] | None:
    """Those with which the audit gets the script's amounts from its model. None if there are none."""
    given, scored = _output(trial, "predict", "inplace_predict"), array_of(trial.predicted)
    if given is None or given.shape != scored.shape:
        return None
    allowed = _NEAR * np.abs(array_of(trial.actual.data) - scored).mean() + 1e-6 * scored.std()
    with np.errstate(all="ignore"):
        scales = {None: given} | {name: scale.inverse(given) for name, scale in SCALES.items()}
        misses = {
            name: np.nan_to_num(np.abs(each - scored).mean(), nan=np.inf) for name, each in scales.items()
        }
    name = min(misses, key=misses.__getitem__)
    return {"prediction_scale": name} if misses[name] <= allowed else None


def class_settings(trial: Trial, positive: str | None) -> dict[str, Any] | None:
    """Likewise for classes, where the script may have a cutoff of its own."""
    scored, classes = array_of(trial.predicted), np.unique(array_of(trial.train_target.data))
    if set(array_of(trial.actual.data).tolist()).isdisjoint(classes.tolist()):  # It gave them other names.
        return None
    own = _output(trial, "predict", "inplace_predict")
    shares, scores = _output(trial, "predict_proba"), _output(trial, "decision_function")
    if any(each is not None and selection(each, scored) for each in (own, shares, scores)):
        return {}
    shares = own if shares is None else shares  # A bare booster predicts them.
    if shares is None or shares.dtype.kind != "f" or scored.ndim > 1:
        return None
    if len(classes) != 2:
        return (
            {} if shares.shape[1:] == classes.shape and (classes[shares.argmax(1)] == scored).all() else None
        )
    if not set(scored.tolist()) <= set(classes.tolist()):
        return None
    cutoff = _cutoff(shares[:, 1] if shares.ndim == 2 else shares, scored == classes[1])
    if cutoff is None or positive not in (None, str(classes[1])):
        return None
    return {"cutoff": cutoff, "positive": str(classes[1])}


def _output(trial: Trial, *methods: str) -> Array | None:
    for method in methods:
        with suppress(Exception), quietly():  # It may lack the method, or take only its own kind of matrix.
            return array_of(getattr(trial.model, method)(trial.test.data))
    return None


def _cutoff(shares: Array, is_flagged: Array) -> float | None:
    """The roundest number that parts the flagged rows from the others."""
    below, above = float(shares[~is_flagged].max(initial=0)), float(shares[is_flagged].min(initial=1))
    rounded = (round((below + above) / 2, digits) for digits in range(1, 16))
    return next((each for each in (0.5, *rounded) if below < each <= above), None)


def as_columns(predicted: Array, classes: Array | None) -> tuple[dict[str, Array], dict[str, Any]]:
    """The predictions as columns of a table, and the settings that say what they are."""
    if classes is not None and predicted.ndim == 1 and set(predicted.tolist()) <= set(classes.tolist()):
        predicted = predicted.astype(classes.dtype)  # True may stand for 1.
    elif classes is not None and is_numeric(predicted):
        if predicted.ndim == 1 and len(classes) == 2:  # As in scikit-learn, they are of the last class.
            if predicted.min() < 0 or predicted.max() > 1:
                return {"(predicted)": predicted}, {"prediction": "(predicted)", "positive": str(classes[1])}
            predicted = np.column_stack([1 - predicted, predicted])
        if predicted.shape[1:] == classes.shape:
            names = {str(label): f"(probability of {label})" for label in classes}
            return dict(zip(names.values(), predicted.T, strict=True)), {"probability": names}
    return {"(predicted)": predicted}, {"prediction": "(predicted)"}
