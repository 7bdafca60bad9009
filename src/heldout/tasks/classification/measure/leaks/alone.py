"""How closely one column gives the class, or tells some classes from the rest: by value, range or gap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.study import Study
from heldout.schema.leaks import Relation
from heldout.stats.class_cells import Cells, is_cut, levels, ranges
from heldout.tasks.classification.measure.leaks.innocence import excused
from heldout.tasks.classification.measure.leaks.sample import ClassSample
from heldout.tasks.classification.measure.leaks.suspects import (
    BEYOND_CHANCE,
    NEAR,
    Suspect,
    leak_of,
    search_cost,
)

_MOST_READ = 30  # columns, after a first look at all
_BINS = 32
_ROWS_A_LEVEL = 3
_AS_GOOD = 0.01  # more left unexplained, for a plainer account
_EXACT = 0.02  # left unexplained by a cut
_FEWEST_OF_A_CLASS = 15
_MOST_QUESTIONS = 3
_NEARLY_ALL = 0.9


class Reading(NamedTuple):
    kind: Relation
    codes: Ints
    cells: Cells


def values_of(study: Study, name: str, rows: Ints | None = None) -> Floats:
    """Of a text, only its gaps."""
    if study.table.types[name] != "text":
        return study.table.numbers(name) if rows is None else study.table.numbers(name)[rows]
    gaps = study.table.column(name).is_null()
    return np.where((gaps if rows is None else gaps.gather(rows)).to_numpy(), np.nan, 0)


def by_promise(study: Study, sample: ClassSample) -> list[str]:
    """The inputs, the most telling first, from a quick look."""

    def evidence(name: str) -> float:
        codes = levels(values_of(study, name, sample.rows))
        bins = (np.cumsum(np.bincount(codes)) * _BINS // (len(codes) + 1))[codes]
        return max(sample.cells(each).evidence for each in (bins, codes if _repeats(codes) else bins))

    return sorted(study.inputs, key=evidence, reverse=True)


def single_suspects(study: Study, sample: ClassSample, names: list[str]) -> Iterator[Suspect]:
    for name in names[:_MOST_READ]:
        x = values_of(study, name, sample.rows)
        readings = list(_readings(study, sample, name, x))
        for among in (None, *_questions(sample, readings)):
            if suspect := _suspect(study, name, x, readings, among):
                yield excused(study, sample, suspect)


def _repeats(codes: Ints) -> bool:
    return bool(_ROWS_A_LEVEL * (codes.max() + 1) <= len(codes))


def _readings(study: Study, sample: ClassSample, name: str, x: Floats) -> Iterator[Reading]:
    """The plainest first."""
    cost, gaps, codes = search_cost(study), np.isnan(x).astype(np.int64), levels(x)
    if gaps.any():
        yield Reading("missing", gaps, sample.cells(gaps, cost))
    is_ordered = study.table.types[name] in {"number", "time"} and codes.max() > len(sample.sizes)
    if is_ordered:
        cut = ranges(x, sample.classes, len(sample.sizes) + 2)
        yield Reading("bands", cut, sample.cells(cut, cost + (len(np.unique(cut)) - 1) * np.log(len(x)) / 2))
    if _repeats(codes):
        yield Reading("lookup", codes, sample.cells(codes, cost))


def _questions(sample: ClassSample, readings: list[Reading]) -> list[Bools]:
    """Of many classes, the sets that a column tells best from the rest: one class, or all that share a cell."""
    if len(sample.sizes) == 2:
        return []
    found: dict[bytes, tuple[float, Bools]] = {}
    for _, _, cells in readings:
        is_home = cells.counts >= _NEARLY_ALL * sample.counts.clip(min=1)
        mass = cells.counts * cells.weights
        owns = (cells.counts * (mass >= _NEARLY_ALL * mass.sum(axis=1, keepdims=True))).sum(axis=0)
        singles = np.arange(len(owns)) == np.flatnonzero(owns >= sample.counts / 2)[:, None]
        for among in (*singles, *is_home[is_home.any(axis=1)]):
            if min(sample.counts[among].sum(), sample.counts[~among].sum()) >= _FEWEST_OF_A_CLASS:
                among = ~among if 2 * among.sum() > len(among) else among
                left = cells.asking(among).unexplained
                if left < found.get(among.tobytes(), (NEAR,))[0]:
                    found[among.tobytes()] = left, among
    return [among for _, among in sorted(found.values(), key=lambda each: each[0])[:_MOST_QUESTIONS]]


def _is_mostly_a_code(x: Floats, classes: int) -> bool:
    """One value for each class holds nearly all rows, as when a class's mean is taken in tiny groups."""
    return bool(np.sort(np.bincount(levels(x)))[-classes:].sum() >= _NEARLY_ALL * len(x))


def _suspect(
    study: Study, name: str, x: Floats, readings: list[Reading], among: Bools | None
) -> Suspect | None:
    asked = [reading._replace(cells=reading.cells.asking(among)) for reading in readings]
    if not (asked := [reading for reading in asked if reading.cells.evidence >= BEYOND_CHANCE]):
        return None
    least = min(reading.cells.unexplained for reading in asked)
    kind, codes, cells = next(r for r in asked if r.cells.unexplained <= min(least + _AS_GOOD, 2 * least))
    is_code = kind != "bands" and len(cells) <= len(readings[0].cells.weights) + 1
    is_made = is_code or (
        kind == "bands" and cells.unexplained <= _EXACT and is_cut(x, cells.commonest[levels(codes)])
    )
    is_exact_lookup = kind == "lookup" and cells.unexplained <= _EXACT
    leak = leak_of(study, (name,), kind, cells, among, is_certain=is_made and among is None)
    return Suspect(
        leak, is_made or is_exact_lookup or _is_mostly_a_code(x, len(readings[0].cells.weights)), among
    )
