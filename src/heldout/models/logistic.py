"""The built-in linear classifier: logistic regression, with scikit-learn's usual penalty."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import centre, likeliest
from heldout.models.encoding import Levels, Standard, learn_levels
from heldout.models.least_squares import LinearFit, learn_standards
from heldout.models.model import Donors
from heldout.tables.table import Table

_MOST_LEVELS = 1500
_MOST_ITERATIONS = 300


@dataclass(frozen=True)
class LogisticFit:
    """One line gives the log odds of two classes. More have a line each, and an unseen class lies at -inf."""

    table: Table
    lines: tuple[LinearFit, ...]  # with no rows in their tables

    def predict(self, rows: Ints, donors: Donors) -> Floats:
        from scipy.special import expit, softmax

        scores = [replace(line, table=self.table).predict(rows, donors) for line in self.lines]
        return np.asarray(expit(scores[0]) if len(scores) == 1 else softmax(np.column_stack(scores), axis=1))


def fit_logistic(
    table: Table, columns: list[str], rows: Ints, target: Floats, weights: Floats | None
) -> LogisticFit:
    from scipy.special import logit
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    numbers = learn_standards(table, columns, rows, weights)
    categories = [name for name in columns if table.types[name] == "category"]
    levels = learn_levels(table, categories, rows, weights, most=_MOST_LEVELS)
    classes, empty, shares = likeliest(target), table.take(rows[:0]), centre(target, weights)
    with np.errstate(divide="ignore"):
        flat = np.log(shares) if shares.ndim else [logit(shares)]
    lines = [LinearFit(empty, float(level), {}, {}) for level in flat]
    if np.ptp(classes) and (numbers or levels):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(max_iter=_MOST_ITERATIONS).fit(
                _design(table, rows, numbers, levels), classes, weights
            )
        if target.ndim == 2 and len(fitted.coef_) == 1:
            lines[fitted.classes_[0]] = LinearFit(empty, 0.0, {}, {})
        places = fitted.classes_[-len(fitted.coef_) :] if target.ndim == 2 else [0]
        for at, level, effects in zip(places, fitted.intercept_, fitted.coef_, strict=True):
            lines[at] = _line(empty, float(level), effects, numbers, levels)
    return LogisticFit(table, tuple(lines))


def _design(table: Table, rows: Ints, numbers: Mapping[str, Standard], levels: Mapping[str, Levels]) -> Any:
    """Standardised numbers, then one indicator for each level."""
    from scipy import sparse

    values = np.ones((len(rows), len(numbers) + len(levels)))
    for at, (name, standard) in enumerate(numbers.items()):
        values[:, at] = standard(table.numbers(name)[rows])
    if not levels:
        return values
    # Every row has as many entries, so they are written in place: stacking would hold several copies.
    places, width = np.empty(values.shape, np.int32), len(numbers)
    places[:, :width] = np.arange(width)
    for at, (name, each) in enumerate(levels.items(), len(numbers)):
        places[:, at] = width + each(table.numbers(name)[rows])
        width += each.count
    starts = np.arange(0, values.size + 1, values.shape[1])
    return sparse.csr_matrix((values.ravel(), places.ravel(), starts), shape=(len(rows), width))


def _line(
    table: Table, level: float, effects: Floats, numbers: Mapping[str, Standard], levels: Mapping[str, Levels]
) -> LinearFit:
    slopes, *blocks = np.split(effects, np.cumsum([len(numbers), *(each.count for each in levels.values())]))
    return LinearFit(
        table,
        level,
        {name: (numbers[name], float(slope)) for name, slope in zip(numbers, slopes, strict=True)},
        {name: (levels[name], np.append(block, 0)) for name, block in zip(levels, blocks, strict=False)},
    )
