"""Columns that give the class only together: by a table of their values, or by a threshold on a formula."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.stats import class_rules
from heldout.stats.class_cells import Cells, is_cut, levels, ranges
from heldout.stats.formulas import Formula, written
from heldout.tasks.classification.measure.leaks.innocence import excused
from heldout.tasks.classification.measure.leaks.sample import ClassSample
from heldout.tasks.classification.measure.leaks.suspects import (
    BEYOND_CHANCE,
    NEAR,
    Suspect,
    leak_of,
    search_cost,
)

_MOST_LOOKED_UP, _MOST_LEVELS = 50, 40
_MOST_IN_PAIRS, _MOST_IN_SUMS = 200, 30
_NEEDED = 3  # times as much is left unexplained without any one of the columns
_LEAST_LEFT = 0.05  # without it, however exact they are together
_EXACT = 0.03  # left unexplained by a threshold


def lookup_suspect(study: Study, sample: ClassSample, names: list[str]) -> Suspect | None:
    few = sample.few
    usable = (name for name in names if study.table.types[name] in {"number", "category"})
    coded = {name: levels(study.table.numbers(name)[few.rows]) for name in usable}
    names = [name for name, codes in coded.items() if 0 < codes.max() < _MOST_LEVELS][:_MOST_LOOKED_UP]

    def cells_of(columns: tuple[str, ...]) -> Cells:
        codes = class_rules.crossed([levels(study.table.numbers(name)[sample.rows]) for name in columns])
        return sample.cells(levels(codes), search_cost(study, len(columns)))

    for some in class_rules.best_lookups([coded[name] for name in names], few.classes, few.weights):
        columns = tuple(sorted((names[at] for at in some), key=study.inputs.index))
        cells = cells_of(columns)
        parts = map(cells_of, combinations(columns, len(columns) - 1))
        if cells.unexplained <= NEAR and _takes_all(cells, parts):
            leak = leak_of(study, columns, "lookup", cells, None)
            return excused(study, sample, Suspect(leak, looks_made=cells.unexplained <= _EXACT))
    return None


def formula_suspect(study: Study, sample: ClassSample, names: list[str]) -> Suspect | None:
    names = [name for name in names if study.table.types[name] in {"number", "time"}][:_MOST_IN_PAIRS]
    if len(names) < 2:
        return None
    x = study.table.matrix(names, sample.rows).T

    def cut(values: Floats, cost: float = 0) -> tuple[Ints, Cells]:
        codes = ranges(values, sample.classes, len(sample.sizes))
        return codes, sample.cells(codes, cost)

    for formula, is_plain in _formulas(study, sample.few, names):
        values, size = formula.predict(x), len(formula.columns)
        fitted = len(sample.sizes) - 1 + (0 if is_plain else size)
        codes, cells = cut(values, search_cost(study, size) + fitted * np.log(len(values)))
        parts = (cut(x[column])[1] for column in formula.columns)
        if cells.unexplained <= _EXACT and is_cut(values, codes) and _takes_all(cells, parts):
            columns = tuple(sorted((names[at] for at in formula.columns), key=study.inputs.index))
            leak = leak_of(study, columns, "formula", cells, None, is_certain=is_plain)
            return Suspect(leak.model_copy(update={"formula": written(_short(formula), names)}), True)
    return None


def _formulas(study: Study, few: ClassSample, names: list[str]) -> Iterator[tuple[Formula, bool]]:
    """Each with whether it is plain: nothing in it was fitted."""
    x = study.table.matrix(names, few.rows).T
    yield from ((formula, True) for formula in class_rules.plain_formulas(x, few.classes))
    yield from ((formula, False) for formula in class_rules.fitted_formulas(x[:_MOST_IN_SUMS], few.classes))


def _takes_all(cells: Cells, parts: Iterator[Cells]) -> bool:
    least = max(_LEAST_LEFT, _NEEDED * cells.unexplained)
    return cells.evidence >= BEYOND_CHANCE and all(part.unexplained >= least for part in parts)


def _short(formula: Formula) -> Formula:
    """Fitted weights and powers are good to two digits."""

    def short(value: float) -> float:
        return float(f"{value:.2g}")

    terms = tuple(tuple((column, short(power)) for column, power in term) for term in formula.terms)
    return replace(formula, terms=terms, coefficients=np.array([*map(short, formula.coefficients)]))
