"""Many small least-squares fits at once, each blind to its missing and its wildest rows."""

import numpy as np

from heldout._arrays import Bools, Floats
from heldout.stats.dependence import KEPT

_RIDGE = 1e-14


def quantile(values: Floats, share: float) -> Floats:
    """Along the last axis, which is kept, and without NaN. Far quicker than `np.nanquantile`."""
    known = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    position = np.maximum(np.ceil(share * known).astype(np.int64) - 1, 0)
    return np.take_along_axis(np.sort(values, axis=-1), position, -1)


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    centre = np.nan_to_num(quantile(values, 0.5))
    distances = np.abs(values - centre)
    scale = quantile(np.where(distances > 0, distances, np.nan), 0.7)
    return centre, np.where(scale > 0, scale, 1.0)


def clipped(values: Floats) -> Floats:
    """Rows of length 1 with their tails cut and their gaps filled: their products are robust correlations."""
    centre, scale = centre_and_scale(values)
    scores = np.nan_to_num(np.clip((values - centre) / scale, -3, 3))
    scores -= scores.mean(-1, keepdims=True)
    unit: Floats = scores / np.maximum(np.linalg.norm(scores, axis=-1, keepdims=True), 1e-12)
    return unit


def trimmed_fit(terms: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Coefficients, the constant first, and residuals. `terms` is fits × terms × rows; `y` is fits × rows."""
    joint = np.concatenate([terms, np.broadcast_to(y, terms[:, 0].shape)[:, None]], axis=1)
    complete = np.isfinite(joint).all(1)
    joint = np.where(complete[:, None], joint, np.nan)
    centre, scale = centre_and_scale(joint)
    joint = np.where(complete[:, None], (joint - centre) / scale, 0)
    joint = np.concatenate([np.ones_like(joint[:, :1]), joint], axis=1)
    gaps = np.where(complete, 0, np.nan)

    # Close in on the bulk of the rows first: residuals alone do not show a row whose inputs are corrupt.
    kept = _smallest(np.abs(joint).max(1) + gaps, 0.85)
    for _ in range(3):
        leverage = (np.linalg.inv(_gram(joint, kept)) @ joint * joint).sum(1)
        kept = _smallest(leverage + gaps, 0.8)
    for share in (0.85, KEPT, KEPT):
        gram = _gram(joint, kept)
        solution = np.linalg.solve(gram[:, :-1, :-1], gram[:, :-1, -1:]).swapaxes(1, 2)
        residuals = joint[:, -1] - (solution @ joint[:, :-1])[:, 0] + gaps
        kept = _smallest(np.abs(residuals), share)

    slopes = solution[:, 0, 1:] * scale[:, -1] / scale[:, :-1, 0]
    constant = centre[:, -1] + solution[:, :, 0] * scale[:, -1] - (slopes * centre[:, :-1, 0]).sum(1)[:, None]
    return np.hstack([constant, slopes]), residuals * scale[:, -1]


def _smallest(values: Floats, share: float) -> Bools:
    return values <= quantile(values, share)


def _gram(joint: Floats, kept: Bools) -> Floats:
    gram: Floats = (joint * kept[:, None]) @ joint.swapaxes(1, 2)
    diagonal = np.arange(gram.shape[1])
    gram[:, diagonal, diagonal] += _RIDGE * (gram[:, diagonal, diagonal] + 1)
    return gram
