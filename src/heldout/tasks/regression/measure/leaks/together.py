"""Columns that give the target together, by a formula."""

from collections.abc import Sequence

import numpy as np

from heldout.measure.honest.columns.persistence import excused
from heldout.measure.honest.columns.sample import ROWS, Sample
from heldout.measure.study import Study
from heldout.schema.leaks import UNEXPLAINED, Leak, leak_threshold
from heldout.stats.formula_search import find_formula
from heldout.stats.formulas import Formula, written
from heldout.stats.long_sums import find_long_sum
from heldout.stats.trimmed_fit import clipped

SHORT = 3  # the most columns in a formula that is no plain sum
_WORTH_A_REFIT = 0.02  # left unexplained
_CLEARLY_BETTER = 4  # times less left unexplained
_EXACT_MISS = 1e-6  # of the target's usual distance from its mean


def best_formula(study: Study, sample: Sample, names: Sequence[str]) -> tuple[Leak, Formula] | None:
    """The formula's columns are positions in `names`."""
    x, threshold = study.table.matrix(names, sample.rows).T, leak_threshold(study.settings)
    limit = max(_WORTH_A_REFIT, threshold)
    formula = find_formula(x, sample.y, sample.half, limit)
    if len(names) > SHORT and (formula is None or formula.unexplained > UNEXPLAINED**3):
        limit = formula.unexplained / _CLEARLY_BETTER if formula else limit
        formula = find_long_sum(x, sample.y, sample.half, limit) or formula
    return (excused(study, formula_leak(study, formula, names)), formula) if formula else None


def formula_leak(study: Study, formula: Formula, names: Sequence[str]) -> Leak:
    """The formula's record, counted on every row of the table."""
    misses = np.abs(study.actual - formula.predict([study.table.numbers(name) for name in names]))
    misses = misses[np.isfinite(misses)]
    return Leak(
        columns=tuple(names[column] for column in formula.columns),
        kind="formula",
        unexplained=formula.unexplained,
        coverage=len(misses) / len(study.table),
        typical_miss=float(np.median(misses)),
        formula=written(formula, names),
        exact_share=float(
            np.mean(misses <= _EXACT_MISS * np.median(np.abs(study.actual - study.actual.mean())))
        ),
        breakers=_breakers(study, formula, names),
        is_product=len(formula.terms) == 1 and len(formula.columns) > 1,
    )


def _breakers(study: Study, formula: Formula, names: Sequence[str]) -> tuple[str, ...]:
    """A divisor, such as a population, is seldom the late column. A worked-out rate has the most values."""
    is_total = formula.is_sum and not np.ptp(np.sign(formula.coefficients[1:]))
    if is_total or len(formula.columns) > SHORT:
        return ()
    divisors = {column for term in formula.terms for column, power in term if power < 0}

    def innocence(column: int) -> tuple[bool, int, float]:
        x, y = study.table.numbers(names[column])[:ROWS], study.actual[:ROWS]
        return column in divisors, -len(np.unique(x)), -abs(float(clipped(x) @ clipped(y)))

    return tuple(names[column] for column in sorted(formula.columns, key=innocence))
