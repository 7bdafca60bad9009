"""How far the target, the inputs and the relation between them moved from training to test."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.learned.comparable_rows import ComparableRows, comparable_rows
from heldout.measure.learned.extrapolation import beyond_training
from heldout.measure.study import Study
from heldout.models import builtin_model
from heldout.schema import words
from heldout.schema.drift import ColumnShift, Drift, RelationShift, ShareShift, Shift
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats.dependence import ranks
from heldout.stats.shift import Gap, level_gap, number_gap, side_scores

_FEWEST_ROWS = 10
_FEWEST_TO_FIT = 40
_INPUTS_KEPT = 20
_INPUTS_DRAWN = 5
_JOINT_COLUMNS = 12
_BINS = 10


class Predicted(NamedTuple):
    """Rows that a straight line has not learned from, with its predictions."""

    rows: Ints
    values: Floats


def drift_of(
    study: Study,
    target_shift: Callable[[Study, ComparableRows], tuple[ColumnShift, tuple[ShareShift, ...]]],
    relation_shift: Callable[[Study, Sequence[Predicted]], RelationShift],
) -> Drift:
    """The task tells how its target moved, and how a line's errors did from training rows to test rows."""
    both = comparable_rows(study)
    if min(len(both.train), len(both.test)) < _FEWEST_ROWS:
        raise CannotMeasureError(f"It takes {_FEWEST_ROWS} rows on each side to compare them.")
    gaps = {name: _gap(study, both, name) for name in both.inputs}
    largest = sorted(gaps, key=lambda name: -gaps[name].size)[:_INPUTS_KEPT]
    target, shares = target_shift(study, both)
    return Drift(
        target=target,
        shares=shares,
        inputs=tuple(
            _describe(study, both, name, gaps[name], tests=len(gaps), drawn=rank < _INPUTS_DRAWN)
            for rank, name in enumerate(largest)
        ),
        joint=_joint(study, both),
        relation=relation_shift(study, sides) if (sides := _by_a_line(study, both)) else None,
    )


def column_shift(study: Study, both: ComparableRows, name: str) -> ColumnShift:
    """Of a column that is tested by itself."""
    return _describe(study, both, name, _gap(study, both, name), tests=1, drawn=True)


def _gap(study: Study, both: ComparableRows, name: str) -> Gap:
    train, test = (study.table.numbers(name)[rows] for rows in (both.train, both.test))
    if study.table.types[name] == "category":
        return level_gap(train, test, both.dependence(train, test, is_level=True))
    return number_gap(train, test, both.dependence(train, test))


def _describe(
    study: Study, both: ComparableRows, name: str, gap: Gap, *, tests: int, drawn: bool
) -> ColumnShift:
    values, figures = study.table.numbers(name), dict[str, object]()
    for side, rows in zip(("train", "test"), study.holdout, strict=True):
        # The target's figures are quoted beside exact ones, so they use every row.
        whole = values[rows if name == study.target else getattr(both, side)]
        known = whole[~np.isnan(whole)]
        figures[f"{side}_missing"] = 1 - len(known) / len(whole)
        if len(known) and study.table.types[name] == "number":
            figures |= {f"{side}_mean": known.mean(), f"{side}_sd": known.std()}
    if drawn:
        figures["bins"], codes = _bins(study, name, values[np.concatenate([both.train, both.test])])
        for side, part in zip(("train", "test"), np.split(codes, [len(both.train)]), strict=True):
            figures[f"{side}_shares"] = (
                (np.bincount(part, minlength=codes.max() + 1) / len(part)).round(4).tolist()
            )
    return ColumnShift.model_validate(
        {"column": name, "size": gap.size, "p_value": min(1, gap.p_value * tests), **figures}
    )


def _bins(study: Study, name: str, values: Floats) -> tuple[list[str], Ints]:
    """Labels, and each value's position among them."""
    missing = np.isnan(values)
    distinct, counts = np.unique(values[~missing], return_counts=True)
    if study.table.types[name] == "category":
        common = distinct[np.argsort(-counts, kind="stable")][: min(_BINS - 1, (counts >= 5).sum())]
        levels = study.table.levels(name)
        labels = [*(levels[int(code)] for code in common), "other"]
        codes = np.c_[values[:, None] == common, np.ones(len(values))].argmax(axis=1)
    elif len(distinct) <= _BINS:
        labels, codes = [words.exact(value) for value in distinct], np.searchsorted(distinct, values)
    else:
        low, high = np.quantile(values[~missing], [0.01, 0.99])
        edges = np.linspace(low, high, _BINS + 1)
        digits = 2 + max(0, int(np.log10(max(abs(low), abs(high), 1e-300) / max(high - low, 1e-300)) + 0.7))
        labels = [words.number(centre, min(digits, 12)) for centre in (edges[1:] + edges[:-1]) / 2]
        codes = np.searchsorted(edges[1:-1], values, side="right")
    codes = np.where(missing, len(labels), codes)
    return [*labels, "missing"][: codes.max() + 1], codes


def _joint(study: Study, both: ComparableRows) -> Shift | None:
    names = [name for name in both.inputs if study.table.types[name] == "number"]
    if len(names) < 2 or min(len(both.train), len(both.test)) < _FEWEST_TO_FIT:
        return None
    rows = np.concatenate([both.train, both.test])
    ranked = np.column_stack([ranks(study.table.numbers(name)[rows]) for name in names])
    train, test = np.split(ranked, [len(both.train)])
    # Choose the columns on the halves that `side_scores` learns from, or the choice would bias its scores.
    before, after = (np.nan_to_num(np.corrcoef(side[: len(side) // 2].T)) for side in (train, test))
    chosen = np.argsort(-np.abs(before - after).max(axis=0))[:_JOINT_COLUMNS]
    scores = side_scores(train[:, chosen], test[:, chosen])
    return Shift(**number_gap(*scores, both.dependence(*scores))._asdict())


def _by_a_line(study: Study, both: ComparableRows) -> list[Predicted] | None:
    """A straight line cannot recall rows, so its error rises only if the target behaves differently."""
    inside = both.test[~beyond_training(study, both.test, both.inputs).any(axis=1)]
    if min(len(both.train), len(inside)) < _FEWEST_TO_FIT:
        return None
    is_held = np.arange(len(both.train)) * 12 // len(both.train) % 3 == 1
    # Without the calendar, a line would take a season for a change.
    cycles = [name for name in both.clocks if not beyond_training(study, inside, [name]).any()]
    model = builtin_model("linear", study.table, [*both.inputs, *cycles], seed=0, classes=study.task.classes)
    line = study.fit(model, both.train[~is_held])
    return [Predicted(rows, line.predict(rows)) for rows in (both.train[is_held], inside)]
