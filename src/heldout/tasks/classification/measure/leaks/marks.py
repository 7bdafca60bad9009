"""A column that is filled in, or empty, or has some value, only in rows of one class."""

from collections.abc import Iterator

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.leaks import Mark
from heldout.tasks.classification.measure.leaks.alone import values_of
from heldout.tasks.classification.measure.leaks.sample import ClassSample, row_classes
from heldout.tasks.classification.measure.leaks.suspects import BEYOND_CHANCE, Suspect, leak_of, search_cost

_STRAYS = 0.04  # of those that as many rows at random would have
_FEWEST_MARKED = 10
_FEW_LEVELS = 20
# The least share of its class that a mark covers. Honest values are often pure in a corner of the table.
_COVERS: dict[Mark, float] = {"filled": 0.1, "empty": 0.1, "unusual": 0.1, "usual": 0.5, "value": 0.25}


def marks(study: Study, sample: ClassSample, name: str) -> Iterator[Suspect]:
    x, shares = values_of(study, name, sample.rows), sample.sizes / sample.sizes.sum()
    for mark, value in _tests(study, name, x):
        inside = _marked(x, mark, value)
        counts = np.bincount(sample.classes[inside], minlength=len(shares))
        at = int((counts * sample.weights).argmax())
        among = np.arange(len(shares)) == at
        # A value that rules the rare outcome out, such as "not eligible", is commonly known beforehand.
        if counts[at] < _FEWEST_MARKED or (mark == "value" and shares[at] > 0.5):
            continue
        if not _marks_a_class(counts * sample.weights, sample.sizes, at, mark, slack=2):
            continue
        cells = sample.cells(inside.astype(np.int64), search_cost(study)).asking(among)
        marked = _marked(values_of(study, name), mark, value)
        counts = np.bincount(row_classes(study)[marked], minlength=len(shares))
        if cells.evidence >= BEYOND_CHANCE and _marks_a_class(counts, sample.sizes, at, mark):
            leak = leak_of(
                study,
                (name,),
                "marks",
                cells,
                among,
                mark=mark,
                value=_shown(study, name, value),
                marked_rows=int(counts.sum()),
            )
            figures = {"exact_share": counts[at] / counts.sum(), "coverage": marked.mean()}
            yield Suspect(leak.model_copy(update=figures), True, among, marked)


def _marks_a_class(counts: Floats | Ints, sizes: Floats, at: int, mark: Mark, slack: float = 1) -> bool:
    by_chance = counts.sum() * (1 - sizes[at] / sizes.sum())
    is_pure = counts.sum() - counts[at] <= slack * _STRAYS * by_chance
    return bool(is_pure and slack * counts[at] >= _COVERS[mark] * sizes[at])


def _tests(study: Study, name: str, x: Floats) -> Iterator[tuple[Mark, float]]:
    """Each kind of mark that the column could make, with the value that it is about."""
    gaps = np.isnan(x)
    if gaps.any():
        yield "filled", np.nan
        yield "empty", np.nan
    values, counts = np.unique(x[~gaps], return_counts=True)
    if len(values) < 2 or study.table.types[name] == "time":
        return
    # One value that stands for "none", such as 0, among the others.
    usual, is_category = values[counts.argmax()], study.table.types[name] == "category"
    is_at_an_end = is_category or usual in {0, values[0], values[-1]}
    if len(values) > 3 and is_at_an_end and counts.max() >= 3 * np.partition(counts, -2)[-2]:
        yield "unusual", usual
        if not is_category:
            yield "usual", usual
    if len(values) <= (_FEW_LEVELS if is_category else 3):
        for value in values:
            yield "value", value


def _marked(x: Floats, mark: Mark, value: float) -> Bools:
    if mark in {"filled", "empty"}:
        return np.asarray(np.isnan(x) == (mark == "empty"))
    return np.asarray((x != value) & ~np.isnan(x) if mark == "unusual" else x == value)


def _shown(study: Study, name: str, value: float) -> str | None:
    if np.isnan(value) or not study.settings.examples:
        return None
    return words.exact(value) if study.table.types[name] == "number" else study.table.levels(name)[int(value)]
