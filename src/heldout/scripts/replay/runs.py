"""Run the script again with other answers, and bring back what its model was given and what it said."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.scripts.replay.answers import Answers, answer_rows, find_answers
from heldout.scripts.replay.inputs import Inputs, as_numbers
from heldout.scripts.replay.planting import Planting
from heldout.scripts.rows import Lineage
from heldout.scripts.scoring import find_evaluation
from heldout.scripts.values import Array, array_of
from heldout.tracing.log import CrossValidation, Line, Log, Read, Snapshot, Split
from heldout.tracing.sandbox import Sandbox

_ALIKE = 0.9  # a correlation


@dataclass(frozen=True, eq=False)
class Seen:
    """One trial of one run."""

    train: Inputs
    test: Inputs
    train_target: Floats
    actual: Floats
    predicted: Array
    parts: Floats | None = None  # the test rows' answers, where those are only a part of their targets

    @property
    def answers(self) -> Floats:
        return self.actual if self.parts is None else self.parts


class Replayer:
    def __init__(self, case: Case, sandbox: Sandbox) -> None:
        self.case, self._sandbox = case, sandbox
        self.answers: Answers = find_answers(case)
        self.original = [
            _with_parts(_seen(trial, case.lineage, self.answers.read, self.answers.ahead), self.answers)
            for trial in case.evaluation.trials
        ]
        self.tested = self.answers.known(np.concatenate([seen.test.rows for seen in self.original]))
        self.used = self.answers.known(np.concatenate([self.tested, *(s.train.rows for s in self.original)]))
        self.random = np.random.default_rng(case.settings.seed)
        self.runs = 0

    @cached_property
    def control(self) -> Seen:
        """The last trial with nothing planted. Whatever differs from the first run is the script's own chance."""
        return self.last_trial(self.used[:0], self.used[:0])

    def last_trial(self, rows: Ints, donors: Ints) -> Seen:
        return self._run(rows, donors, slice(-1, None))[0]

    def all_trials(self, rows: Ints, donors: Ints) -> list[Seen]:
        return self._run(rows, donors, slice(None))

    def _run(self, rows: Ints, donors: Ints, wanted: slice) -> list[Seen]:
        """Each of the `rows` is given the answer of its donor."""
        case, answers = self.case, self.answers
        every_donor = np.arange(len(answers.values))
        every_donor[rows] = donors
        # A table that is read twice must be changed twice.
        reads = [read.number for read in case.log.of(Read) if read.table is answers.read.table]
        splits = {e.number: e.folds for e in case.log.events if isinstance(e, Split | CrossValidation)}
        planting = Planting(tuple(reads), answers.column, every_donor, splits, _last_call(case))
        collect = partial(
            _collect,
            case.settings.target,
            len(case.log.of(Read)),
            reads[0],
            answers.ahead,
            len(self.original),
            wanted,
        )
        self.runs += 1
        found: list[Seen] = self._sandbox.run(planting, collect)
        planted = replace(answers, values=answers.values[every_donor])
        return [_matched(now, was, planted) for now, was in zip(found, self.original[wanted], strict=True)]


def _last_call(case: Case) -> int | tuple[Line, str]:
    """A line that runs once is the surer mark, since other answers may change how many calls come before it."""
    turn = case.evaluation.last_turn
    call = next(((event.line, event.name) for event in case.log.events if event.turn == turn), None)
    return call if call and case.log.calls.get(call) == 1 else turn


def _collect(
    target: str | None, tables: int, read: int, ahead: int, folds: int, wanted: slice, log: Log
) -> list[Seen]:
    """It runs in the replay's own process."""
    if len(log.of(Read)) > tables:  # Inputs that it saved in the first run would hide their leak.
        raise CannotMeasureError("Run again, the script read more tables. Turn off any cache that it keeps.")
    lineage = Lineage(log, target)
    trials = find_evaluation(
        log, lineage, at_turn=log.events[-1].turn if log.events else None, trials=folds
    ).trials
    if len(trials) != folds:
        raise CannotMeasureError("With other answers, the script tested its model in another way.")
    planted = next((event for event in log.of(Read) if event.number == read), None)
    if planted is None:
        raise CannotMeasureError("Run again, the script did not read its table.")
    return [_seen(trial, lineage, planted, ahead) for trial in trials[wanted]]


def _seen(trial: Trial, lineage: Lineage, read: Read, ahead: int) -> Seen:
    def inputs(snapshot: Snapshot, target: Snapshot) -> Inputs:
        rows = answer_rows(lineage, snapshot, target, read, ahead)
        return Inputs(snapshot.data, lineage.column_names(snapshot), rows)

    train, test = inputs(trial.train, trial.train_target), inputs(trial.test, trial.actual)
    if set(train.names) != set(test.names) and len(train.names) == len(test.names):
        test = replace(test, names=train.names)  # An array's names are guesses, and its columns go by place.
    return Seen(
        train,
        test,
        as_numbers(array_of(trial.train_target.data)),
        as_numbers(array_of(trial.actual.data)),
        array_of(trial.predicted),
    )


def _matched(now: Seen, was: Seen, planted: Answers) -> Seen:
    """False answers can mislead the search for a row or for a column's name, so what stands as it stood keeps both."""
    has_held = planted.explain(was.train.rows, now.train_target) and planted.explain(
        was.test.rows, now.actual
    )

    def placed(new: Inputs, old: Inputs) -> Inputs:
        if len(new.rows) != len(old.rows):
            return new
        is_same = (new.rows == old.rows) | (new.rows < 0) | (old.rows < 0)
        return replace(new, rows=old.rows) if has_held or is_same.all() else new

    train, test = placed(now.train, was.train), placed(now.test, was.test)
    if not hasattr(train.data, "columns") and _has_same_columns(was.train, train):
        train, test = replace(train, names=was.train.names), replace(test, names=was.test.names)
    return _with_parts(replace(now, train=train, test=test), planted)


def _with_parts(seen: Seen, answers: Answers) -> Seen:
    """An honest input may well follow the rest of a target, such as the value that a change starts from."""
    if not answers.is_rest_known:
        return seen
    return replace(seen, parts=np.nan_to_num(answers.values[seen.test.rows]) * (seen.test.rows >= 0))


def _has_same_columns(old: Inputs, new: Inputs) -> bool:
    """Whether each column that has another name is the old one all the same."""
    if len(old.names) != len(new.names) or not np.array_equal(old.rows, new.rows):
        return False
    pairs = ((old.numbers(a), new.numbers(b)) for a, b in zip(old.names, new.names, strict=True) if a != b)
    return all(
        np.array_equal(first, second, equal_nan=True)
        or np.corrcoef(np.nan_to_num(first), np.nan_to_num(second))[0, 1] > _ALIKE
        for first, second in pairs
    )
