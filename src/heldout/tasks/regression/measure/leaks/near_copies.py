"""A column or formula that is not exact, and yet stands far above all other inputs.

An honest strong input is one cause among others, which still add to it. A blurred copy of the target already
holds all that they know: it gives nearly what the full model does, and they are severalfold worse without it.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.columns.persistence import is_counter, may_be_the_past
from heldout.measure.honest.columns.quick_fits import other_inputs, quick_predictions
from heldout.measure.honest.columns.sample import FEWEST_FOR_A_SHAPE, Sample
from heldout.measure.study import Study
from heldout.schema.leaks import Leak, leak_threshold
from heldout.stats import dependence
from heldout.stats.formulas import Formula, evaluate, fit_formula
from heldout.tasks.regression.measure.leaks.together import SHORT

_VERY_CLOSE = 0.025  # left unexplained
_CANCELLING = 3  # times the variance of a sum, for those of its terms together
_MOSTLY_EXACT = 0.01  # the median miss, over the target's median distance from its middle
_NEARLY_ALL = 1.5  # times the full model's error, for it alone
_FEWEST_ROWS = 50
_FEWEST_OTHERS = 2
_MOST_COPIES = 3  # more columns that follow the target so closely are sizes of one thing
_SOME_SKILL = 0.95  # left unexplained
_SAME_SCALE = 0.1  # the most that a slope may differ from 1


class Suspect(NamedTuple):
    leak: Leak
    guess: Floats  # its predictions for the sample; NaN where it has none
    predict: Callable[[Ints], Floats]  # the same, for any rows
    # As honest inputs seldom are, it is the target in its own unit, the other shares of a whole, a difference
    # of terms that mostly cancel, or exact in most rows.
    looks_made: bool

    @property
    def is_blatant(self) -> bool:
        return self.looks_made and self.leak.unexplained <= _VERY_CLOSE


def column_suspect(study: Study, sample: Sample, leak: Leak) -> Suspect | None:
    (name,) = leak.columns
    if study.table.types[name] != "number" or leak.kind not in {"formula", "monotone", "curve", "lookup"}:
        return None
    column = study.table.numbers(name)
    known = ~np.isnan(column[sample.rows])
    x, y, half = column[sample.rows][known], sample.y[known], sample.half[known]
    if len(x) < _FEWEST_ROWS or name == study.settings.time or is_counter(column) or _describes_groups(x, y):
        return None
    line = fit_formula([((0, 1.0),)], x[None], y, half)
    guesses = [line.predict(x[None]), dependence.by_curve(x, y, half), dependence.by_order(x, y)]
    guess = np.full(len(known), np.nan)
    guess[known] = min(guesses, key=lambda each: dependence.unexplained(y, each))
    order = np.argsort(x)
    return Suspect(
        leak,
        guess,
        lambda rows: np.interp(column[rows], x[order], guess[known][order]),
        looks_made=abs(line.coefficients[1] - 1) <= _SAME_SCALE,
    )


def formula_suspect(
    study: Study, sample: Sample, leak: Leak, formula: Formula, names: Sequence[str]
) -> Suspect | None:
    def predict(rows: Ints) -> Floats:
        return formula.predict(study.table.matrix(names, rows).T)

    guess, values = predict(sample.rows), evaluate(formula.terms, study.table.matrix(names, sample.rows).T)
    is_long, is_plain = len(formula.columns) > SHORT, _is_plain_sum(formula, values, sample)
    # Many columns with weights of their own are just a good linear model.
    if np.isfinite(guess).sum() < _FEWEST_ROWS or (is_long and not is_plain):
        return None
    is_share = is_long and (formula.coefficients[1:] < 0).all()
    cancels = formula.coefficients[1:] ** 2 @ np.nanvar(values, axis=1) > _CANCELLING * np.nanvar(guess)
    miss, spread = (np.nanmedian(np.abs(sample.y - each)) for each in (guess, np.median(sample.y)))
    looks_made = (is_plain and (is_share or cancels)) or miss < _MOSTLY_EXACT * spread
    return Suspect(leak, guess, predict, bool(looks_made))


def _is_plain_sum(formula: Formula, values: Floats, sample: Sample) -> bool:
    """Whether it does about as well with one weight for all its columns."""
    total = np.sign(formula.coefficients[1:]) @ values
    plain = fit_formula([((0, 1.0),)], total[None], sample.y, sample.half)
    return formula.is_sum and plain.unexplained <= 2 * formula.unexplained


def near_copies(
    study: Study, sample: Sample, suspects: Sequence[Suspect], dropped: Collection[str]
) -> list[Leak]:
    """Those that stand out, each with its advantage. Copies mask each other, so all are left out at once."""
    threshold = leak_threshold(study.settings)
    near = [s for s in suspects if s.leak.is_near(threshold)]
    suspects = [s for s in near if not may_be_the_past(study, s.leak, s.predict)]
    if not suspects or len(near) > _MOST_COPIES:
        return []
    suspects.sort(key=lambda s: s.leak.unexplained)
    best = suspects[0]
    known = np.isfinite(best.guess)
    while suspects:
        out = {*dropped, *(name for suspect in suspects for name in suspect.leak.columns)}
        others = other_inputs(study, sample.rows, out, sample.y)
        if len(others) < _FEWEST_OTHERS and not best.looks_made:
            return []
        rest = _unexplained(study, sample, others, np.where(known, 0, np.nan))
        advantages = [(rest / dependence.unexplained(sample.y, s.guess)) ** 0.5 for s in suspects]
        standing = [
            s for s, times in zip(suspects, advantages, strict=True) if times >= _least_advantage(s, rest)
        ]
        if len(standing) == len(suspects):
            break
        suspects = standing
    if not suspects or suspects[0] is not best:
        return []
    if not best.is_blatant and _others_add_much(study, sample, best, out):
        return []
    return [
        s.leak.model_copy(update={"advantage": times}) for s, times in zip(suspects, advantages, strict=True)
    ]


def _others_add_much(study: Study, sample: Sample, suspect: Suspect, out: Collection[str]) -> bool:
    helpers = other_inputs(study, sample.rows, out, sample.y - suspect.guess)
    full = _unexplained(study, sample, [*suspect.leak.columns[:SHORT], *helpers], suspect.guess)
    return dependence.unexplained(sample.y, suspect.guess) > _NEARLY_ALL**2 * full


def _least_advantage(suspect: Suspect, rest: float) -> float:
    """How many times its error the other inputs must make. `rest` is what they leave unexplained."""
    if suspect.looks_made:
        return 2 if suspect.is_blatant else 3
    # If the others know nothing, these may simply be the inputs that matter.
    if len(suspect.leak.columns) == 1:
        return 3 if rest <= _SOME_SKILL else 4
    return 5 if rest <= _SOME_SKILL else np.inf


def _unexplained(study: Study, sample: Sample, columns: Sequence[str], start: Floats) -> float:
    """By the better plain model of what `start` leaves, on the rows where that is not NaN."""
    known, left = np.isfinite(start), sample.y - start
    predicted = np.full((len(study.task.challengers), len(start)), np.nan)
    for half in (sample.half, ~sample.half):
        train, test = known & half, known & ~half
        if train.any() and test.any():
            predicted[:, test] = start[test] + quick_predictions(
                study, study.table, columns, sample.rows[train], left[train], sample.rows[test]
            )
    return min(dependence.unexplained(sample.y, each) for each in predicted)


def _describes_groups(x: Floats, y: Floats) -> bool:
    """A copy varies from row to row. These values are few, or repeat more than their rounding would make them."""
    values = np.unique(x)
    if len(values) < max(3, min(FEWEST_FOR_A_SHAPE, len(np.unique(y)) / 2)):
        return True
    gaps = np.diff(values)
    return bool(len(values) < 0.75 * len(x) and np.quantile(gaps, 0.25) > 5 * gaps.min())
