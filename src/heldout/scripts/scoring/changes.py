"""What a script did to a model's output before it scored it, learned from the values before and after."""

from collections.abc import Callable, Iterator

import numpy as np

from heldout._arrays import Floats
from heldout.scripts.values import Array, are_equal, is_numeric

Change = Callable[[Array], Array]

_MOST_LABELS = 100
_FEWEST_ROWS = 8  # Fewer are in the same order by chance.
# Each with its inverse: the scales on which targets are often modelled.
_SCALES: tuple[tuple[Change, Change], ...] = (
    (np.positive, np.positive),
    (np.expm1, np.log1p),
    (np.exp, np.log),
    (np.square, np.sqrt),
    (np.log1p, np.expm1),
    (np.log, np.exp),
)


def selection(before: Array, after: Array) -> Change | None:
    """The output as it is, or one of its columns."""
    return _first_to_fit(_selections(before), before, after)


def change(before: Array, after: Array) -> Change | None:
    """Any change that treats each row alone: a cutoff, other labels, another scale, rounding or clipping."""
    return _first_to_fit(_changes(before, after), before, after)


def _first_to_fit(changes: Iterator[Change], before: Array, after: Array) -> Change | None:
    with np.errstate(all="ignore"):
        return next((each for each in changes if are_equal(each(before), after)), None)


def _selections(before: Array) -> Iterator[Change]:
    yield lambda values: values
    if before.ndim == 2:
        for column in reversed(range(before.shape[1])):
            yield lambda values, column=column: values[:, column]  # type: ignore[misc]


def _changes(before: Array, after: Array) -> Iterator[Change]:
    yield from _selections(before)
    if len(before) < _FEWEST_ROWS:
        return
    if before.ndim == after.ndim == 1:
        yield from _of_one_column(before, after)
    elif before.ndim == 2 and after.ndim == 1 and is_numeric(before):
        reductions: tuple[Change, ...] = (lambda values: values.argmax(axis=1), lambda values: values[:, -1])
        for reduce in reductions:
            for then in _of_one_column(reduce(before), after):
                yield lambda values, first=reduce, then=then: then(first(values))  # type: ignore[misc]
    elif before.shape == after.shape and is_numeric(before):
        for each in _of_one_column(before.ravel(), after.ravel()):
            yield lambda values, each=each: each(values.ravel()).reshape(values.shape)  # type: ignore[misc]


def _of_one_column(before: Array, after: Array) -> Iterator[Change]:
    labels = np.unique(after)
    if len(labels) < 2:  # A constant follows from anything.
        return
    if before.dtype.kind != "f" or not (before % 1).any():
        known, first = np.unique(before, return_index=True)
        if len(known) == len(labels) <= min(_MOST_LABELS, len(before) / 2):
            yield lambda values: after[first][np.searchsorted(known, values).clip(max=len(known) - 1)]
    if not is_numeric(before) or not np.isfinite(before).all():
        return
    if len(labels) == 2:
        yield _cutoff(before.astype(float), after)
    elif is_numeric(after) and np.isfinite(after).all():
        yield from _rescalings(before.astype(float), after.astype(float))


def _cutoff(before: Floats, after: Array) -> Change:
    low, high = after[before.argmin()], after[before.argmax()]
    below, above = before[after == low].max(), before[after == high].min()
    # The roundest number in the gap is the likeliest to have been typed.
    middle = (below + above) / 2
    tried = (0.5, 0.0, *(round(middle, digits) for digits in (1, 2, 3)))
    cutoff = next((each for each in tried if below <= each <= above), middle)
    is_above = np.greater_equal if cutoff == above else np.greater
    return lambda values: np.where(is_above(values, cutoff), high, low)


def _rescalings(before: Floats, after: Floats) -> Iterator[Change]:
    order = np.argsort(before)
    steps = np.diff(after[order])
    if (steps < 0).any() and (steps > 0).any():
        return
    least, most = after.min(), after.max()
    inner = (least < after) & (after < most)
    for rows, ends in (
        (np.ones(len(after), bool), (-np.inf, np.inf)),
        (inner, (least, np.inf)),
        (inner, (-np.inf, most)),
        (inner, (least, most)),
    ):
        for scale, inverse in _SCALES:
            for digits in range(3):
                yield lambda v, f=scale, d=digits, e=ends: np.round(f(v), d).clip(*e)  # type: ignore[misc]
            line = _line(before[rows], inverse(after[rows]))
            yield lambda v, f=scale, g=line, e=ends: f(g(v)).clip(*e)  # type: ignore[misc]
    # Any other change that keeps the order is known only between the values that were seen.
    if len(np.unique(before)) >= _FEWEST_ROWS:
        yield lambda values: np.interp(values, before[order], after[order])


def _line(x: Floats, y: Floats) -> Change:
    slope = np.mean((x - x.mean()) * (y - y.mean())) / x.var()
    return lambda values: y.mean() + slope * (values - x.mean())
