"""Steer a script: false answers as it reads, the splits that it drew before, and a stop at its score."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.tracing.log import Event, Line
from heldout.tracing.steering import Steering, StopScript

Column = str | int | None  # None is a target that the source gives apart from its table


@dataclass(frozen=True)
class Planting(Steering):
    reads: tuple[int, ...]
    column: Column
    donors: Ints  # each row gets the answer of this row, so the column keeps its type
    splits: Mapping[int, list[tuple[Ints, Ints]]]
    last: int | tuple[Line, str]  # the turn of the last call that the score needs, or its line and name

    def read(self, number: int, result: Any) -> Any:
        return _planted(result, self.column, self.donors) if number in self.reads else result

    def folds(self, number: int) -> list[tuple[Ints, Ints]] | None:
        return self.splits.get(number)

    def after(self, event: Event) -> None:
        if event.turn >= self.last if isinstance(self.last, int) else (event.line, event.name) == self.last:
            raise StopScript


def column_of(table: Any, column: str | int) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[:, _position(table, column)]
    return table[column] if isinstance(column, str) else table[:, column]


def _position(frame: Any, column: str | int) -> int:
    names = list(frame.columns)
    return names.index(column) if column in names else int(column)


def _planted(result: Any, column: Column, donors: Ints) -> Any:
    if isinstance(result, tuple):  # inputs and target
        table, target, *rest = result
        if column is None:
            return table, _taken(target, donors), *rest
        return _planted(table, column, donors), target, *rest
    if isinstance(result, dict):  # a Bunch, whose frame holds both again
        bunch = copy.copy(result)
        bunch["data"], bunch["target"] = _planted((result["data"], result["target"]), column, donors)
        if result.get("frame") is not None:
            name = str(result["target"].name) if column is None else column
            bunch["frame"] = _planted(result["frame"], name, donors)
        return bunch
    assert column is not None
    if hasattr(result, "collect"):
        return _planted(result.collect(), column, donors).lazy()
    answers = _taken(column_of(result, column), donors)
    if hasattr(result, "with_columns"):
        return result.with_columns(answers)
    table = result.copy()
    if hasattr(table, "iloc"):
        table.isetitem(_position(table, column), answers.array)
    else:
        table[column if isinstance(column, str) else np.s_[:, column]] = answers
    return table


def _taken(values: Any, donors: Ints) -> Any:
    return values.iloc[donors].set_axis(values.index) if hasattr(values, "iloc") else values[donors]
