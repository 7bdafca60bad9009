"""The confusion matrix, at the cutoff in use."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.schema.confusion import ClassResult, Confusion, MixUp
from heldout.tasks.classification.task import classification_of

_MIX_UPS = 10


def cutoff_in_use(study: Study) -> float | None:
    """On the scale of the predictions as they were given."""
    task = classification_of(study)
    has_cutoff = task.answers.form != "labels" and task.known_classes.positive is not None
    return task.answers.stated_cutoff if has_cutoff else None


def _summarise(study: Study) -> Summary:
    task, scored = classification_of(study), study.scored
    classes, size = task.known_classes, len(task.known_classes)
    cells = classes.decode(scored.actual) * size + classes.decode(scored.predicted, task.answers.cutoff)
    return {
        "rows": np.bincount(cells, minlength=size**2).reshape(size, size),
        "weight": np.bincount(cells, scored.weights, size**2).reshape(size, size),
    }


def _finish(study: Study, sums: Summary) -> Confusion:
    names, counts, weights = classification_of(study).known_classes.names, sums["rows"], sums["weight"]
    trained = _training_rows(study, len(names))
    by_class = tuple(
        ClassResult(
            name=name,
            rows=counts[at].sum(),
            found=counts[at, at],
            called=counts[:, at].sum(),
            share=weights[at].sum() / weights.sum(),
            recall=_share(weights[at], at),
            precision=_share(weights[:, at], at),
            train_rows=None if trained is None else trained[at],
        )
        for at, name in enumerate(names)
    )
    return Confusion(
        cutoff=cutoff_in_use(study),
        counts=counts.tolist(),
        by_class=by_class,
        mix_ups=_mix_ups(names, counts),
        accuracy=weights.trace() / weights.sum(),
    )


measure_confusion = Summed(_summarise, _finish)


def _share(weights: Floats, at: int) -> float | None:
    return weights[at] / weights.sum() if weights.any() else None


def _training_rows(study: Study, classes: int) -> Ints | None:
    train = study.split.train
    if study.strata is None or not 0 < len(train) == study.train_rows:
        return None
    return np.bincount(study.strata[train], minlength=classes)


def _mix_ups(names: tuple[str, ...], counts: Ints) -> tuple[MixUp, ...]:
    wrong = counts - np.diag(counts.diagonal())
    commonest = (divmod(cell, len(names)) for cell in np.argsort(-wrong, axis=None, kind="stable")[:_MIX_UPS])
    return tuple(
        MixUp(actual=names[a], predicted=names[p], rows=wrong[a, p]) for a, p in commonest if wrong[a, p]
    )
