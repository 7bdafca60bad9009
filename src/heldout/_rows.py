"""Targets, predictions and errors have one number for each row, or with three classes or more, one for each class.

These functions treat both shapes alike.
"""

import numpy as np

from heldout._arrays import Bools, Floats, Ints


def as_columns(values: Floats) -> Floats:
    return values if values.ndim == 2 else values[:, None]


def squares(errors: Floats) -> Floats:
    """Each row's squared error."""
    return errors**2 if errors.ndim == 1 else np.einsum("ij,ij->i", errors, errors)


def sizes(errors: Floats) -> Floats:
    """Each row's distance from no error."""
    return np.abs(errors) if errors.ndim == 1 else np.sqrt(squares(errors))


def in_every_column(holds: Bools) -> Bools:
    return holds if holds.ndim == 1 else np.asarray(holds.all(axis=1))


def are_known(predicted: Floats) -> Bools:
    return in_every_column(np.isfinite(predicted))


def blank(rows: int, like: Floats) -> Floats:
    """No prediction for any of so many rows."""
    return np.full((rows, *like.shape[1:]), np.nan)


def centre(values: Floats, weights: Floats | None = None) -> Floats:
    """The mean row."""
    return np.asarray(np.average(values, axis=0, weights=weights))


def spread(values: Floats, weights: Floats | None = None) -> float:
    """The variance, summed over the columns. It is the squared error of always predicting the mean row."""
    return float(np.average(squares(values - centre(values, weights)), weights=weights))


def as_series(values: Floats) -> Floats:
    """One signed number for each row: where it lies along the direction in which the rows differ most."""
    if values.ndim == 1:
        return values
    centred = values - values.mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return np.asarray(values @ (direction * np.sign(direction[np.abs(direction).argmax()])))


def likeliest(values: Floats, cutoff: float = 0.5) -> Ints:
    """The column of each row's class. With two classes it is 1 for the positive one, at or above `cutoff`."""
    return (values >= cutoff).astype(np.int64) if values.ndim == 1 else values.argmax(axis=1)


def by_class(values: Floats) -> Floats:
    """A column for each class, as `likeliest` numbers them."""
    return np.column_stack([1 - values, values]) if values.ndim == 1 else values
