"""A description of the data and the split."""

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
    split, time = study.split, study.settings.time
    return SplitInfo(
        kind=split.kind,
        train_rows=len(split.train),
        test_rows=len(split.test),
        folds=len(split.folds),
        train_period=describe_period(study, time, split.train) if time and len(split.train) else None,
        test_period=describe_period(study, time, split.test) if time else None,
    )


def describe_period(study: Study, column: str, rows: Ints) -> Period:
    times = study.table.numbers(column)[rows]
    return Period(
        first=study.cell(rows[times.argmin()], column), last=study.cell(rows[times.argmax()], column)
    )
