"""From a label, such as today's call or the class of the row before, to the probabilities that it has earned."""

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known, as_columns, blank, centre, likeliest


def chances_by_label(labels: Floats, actual: Floats, weights: Floats | None) -> Floats:
    """The shares of the classes among the rows with each label. One more row, an average one, keeps them off 0."""
    classes = 2 if labels.ndim == 1 else labels.shape[1]
    each, codes = np.ones(len(actual)) if weights is None else weights / weights.mean(), likeliest(labels)
    counts = np.bincount(codes * classes + likeliest(actual), each, classes**2).reshape(classes, classes)
    seen = (counts[:, 1:] if labels.ndim == 1 else counts) + centre(as_columns(actual), weights)
    chances = seen / (np.bincount(codes, each, classes) + 1)[:, None]
    return chances[:, 0] if labels.ndim == 1 else chances


def as_chances(labels: Floats, chances: Floats) -> Floats:
    """Rows with no label stay empty."""
    known, found = are_known(labels), blank(len(labels), labels)
    found[known] = chances[likeliest(labels[known])]
    return found
