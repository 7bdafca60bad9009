"""A description of the data and the split."""

import numpy as np

from heldout._arrays import Ints
from heldout.measure.study import Study
from heldout.schema.data import Column, Data, Period, Role, SplitInfo


def describe_data(study: Study) -> Data:
    settings, table = study.settings, study.table
    # Later entries win: a time column that the model reads is an input.
    roles: dict[str | None, Role] = {
        **dict.fromkeys(settings.drop, "dropped"),
        settings.time: "time",
        **dict.fromkeys(study.inputs, "input"),
        settings.split_column: "split",
        settings.weight: "weight",
        settings.baseline: "baseline",
        settings.prediction: "prediction",
        settings.target: "target",
    }
    columns = {name: Column(type=kind, role=roles.get(name, "unused")) for name, kind in table.types.items()}
    return Data(source=table.source, rows=len(table), columns=columns, notes=table.notes)


def describe_split(study: Study) -> SplitInfo:
    split = study.split
    return SplitInfo(
        kind=split.kind,
        train_rows=len(split.train),
        test_rows=len(split.test),
        folds=len(split.folds),
        train_period=_period(study, split.train),
        test_period=_period(study, split.test),
    )


def _period(study: Study, rows: Ints) -> Period | None:
    column = study.settings.time
    if column is None or np.isnan(times := study.table.numbers(column)[rows]).all():
        return None
    first, last = rows[np.nanargmin(times)], rows[np.nanargmax(times)]
    return Period(first=study.cell(first, column), last=study.cell(last, column))
