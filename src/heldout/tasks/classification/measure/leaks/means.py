"""A column that is one class's share in groups that include the test rows."""

from collections.abc import Collection, Iterator

import numpy as np

from heldout._rows import by_class
from heldout.measure.honest.columns.target_means import Candidate, means_among
from heldout.measure.study import Study
from heldout.schema.base import Estimate
from heldout.schema.leaks import Leak
from heldout.stats.trimmed_fit import clipped
from heldout.tasks.classification.measure.leaks.sample import ClassSample, row_classes
from heldout.tasks.classification.task import classification_of

_MOST_TRIED = 6
_MOST_TRIED_FOR_OTHERS = 3


def class_means(study: Study, sample: ClassSample, dropped: Collection[str]) -> list[Leak]:
    found = means_among(study, sample.few.rows, _candidates(study, sample.few, dropped), dropped)
    return [leak.model_copy(update={"hidden": leak.hidden and _in_squares(leak.hidden)}) for leak in found]


def _in_squares(share: Estimate) -> Estimate:
    """From a share of the root of the Brier score to one of the score."""
    ends = {name: 1 - (1 - end) ** 2 for name, end in share.model_dump().items() if end is not None}
    return Estimate(**ends)


def _candidates(study: Study, sample: ClassSample, dropped: Collection[str]) -> Iterator[Candidate]:
    """Columns with fractions, each with what it would be the mean of: a class, or else labels that are numbers."""
    names = [name for name in study.inputs_of("number") if name not in dropped]
    x = study.table.matrix(names, sample.rows).T
    has_fractions = np.asarray((np.nan_to_num(x) % 1).any(axis=1))
    if not has_fractions.any():
        return
    names, x = [name for name, kept in zip(names, has_fractions, strict=True) if kept], x[has_fractions]
    codings = np.vstack([np.eye(len(sample.sizes)), *_labels_as_numbers(study)])
    targets = codings @ by_class(study.actual[sample.rows]).T
    centred = targets - targets.mean(axis=1, keepdims=True)
    links = clipped(x) @ (centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)).T
    shares = sample.sizes / sample.sizes.sum()
    means = codings @ shares
    spreads = np.sqrt(codings**2 @ shares - means**2).clip(min=1e-12)
    own = np.array([study.table.column(name).mean() for name in names], dtype=np.float64)
    offsets = np.abs(own[:, None] - means) / spreads
    # A mean of the other rows hardly goes with the row's own class, but it keeps the overall mean.
    nearest = [(int(at), int(offsets[at].argmin())) for at in np.argsort(offsets.min(axis=1))[:_MOST_TRIED]]
    closest = [(int(at), int(links[at].argmax())) for at in np.argsort(-links.max(axis=1))[:_MOST_TRIED]]
    for at, coding in dict.fromkeys(nearest + closest):
        is_near = offsets[at, coding] < (0.2 if np.isnan(x[at]).any() else len(study.table) ** -0.5)
        if is_near or (at, coding) in closest:
            keeps_the_mean = is_near and (at, coding) in nearest[:_MOST_TRIED_FOR_OTHERS]
            yield Candidate(
                names[at], codings[coding][row_classes(study)], keeps_the_mean, has_few_values=True
            )


def _labels_as_numbers(study: Study) -> list[list[float]]:
    """The user may have taken the mean of the labels themselves, as of grades from 1 to 5."""
    try:
        numbers = [float(name) for name in classification_of(study).known_classes.by_column]
    except ValueError:
        return []
    return [numbers] if np.isfinite(numbers).all() and set(numbers) != {0, 1} else []
