"""Where the answers of a script's rows stand in the table that it read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.replay.formulas import Targets, determines
from heldout.scripts.replay.inputs import as_numbers
from heldout.scripts.replay.planting import Column, column_of
from heldout.scripts.rows import Lineage, Origins
from heldout.scripts.rows.data import is_pandas, labels_of
from heldout.scripts.values import array_of, is_numeric
from heldout.tracing.log import Read, Snapshot

_MOST_COLUMNS = 200
_MOST_COMBINED = 30  # columns


@dataclass(frozen=True, eq=False)
class Answers:
    read: Read
    column: Column
    values: Floats  # of every row that was read; words are numbered, and gaps are NaN
    is_ordered: bool
    is_quantity: bool
    ahead: int  # a row's answer stands this many rows further down
    is_own: bool  # each target follows from that one answer alone
    is_rest_known: bool = (
        False  # or from it and from what a prediction may use: an earlier value, or an input
    )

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
        return determines(self.values[rows[rows >= 0]], targets[rows >= 0], is_ordered=self.is_ordered)

    def typical(self, rows: Ints) -> int:
        """A row whose answer says least: the median, or the commonest class."""
        values = self.values[rows]
        if self.is_quantity:
            return int(rows[np.argsort(values)[len(rows) // 2]])
        _, first, counts = np.unique(values, return_index=True, return_counts=True)
        return int(rows[first[counts.argmax()]])


def find_answers(case: Case) -> Answers:
    trial = case.evaluation.trials[-1]
    if array_of(trial.actual.data).ndim > 1:
        raise CannotMeasureError("The script has several targets.")
    if not case.log.of(Read):
        raise CannotMeasureError("The script read no table in which answers could be planted.")
    is_found = False
    for read in _likely_reads(case):
        tested, trained = (
            answer_rows(case.lineage, inputs, target, read, 0)
            for inputs, target in ((trial.test, trial.actual), (trial.train, trial.train_target))
        )
        # An index that was counted anew on each side tells nothing.
        if (tested < 0).all() or (not _test_origins(case) and np.isin(tested[tested >= 0], trained).any()):
            continue
        is_found, rows, target = True, tested, trial.actual
        # A few test rows would fit some column by chance.
        if (trained >= 0).sum() > len(tested) and array_of(trial.train_target.data).ndim == 1:
            rows, target = trained, trial.train_target
        with np.errstate(all="ignore"):
            if answers := _search(case, read, rows, as_numbers(array_of(target.data))):
                return answers
    raise CannotMeasureError(
        "No column that the script read was found to hold its target. Name it with --target."
        if is_found
        else "The test rows were not found in any table that the script read."
    )


def surely_placed(case: Case) -> Bools:
    """Of the last test's rows, those that equal no other row, unless that leaves too few.

    A false answer for any other may land in the training rows.
    """
    origins, rows = _test_origins(case), case.evaluation.trials[-1].test.rows
    is_sure = origins.link.choices == 1 if origins and origins.link else np.ones(rows, dtype=bool)
    return np.asarray(is_sure | (is_sure.mean() < 0.5))


def _test_origins(case: Case) -> Origins | None:
    trial = case.evaluation.trials[-1]
    return _origins(case.lineage, trial.test, trial.actual)


def _origins(lineage: Lineage, inputs: Snapshot, target: Snapshot) -> Origins | None:
    """A guess that takes the same rows again and again has not found them."""
    found = lineage.origins(inputs, target)
    return None if found and found.link and found.link.is_doubtful and found.link.excess else found


def _likely_reads(case: Case) -> list[Read]:
    reads = case.log.of(Read)
    if origins := _test_origins(case):
        return [origins.read, *(read for read in reads if _is_beside(read, origins.read))]
    return reads


def _is_beside(one: Read, other: Read) -> bool:
    """Other columns of as many rows, as in a file of labels."""
    first, second = one.table.data, other.table.data
    names = [{name for name in labels_of(data) or () if isinstance(name, str)} for data in (first, second)]
    return one.table.rows == other.table.rows and (first.shape != second.shape or names[0] != names[1])


def _search(case: Case, read: Read, rows: Ints, values: Floats) -> Answers | None:
    targets, origins = Targets(rows, values), _test_origins(case)
    given = None
    if origins and origins.read is read:
        with suppress(CannotMeasureError):
            column = case.lineage.target_column(origins, case.evaluation.trials[-1].actual)
            given = _answers(case, read, column, targets)
    # A forecast's target is no column of its own row, and a target may merge a column's classes.
    names = list(getattr(read.table.data, "columns", ()))[::-1][:_MOST_COLUMNS]
    columns = [given] if given else [_answers(case, read, name, targets) for name in names]
    own = [
        each
        for each in columns
        if each.is_own and (given or each.is_ordered or len(np.unique(each.values[rows])) <= len(rows) / 2)
    ]
    if own:
        return min(own, key=lambda answers: answers.ahead)  # The others are its lags.
    numbers = [each for each in columns if each.is_ordered][:_MOST_COMBINED]
    return next(_worked_out(case, numbers, targets), given)


def _worked_out(case: Case, numbers: Sequence[Answers], targets: Targets) -> Iterator[Answers]:
    """Of what a target is made from, the answer is the part that is not known when it is predicted."""
    for answers in numbers:
        if (ahead := targets.ahead_as_change(answers.values)) is not None:
            yield replace(answers, ahead=ahead, is_rest_known=True)
    inputs = case.lineage.column_names(case.evaluation.trials[-1].train)
    for first, second in targets.pairs_in({each: each.values for each in numbers}):
        if first.name not in inputs:
            yield replace(first, is_rest_known=second.name in inputs)


def _answers(case: Case, read: Read, column: Column, targets: Targets) -> Answers:
    source = read.target if column is None else read.table
    assert source is not None
    raw = array_of(source.data if column is None else column_of(source.data, column))
    if raw.ndim > 1:
        raise CannotMeasureError("The script's data has several targets.")
    values, is_ordered = as_numbers(raw), is_numeric(raw)
    ahead = targets.ahead_in(values, is_ordered=is_ordered)
    is_quantity = is_ordered and not case.evaluation.is_classification
    return Answers(read, column, values, is_ordered, is_quantity, ahead or 0, is_own=ahead is not None)


def answer_rows(lineage: Lineage, inputs: Snapshot, target: Snapshot, read: Read, ahead: int) -> Ints:
    """For each row, the row of `read` that holds its answer, or -1."""
    origins = _origins(lineage, inputs, target)
    if origins is None:
        rows = _by_labels(inputs, target, read)
    elif origins.read.table is read.table or _is_beside(origins.read, read):
        rows = origins.rows
    else:
        rows = np.full(inputs.rows, -1)
    return np.where((rows >= 0) & (rows + ahead < read.table.rows), rows + ahead, -1)


def _by_labels(inputs: Snapshot, target: Snapshot, read: Read) -> Ints:
    """Where every input is worked out, as returns are, only the index is left. The targets must bear it out."""
    table = read.table.data
    for data in (target.data, inputs.data):
        if is_pandas(data) and is_pandas(table) and table.index.is_unique and data.index.nlevels == 1:
            return np.asarray(table.index.get_indexer(data.index))
    return np.full(inputs.rows, -1)
