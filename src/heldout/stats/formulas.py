"""A formula that reproduces a target: fitted, checked out of sample and simplified.

Columns are the rows of `x`, and missing values are NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Bools, Floats
from heldout.stats.dependence import unexplained
from heldout.stats.trimmed_fit import trimmed_fit

Term = tuple[tuple[int, float], ...]  # a product: each column with its power

ROWS_A_COEFFICIENT = 4
_EXACT = 1e-10
_TERMS_WRITTEN = 8


@dataclass(frozen=True)
class Formula:
    terms: tuple[Term, ...]
    coefficients: Floats  # the constant, then one for each term
    unexplained: float

    @property
    def columns(self) -> list[int]:
        return sorted({column for term in self.terms for column, _ in term})

    @property
    def is_sum(self) -> bool:
        return all(len(term) == 1 and term[0][1] == 1 for term in self.terms)

    def predict(self, x: Floats | Sequence[Floats]) -> Floats:
        predicted: Floats = self.coefficients[0] + self.coefficients[1:] @ evaluate(self.terms, x)
        return predicted


def evaluate(terms: Sequence[Term], x: Floats | Sequence[Floats]) -> Floats:
    values = np.ones((len(terms), len(x[0])))
    for product, term in zip(values, terms, strict=True):
        for column, power in term:
            product *= x[column] ** power
    return values


def fit_formula(terms: Sequence[Term], x: Floats, y: Floats, half: Bools) -> Formula:
    """Each half of the rows is predicted by the other half's fit."""
    values = evaluate(terms, x)
    if np.isfinite(values).all(0).sum() < ROWS_A_COEFFICIENT * (len(terms) + 1):
        return Formula(tuple(terms), np.zeros(len(terms) + 1), 1.0)
    fits, _ = trimmed_fit(np.stack([values, values]), np.where([half, ~half], y, np.nan))
    first, second = fits[:, :1] + fits[:, 1:] @ values
    return Formula(tuple(terms), fits.mean(0), unexplained(y, np.where(half, second, first)))


def simplified(formula: Formula, x: Floats, y: Floats, half: Bools) -> Formula:
    """Without the terms that it does as well without, and with round coefficients where they do as well."""
    allowed = max(1.5 * formula.unexplained, _EXACT)
    sizes = np.abs(formula.coefficients[1:]) * np.nanmedian(np.abs(evaluate(formula.terms, x)), axis=1)
    for term in [formula.terms[position] for position in np.argsort(sizes)]:
        if others := [other for other in formula.terms if other != term]:
            shorter = fit_formula(others, x, y, half)
            formula = shorter if shorter.unexplained <= allowed else formula
    return rounded(formula, x, y)


def rounded(formula: Formula, x: Floats, y: Floats) -> Formula:
    values = evaluate(formula.terms, x)
    for digits in range(1, 12):
        slopes = np.array([float(f"{slope:.{digits}g}") for slope in formula.coefficients[1:]])
        rest = slopes @ values
        for constant in (0, float(f"{np.median((y - rest)[np.isfinite(rest)]):.{digits}g}")):
            if (left := unexplained(y, constant + rest)) <= max(1.1 * formula.unexplained, _EXACT**2):
                return Formula(formula.terms, np.append(constant, slopes), min(left, formula.unexplained))
    return formula


def written(formula: Formula, names: Sequence[str]) -> str:
    """As a person would write it: price × quantity − discount."""
    constant, *slopes = formula.coefficients
    parts = [
        (slope, _product(abs(slope), term, names)) for slope, term in zip(slopes, formula.terms, strict=True)
    ]
    parts.sort(key=lambda part: part[0] < 0)
    if len(parts) > _TERMS_WRITTEN + 1:
        parts[_TERMS_WRITTEN:] = [(1, f"{len(parts) - _TERMS_WRITTEN} more terms")]
    if constant:
        # 1 − a − b reads better than −a − b + 1.
        parts.insert(0 if parts[0][0] < 0 < constant else len(parts), (constant, f"{abs(constant):.6g}"))
    text = " ".join(f"{'−' if size < 0 else '+'} {product}" for size, product in parts)
    return text[2:] if text[0] == "+" else f"−{text[2:]}"


def _product(size: float, term: Term, names: Sequence[str]) -> str:
    def factor(column: int, power: float) -> str:
        return names[column] + {1.0: "", 2.0: "²", 3.0: "³"}.get(power, f"^{power:.4g}")

    above = [factor(column, power) for column, power in term if power > 0]
    if f"{size:.6g}" != "1" or not above:
        above.insert(0, f"{size:.6g}")
    return " / ".join([" × ".join(above), *(factor(column, -power) for column, power in term if power < 0)])
