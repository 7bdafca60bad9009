"""The table of classification metrics."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heldout._arrays import Floats
from heldout._rows import centre, likeliest, squares
from heldout.measure.good.own_metric import joined, with_own
from heldout.models.classes import Answers, Classes
from heldout.schema import own
from heldout.schema.terms import FORMS, Form
from heldout.stats import label_scores
from heldout.stats.bounded import LossScore
from heldout.stats.label_scores import LabelMetric, LabelScore
from heldout.stats.metric import Constant, Metric
from heldout.stats.rank_scores import Auc, AveragePrecision, RankMetric, RankScore
from heldout.stats.scores import RootScore, Score, Undefined
from heldout.stats.tally import Tallying
from heldout.tasks.classification.own_metric import for_classes

_LEAST_CHANCE = float(np.finfo(np.float64).eps)  # as in scikit-learn, so that no loss is infinite

# What each metric needs, if that is more than labels.
_NEEDS: dict[str, Form] = {
    "brier": "probabilities",
    "log_loss": "probabilities",
    "auc": "scores",
    "average_precision": "scores",
}


def _squared(actual: Floats, predicted: Floats) -> Floats:
    return squares(actual - predicted)


def _surprise(actual: Floats, predicted: Floats) -> Floats:
    if actual.ndim == 1:
        chance = np.where(actual > 0.5, predicted, 1 - predicted)
    else:
        chance = np.einsum("ij,ij->i", actual, predicted)
    return np.asarray(-np.log(chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)))


def _is_wrong(cutoff: float, actual: Floats, predicted: Floats) -> Floats:
    return np.asarray(likeliest(actual) != likeliest(predicted, cutoff), np.float64)


def _majority(actual: Floats, weights: Floats | None) -> float | Floats:
    shares = centre(actual, weights)
    return float(shares > 0.5) if actual.ndim == 1 else np.eye(len(shares))[shares.argmax()]


def _positive(actual: Floats, weights: Floats | None) -> float:
    return 1.0


PREVALENCE = Constant("prevalence", centre, of_classes=True)
_MAJORITY = Constant("majority class", _majority, of_classes=True)


class _BrierOfTwo(LossScore):
    highest = 1


class _BrierOfMany(LossScore):
    highest = 2


class _LogLoss(LossScore):
    @property
    def remark(self) -> str | None:
        if (worst := self.losses.extremes[1]) < -np.log(2 * _LEAST_CHANCE):
            return None
        return (
            f"A row's true class was given no chance at all. Its loss is infinite, and counts as {worst:.0f}."
        )


@dataclass(frozen=True, kw_only=True)
class _Unavailable(Metric):
    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        return Undefined(self.unavailable or "")


ROOT_BRIER = Metric("Root Brier score", "", _squared, PREVALENCE, RootScore, scale="plain", highest=2**0.5)
BRIER = Metric(
    "Brier score",
    "The Brier score is the mean squared miss of the probabilities; 0 is perfect.",
    _squared,
    PREVALENCE,
    _BrierOfTwo,
    scale="plain",
    is_in_squares=True,
    highest=1,
    punishes_certainty=True,
)
LOG_LOSS = Metric(
    "Log loss",
    "Log loss punishes confident mistakes the most; 0 is perfect.",
    _surprise,
    PREVALENCE,
    _LogLoss,
    scale="plain",
    is_in_squares=True,
    punishes_certainty=True,
)

# For two classes, and for many.
_MEANINGS = {
    "auc": (
        "AUC is the chance that a positive row is ranked above a negative one; 0.5 is guessing.",
        "AUC is the chance that a class's row is ranked above any other, averaged over classes; 0.5 is guessing.",
    ),
    "average_precision": (
        "Average precision is the share of positives among the rows ranked as high as a positive; 1 is perfect.",
        "Average precision is taken for each class against the rest, and averaged; 1 is perfect.",
    ),
    "accuracy": ("{} of the rows are called right.",) * 2,
    "balanced_accuracy": ("On average over the classes, {} of a class's rows are called right.",) * 2,
    "precision": (
        "{} of the rows that are called positive are so.",
        "On average over the classes, {} of the rows that are called a class belong to it.",
    ),
    "recall": (
        "{} of the positive rows are found.",
        "On average over the classes, {} of a class's rows are found.",
    ),
    "f1": (
        "F1 is high only if both precision and recall are; 1 is perfect.",
        "F1 joins precision and recall for each class against the rest, and is averaged; 1 is perfect.",
    ),
    "mcc": ("MCC is the correlation of the calls with the true classes; 0 is guessing and 1 is perfect.",)
    * 2,
}


def metrics_for(
    classes: Classes | None, answers: Answers, own_metric: own.Metric | None
) -> dict[str, Metric]:
    """Without `classes`, only the names and the widest bounds count."""
    has_many = classes is None or len(classes) > 2
    metrics = {
        name: _within_reach(metric, _NEEDS.get(name, "labels"), answers.form)
        for name, metric in _built_in(has_many, answers.cutoff).items()
    }
    if own_metric is None:
        return metrics
    if classes is None:
        return with_own(metrics, own_metric, ROOT_BRIER)
    return joined(metrics, for_classes(own_metric, classes, answers, _squared, metrics["balanced_accuracy"]))


def _built_in(has_many: bool, cutoff: float) -> dict[str, Metric]:
    any_class = replace(_MAJORITY, is_shared=True)
    for_f1 = (
        any_class
        if has_many
        else Constant("positive class", _positive, of_classes=True, phrase="calling every row positive")
    )

    def of_ranks(name: str, label: str, kind: type[RankScore]) -> Metric:
        meaning, constant = _MEANINGS[name][has_many], replace(PREVALENCE, is_shared=True)
        return RankMetric(
            label, meaning, _squared, constant, scale="plain", higher_is_better=True, highest=1, kind=kind
        )

    def of_calls(name: str, label: str, kind: type[LabelScore], constant: Constant) -> Metric:
        return LabelMetric(
            label,
            _MEANINGS[name][has_many],
            partial(_is_wrong, cutoff),
            constant,
            scale="share" if "{}" in _MEANINGS[name][has_many] else "plain",
            higher_is_better=True,
            highest=1,
            kind=kind,
            cutoff=cutoff,
        )

    balanced = of_calls("balanced_accuracy", "Balanced accuracy", label_scores.BalancedAccuracy, any_class)
    mcc = of_calls("mcc", "MCC", label_scores.Correlation, any_class)
    # Calling every row positive gives a perfect recall, and calling only the surest one a perfect precision.
    precision = replace(
        of_calls("precision", "Precision", label_scores.Precision, for_f1), ranks_as=mcc, is_gameable=True
    )
    recall = replace(
        of_calls("recall", "Recall", label_scores.Recall, for_f1), ranks_as=balanced, is_gameable=True
    )
    return {
        "brier": replace(BRIER, kind=_BrierOfMany, highest=2) if has_many else BRIER,
        "log_loss": LOG_LOSS,
        "auc": of_ranks("auc", "AUC", Auc),
        "average_precision": of_ranks("average_precision", "Average precision", AveragePrecision),
        "accuracy": of_calls("accuracy", "Accuracy", label_scores.Accuracy, _MAJORITY),
        "balanced_accuracy": balanced,
        "precision": precision,
        "recall": recall,
        "f1": of_calls("f1", "F1", label_scores.F1, for_f1),
        "mcc": mcc,
    }


def _within_reach(metric: Metric, needed: Form, given: Form) -> Metric:
    if FORMS.index(given) >= FORMS.index(needed):
        return metric
    reason = f"It needs {' or '.join(FORMS[FORMS.index(needed) :])}, and the predictions are {given}."
    return replace(_Unavailable(**vars(metric)), unavailable=reason, kind=Score)
