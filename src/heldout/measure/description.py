"""A description of the data and the split."""

from collections.abc import Sequence

import numpy as np

from heldout._arrays import Ints
from heldout.measure.examples import shown_cell
from heldout.measure.honest.discovery import time_column
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.data import Column, Data, Period, Role, Sampled, SplitInfo
from heldout.tables.digest import digest

_LAYOUT_RUNS = 60


def describe_data(study: Study, hashed: str | None = None) -> Data:
    """`hashed` is the table's digest, if it is known."""
    settings, table = study.settings, study.table
    # Later entries win: a time column that the model reads is an input.
    roles: dict[str | None, Role] = {
        **dict.fromkeys(settings.drop, "dropped"),
        **dict.fromkeys((settings.time, settings.origin), "time"),
        **dict.fromkeys(settings.series, "series"),
        **dict.fromkeys(study.inputs, "input"),
        settings.split_column: "split",
        settings.weight: "weight",
        settings.baseline: "baseline",
        **dict.fromkeys((*settings.prediction_columns, settings.lower, settings.upper), "prediction"),
        settings.target: "target",
    }
    columns = {name: Column(type=kind, role=roles.get(name, "unused")) for name, kind in table.types.items()}
    rows, notes = (study.whole.rows, study.whole.notes) if study.whole else (len(table), table.notes)
    if lost := study.whole.lost_rows if study.whole else len(study.lost):
        notes += (f"Dropped {words.count(lost, 'test row')} with no {study.column or 'prediction'}.",)
    hashed = study.whole.digest if study.whole else hashed or digest(table)
    return Data(source=table.source, rows=rows, columns=columns, notes=notes, hash=hashed)


def describe_split(study: Study) -> SplitInfo:
    held = _held_split(study)
    names = ("train_rows", "test_rows", "lost_rows", "train_period", "test_period") if study.whole else ()
    return held.model_copy(update={name: getattr(study.whole, name) for name in names})


def describe_sample(study: Study, stages: Sequence[Stage]) -> Sampled | None:
    whole = study.whole
    if whole is None or whole.rows == len(study.table):
        return None
    summed = [stage.field for stage in stages if whole.summaries.get(stage.measure)]
    exact = (*summed, *(["twins", "other_twins"] if whole.twins else []))
    return Sampled(rows=len(study.table), split=_held_split(study), exact=exact)


def _held_split(study: Study) -> SplitInfo:
    """That of the rows in memory."""
    split, time, order = study.split, study.settings.time, time_column(study)
    return SplitInfo(
        kind=split.kind,
        train_rows=len(split.train),
        test_rows=len(split.test),
        lost_rows=len(study.lost),
        folds=len({*split.numbered, *split.retests}),
        layout=_layout(study, order),
        ordered_by=order,
        train_period=describe_period(study, time, split.train) if time and len(split.train) else None,
        test_period=describe_period(study, time, split.test) if time else None,
    )


def _layout(study: Study, time: str | None) -> list[tuple[float, float]]:
    side = np.zeros((2, len(study.table)))
    for index, rows in enumerate(study.split.folds[-1]):
        side[index, rows] = 1
    order = np.argsort(study.table.numbers(time)) if time else np.arange(len(study.table))
    runs = (
        side[:, rows].mean(axis=1).round(3) for rows in np.array_split(order, min(len(order), _LAYOUT_RUNS))
    )
    return [(train, test) for train, test in runs]


def describe_period(study: Study, column: str, rows: Ints) -> Period:
    times = study.table.numbers(column)[rows]
    return Period(
        first=shown_cell(study.table, rows[times.argmin()], column),
        last=shown_cell(study.table, rows[times.argmax()], column),
    )
