"""Where the answers of a script's rows stand in the table that it read."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.replay.inputs import as_numbers
from heldout.scripts.replay.planting import Column, column_of
from heldout.scripts.rows import Lineage, Origins
from heldout.scripts.values import array_of, is_numeric
from heldout.tracing.log import Read, Snapshot

_FARTHEST_AHEAD = 200  # rows, for a forecast whose target is a later row's value
_MOST_COLUMNS = 200
_ROWS_COMPARED = 300


@dataclass(frozen=True, eq=False)
class Answers:
    read: Read
    column: Column
    values: Floats  # of every row that was read; words are numbered, and gaps are NaN
    is_ordered: bool
    is_quantity: bool
    ahead: int  # a row's answer stands this many rows further down
    is_own: bool  # each target follows from that one answer alone

    @property
    def name(self) -> str:
        if isinstance(self.column, str):
            return self.column
        return "target" if self.column is None else f"target (column {self.column})"

    def known(self, rows: Ints) -> Ints:
        """Those of the rows that were found and have an answer, each once."""
        rows = np.unique(rows[rows >= 0])
        return rows[~np.isnan(self.values[rows])]

    def explain(self, rows: Ints, targets: Floats) -> bool:
        """Whether these are the targets of just those rows."""
        if len(rows) != len(targets) or targets.ndim > 1:
            return False
        return _determines(self.values[rows[rows >= 0]], targets[rows >= 0], self.is_ordered)

    def typical(self, rows: Ints) -> int:
        """A row whose answer says least: the median, or the commonest class."""
        values = self.values[rows]
        if self.is_quantity:
            return int(rows[np.argsort(values)[len(rows) // 2]])
        _, first, counts = np.unique(values, return_index=True, return_counts=True)
        return int(rows[first[counts.argmax()]])


def find_answers(case: Case) -> Answers:
    trial = case.evaluation.trials[-1]
    origins = case.lineage.origins(trial.test, trial.actual)
    if origins is None:
        raise CannotMeasureError("The test rows were not found in any table that the script read.")
    target = trial.actual
    if array_of(target.data).ndim > 1:
        raise CannotMeasureError("The script has several targets.")
    columns = []
    with suppress(CannotMeasureError):
        columns.append(case.lineage.target_column(origins, target))
    # A few test rows would fit some column by chance.
    trained = case.lineage.origins(trial.train, trial.train_target)
    is_larger = trial.train.rows > trial.test.rows and array_of(trial.train_target.data).ndim == 1
    if trained and trained.read is origins.read and is_larger:
        origins, target = trained, trial.train_target
    targets = as_numbers(array_of(target.data))
    read = partial(_answers, origins, targets, is_classification=case.evaluation.is_classification)
    if columns:
        return read(columns[0])
    # A forecast's target is no column of its own row, and a target may merge a column's classes.
    found = [
        answers
        for answers in map(read, list(getattr(origins.read.table.data, "columns", ()))[::-1][:_MOST_COLUMNS])
        if answers.is_own
        and (answers.is_ordered or len(np.unique(answers.values[origins.rows])) <= len(targets) / 2)
    ]
    if found:
        return min(found, key=lambda answers: answers.ahead)  # The others are its lags.
    raise CannotMeasureError(
        "No column that the script read was found to hold its target. Name it with --target."
    )


def _answers(origins: Origins, targets: Floats, column: Column, *, is_classification: bool) -> Answers:
    source = origins.read.target if column is None else origins.read.table
    assert source is not None
    raw = array_of(source.data if column is None else column_of(source.data, column))
    if raw.ndim > 1:
        raise CannotMeasureError("The script's data has several targets.")
    values, is_found, is_ordered = as_numbers(raw), origins.rows >= 0, is_numeric(raw)
    ahead = _ahead(values, origins.rows[is_found], targets[is_found], is_ordered)
    is_quantity = is_ordered and not is_classification
    return Answers(
        origins.read, column, values, is_ordered, is_quantity, ahead or 0, is_own=ahead is not None
    )


def answer_rows(lineage: Lineage, inputs: Snapshot, target: Snapshot, read: Read, ahead: int) -> Ints:
    """For each row, the row of `read` that holds its answer, or -1."""
    origins = lineage.origins(inputs, target)
    if origins is None or origins.read.table is not read.table:
        return np.full(inputs.rows, -1)
    rows = origins.rows + ahead
    return np.where((origins.rows >= 0) & (rows < read.table.rows), rows, -1)


def _ahead(values: Floats, rows: Ints, targets: Floats, is_ordered: bool) -> int | None:
    rows, targets = rows[:_ROWS_COMPARED], targets[:_ROWS_COMPARED]
    for ahead in range(min(_FARTHEST_AHEAD, len(values) - rows.max(initial=0) - 1) + 1):
        if _determines(values[rows + ahead], targets, is_ordered):
            return ahead
    return None


def _determines(answers: Floats, targets: Floats, is_ordered: bool) -> bool:
    """Whether the targets are the answers renamed, rescaled or cut into bands."""
    is_known = ~np.isnan(answers)
    order = np.argsort(answers[is_known])
    gaps, steps = np.diff(answers[is_known][order]), np.diff(targets[is_known][order])
    if not is_known.any() or steps[gaps == 0].any():
        return False
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    is_banded = np.count_nonzero(steps) < len(np.unique(targets)) <= len(steps) / 2
    return bool(is_monotone or is_banded or not is_ordered or np.mean(gaps == 0) > 0.8)
