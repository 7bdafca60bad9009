"""Classifiers whose true scores are known, and how often the 95% intervals hold them.

The truth is scikit-learn's value on a very large sample from the same source.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.special import softmax
from scipy.stats import norm
from sklearn import metrics as sk

from heldout._rows import as_series
from heldout.models.classes import Answers, Classes
from heldout.stats.intervals import Resampler, time_blocks
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import ByRow
from heldout.tasks.classification.metrics import metrics_for

_TRUE_ROWS = 1_000_000


def reference(name, labels, chances, weights=None, cutoff=0.5):
    """scikit-learn's value. `chances` has a column for each class."""
    count, given = chances.shape[1], {"sample_weight": weights}
    if name in {"brier", "log_loss"}:
        loss = sk.brier_score_loss if name == "brier" else sk.log_loss
        return loss(labels, chances[:, 1] if count == 2 else chances, labels=range(count), **given)
    if name in {"auc", "average_precision"}:
        score = sk.roc_auc_score if name == "auc" else sk.average_precision_score
        each = [1] if count == 2 else np.unique(labels)
        return np.mean([score(labels == at, chances[:, at], **given) for at in each])
    calls = (chances[:, 1] >= cutoff).astype(int) if count == 2 else chances.argmax(axis=1)
    if name in {"precision", "recall", "f1"}:
        given |= {"average": "binary" if count == 2 else "macro", "zero_division": 0}
    return getattr(sk, "matthews_corrcoef" if name == "mcc" else f"{name}_score")(labels, calls, **given)


def held_as(labels, chances, cutoff=0.5):
    """The metrics, and the target and the predictions as heldout holds them."""
    count = chances.shape[1]
    classes = Classes(tuple(map(str, range(count))), tuple(range(count)), 1 if count == 2 else None)
    metrics = metrics_for(classes, Answers(cutoff=cutoff), None)
    return metrics, classes.encode(labels), classes.narrowed(chances)


def _noise(random, rows, columns, tie):
    """Standard normal. In groups of ten, rows share half their variance; in time, they correlate 0.8."""
    own = random.normal(size=(rows + 100, columns))
    if tie == "time":
        return lfilter([0.6], [1, -0.8], own, axis=0)[100:]
    shared = random.normal(size=(rows, columns))[np.arange(rows) // 10]
    return (own[100:] + shared) / 2**0.5 if tie == "groups" else own[100:]


def classifier(random, rows, shares, apart, tie=None):
    """Labels, true probabilities, and a weaker model's. A class's own signal is `apart` deviations higher."""
    count = len(shares)
    labels = np.searchsorted(np.cumsum(shares)[:-1], norm.cdf(_noise(random, rows, 1, tie)[:, 0]))
    signal = apart * np.eye(count)[labels] + _noise(random, rows, count, tie)
    blurred = (signal + 0.7 * random.normal(size=signal.shape)) / 1.49
    return labels, *(softmax(apart * each + np.log(shares), axis=1) for each in (signal, blurred))


# The source, its rows and its cutoff.
CASES = {
    "two classes": (partial(classifier, shares=[0.65, 0.35], apart=1), 400, 0.5),
    "nearly separable": (partial(classifier, shares=[0.65, 0.35], apart=2.3), 400, 0.5),
    "grouped": (partial(classifier, shares=[0.65, 0.35], apart=1, tie="groups"), 400, 0.5),
    "autocorrelated": (partial(classifier, shares=[0.65, 0.35], apart=1, tie="time"), 400, 0.5),
    "five classes": (partial(classifier, shares=[0.35, 0.25, 0.2, 0.12, 0.08], apart=1.7), 400, 0.5),
    "20 positives": (partial(classifier, shares=[0.95, 0.05], apart=1.1), 400, 0.2),
    "20 positives, strong": (partial(classifier, shares=[0.95, 0.05], apart=2.2), 400, 0.2),
    "20 positives in 2,000": (partial(classifier, shares=[0.99, 0.01], apart=1.6), 2000, 0.1),
}


def _units(source, actual, errors):
    tie, rows = source.keywords.get("tie"), np.arange(len(errors))
    if tie == "time":
        return time_blocks(rows * 1.0, as_series(errors), as_series(actual))
    return rows // 10 if tie else rows


def _truths(source, cutoff, rows, paired):
    labels, *models = source(np.random.default_rng(0), rows)
    found = {}
    for name, metric in held_as(labels, models[0])[0].items():
        ours = reference(name, labels, models[0], cutoff=cutoff)
        found[name] = {"value": ours}
        if paired:
            theirs, best = reference(name, labels, models[1], cutoff=cutoff), metric.higher_is_better
            found[name] |= {"difference": ours - theirs, "gain": 1 - (ours - best) / (theirs - best)}
    return found


def class_coverage(case, runs, true_rows=_TRUE_ROWS, paired=False, seed=1):
    """By figure and metric, among the runs in which the metric has a value."""
    source, rows, cutoff = CASES[case]
    truths, held = _truths(source, cutoff, true_rows, paired), {}
    for run in range(runs):
        labels, first, second = source(np.random.default_rng([seed, run]), rows)
        (metrics, actual, ours), theirs = held_as(labels, first, cutoff), held_as(labels, second)[2]
        by = ByRow(None, Resampler(_units(source, actual, actual - ours), seed=run))
        for name, metric in metrics.items():
            score = metric.score(actual, ours, by)
            try:
                found = {"value": score.interval()}
                if paired:
                    rival = metric.score(actual, theirs, by)
                    found |= {"difference": score.difference(rival), "gain": score.gain(rival)}
            except UndefinedError:
                continue
            for figure, (_, low, high) in found.items():
                held.setdefault(figure, {}).setdefault(name, []).append(low <= truths[name][figure] <= high)
    return {figure: {name: np.mean(each) for name, each in by.items()} for figure, by in held.items()}
