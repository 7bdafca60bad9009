"""Whether out-of-fold predictions bear an alarm out. docs/calibration.md lists these checks.

Each asks for about half of the effect that its rule claims, on all rows. A rule with no check is never borne out.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.real_tables.refits import out_of_fold, rmse


def is_borne_out(finding, report, refits, names):
    """`names` leads from the report's names for the columns to those of `refits.table`."""
    check = _CHECKS.get(finding.rule)
    return bool(check and not finding.broken and check(finding, report, refits, names))


def _weak_slice(finding, report, refits, names):
    told = [found for found in report.slices if found.label in finding.summary]
    # "a ≥ 1" is part of "a ≥ 1 and b < 2", and may itself have been a mere note.
    told = [one for one in told if not any(one.label in other.label for other in told if other is not one)]
    return told and all(_is_weak(found, report, refits, names) for found in told)


def _is_weak(found, report, refits, names):
    frame, errors = refits.table.frame, refits.random()
    inside = np.all([meets(each, frame[names[each.column]]) for each in found.conditions], axis=0)
    within, others = errors[:, inside], errors[:, ~inside]
    if found.weak_by == "bias":
        gap = within.mean(axis=(0, 1)) - others.mean(axis=(0, 1))
        return _along(gap, found.bias - found.other_bias, report, refits) >= 0.25 * rmse(others)
    return refits.score(within) >= 1.25 * refits.score(others)


def _along(bias, claimed, report, refits):
    """How far a mean error goes in the direction that the report claims. With many classes, in any."""
    if np.ndim(bias):
        return np.linalg.norm(bias)
    is_flipped = report.positive == str(min(refits.table.frame[refits.table.target]))
    return bias * np.sign(claimed) * (-1 if is_flipped else 1)


def meets(condition, column):
    is_number = pd.api.types.is_any_real_numeric_dtype(column)
    match condition.kind:
        case "missing":
            return column.isna()
        case "present":
            return column.notna()
        case "range":
            values = column if is_number else (pd.to_datetime(column) - pd.Timestamp(0)).dt.days
            low = -np.inf if condition.low is None else condition.low
            return values.between(low, np.inf if condition.high is None else condition.high, inclusive="left")
    if is_number:
        same = column == float(condition.value)
    else:
        same = column.astype(str).str.strip().str.lower() == str(condition.value).lower()
    return column.notna() & (same == (condition.kind == "is"))


def _gain(refits, errors, before):
    return 1 - refits.score(errors) / refits.score(before)


def _no_better(finding, report, refits, names):
    return _gain(refits, refits.random(), refits.of_the_mean()) < 0.05


def _biased(finding, report, refits, names):
    errors = refits.random()
    return _along(errors.mean(axis=(0, 1)), report.errors.bias, report, refits) >= 0.05**0.5 * rmse(errors)


def _beaten(finding, report, refits, names):
    return any(
        _gain(refits, refits.of(rival).random(), refits.random()) >= 0.1 for rival in ("linear", "boosting")
    )


def _imprecise(finding, report, refits, names):
    """The 95% range of the scores of such tests reaches a fifth to either side."""
    errors = refits.random()
    sizes = np.linalg.norm(np.atleast_3d(errors), axis=2).ravel()
    tests = np.random.default_rng(0).choice(sizes, (1000, report.split.test_rows))
    low, high = np.quantile([refits.score(test) for test in tests], [0.025, 0.975])
    return (high - low) / 2 >= 0.2 * refits.score(errors)


def _harmful(finding, report, refits, names):
    return all(
        _gain(refits, refits.random([names[name]]), refits.random()) >= 0.005 for name in finding.columns
    )


def _miscalibrated(finding, report, refits, names):
    """A logistic regression on the logs of the probabilities removes 2.5% of their Brier score."""
    y, errors = refits.y, refits.random()
    if errors.ndim == 2:
        errors = np.stack([-errors, errors], axis=2)
    logs = np.log((np.eye(y.max() + 1)[y] - errors).clip(1e-4))
    corrected = np.concatenate([out_of_fold(LogisticRegression(max_iter=300), x, y, repeats=1) for x in logs])
    return _gain(refits, corrected, refits.random()) >= 0.025


def _rare(finding, report, refits, names):
    """A test of this size has under 20 rows of some class."""
    return np.bincount(refits.y).min() / len(refits.y) * report.split.test_rows < 20


_CHECKS = {
    "weak-slice": _weak_slice,
    "no-better-than-baseline": _no_better,
    "biased-errors": _biased,
    "room-to-improve": _beaten,
    "overfit": _beaten,
    "small-test-set": _imprecise,
    "harmful-feature": _harmful,
    "miscalibrated": _miscalibrated,
    "rare-class": _rare,
}
