"""The score that a script would have had without the answers that got through.

A false answer misleads a model more than an absent one. So a fifth of the rows at a time are given the answer that
says least, each row keeps what it had in the run that hid its own, and the model is fitted again on the true targets.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.damage import damage_of
from heldout.scripts.replay.following import has_same_rows
from heldout.scripts.replay.inputs import Inputs, find
from heldout.scripts.replay.runs import Replayer, Seen
from heldout.scripts.score import Damage
from heldout.scripts.values import Array, array_of

_PARTS = 5

Hidden = tuple[Ints, list[Seen]]  # the rows whose answers were hidden, and each trial of that run


def without_carried(replayer: Replayer, carriers: list[str]) -> Damage | None:
    if any(trial.again is None for trial in replayer.case.evaluation.trials):
        return without_own_answers(replayer, refits=False)
    cleaned = None
    with suppress(CannotMeasureError):
        runs = list(_hide(replayer, replayer.used))
        cleaned = _refit(
            replayer, [_cleaned(was, n, runs, carriers) for n, was in enumerate(replayer.original)]
        )
    left_out = None
    with suppress(CannotMeasureError):
        left_out = _refit(replayer, [_blanked(was, carriers) for was in replayer.original])
    # A column with nothing else in it is only noise once it is cleaned, and a sound script would not have it.
    return min(filter(None, [cleaned, left_out]), key=lambda d: d.hidden.value, default=None)


def without_own_answers(replayer: Replayer, *, refits: bool) -> Damage | None:
    """Each test row is predicted in the run that hid its answer. `refits` puts the true training targets back."""
    trials, original = replayer.case.evaluation.trials, replayer.original
    if any(np.isin(replayer.answers.known(was.test.rows), was.train.rows).any() for was in original):
        return (
            None  # The model would learn the false answers by heart. Leaving those rows out is the measure.
        )
    if any(np.mean(was.test.rows < 0) > 1 / _PARTS for was in original):
        return None  # The answers of synthetic rows cannot be hidden.
    honest = [was.predicted.copy() for was in original]
    with suppress(CannotMeasureError):
        for hidden, run in _hide(replayer, replayer.tested):
            for trial, was, now, predicted in zip(trials, original, run, honest, strict=True):
                if not has_same_rows(was, now):
                    return None
                said = now.predicted
                if refits and trial.again and len(trials) > 1:
                    said = array_of(trial.again(now.train.data, trial.train_target.data, now.test.data))
                is_hidden = np.isin(was.test.rows, hidden)
                predicted[is_hidden] = said[is_hidden]
        return damage_of(replayer.case, honest)
    return None


def _hide(replayer: Replayer, rows: Ints) -> Iterator[Hidden]:
    """Every fifth row, so that each window of a series loses the same share."""
    typical = replayer.answers.typical(replayer.used)
    for part in range(min(_PARTS, len(rows))):
        hidden = rows[part::_PARTS]
        yield hidden, replayer.all_trials(hidden, np.full(len(hidden), typical))


def _cleaned(was: Seen, trial: int, runs: Sequence[Hidden], carriers: list[str]) -> tuple[Any, Any]:
    def cleaned(old: Inputs, name: str) -> Array:
        parts, order = [], []
        is_left = np.ones(len(old.rows), dtype=bool)
        for hidden, run in runs:
            for new in (run[trial].test, run[trial].train)[:: 1 if old is was.test else -1]:
                places = find(old.rows, new.rows)
                is_taken = is_left & np.isin(old.rows, hidden) & (places >= 0)
                if name in new.positions and is_taken.any():
                    parts.append(new.column(name)[places[is_taken]])
                    order.append(np.flatnonzero(is_taken))
                    is_left &= ~is_taken
        if is_left.mean() > 1 / _PARTS:
            raise CannotMeasureError("Too many rows were lost in the replays.")
        parts.append(_constant(was.train, name, int(is_left.sum())))
        return np.concatenate(parts)[np.argsort(np.concatenate([*order, np.flatnonzero(is_left)]))]

    train, test = (
        old.replaced({name: cleaned(old, name) for name in carriers if name in old.positions})
        for old in (was.train, was.test)
    )
    return train, test


def _blanked(was: Seen, carriers: list[str]) -> tuple[Any, Any]:
    """A constant says nothing, and a pipeline that asks for the column by name still finds it."""
    train, test = (
        old.replaced(
            {name: _constant(was.train, name, len(old.rows)) for name in carriers if name in old.positions}
        )
        for old in (was.train, was.test)
    )
    return train, test


def _constant(inputs: Inputs, name: str, rows: int) -> Array:
    numbers = inputs.numbers(name)
    middle = np.argsort(numbers)[np.isfinite(numbers).sum() // 2]
    return inputs.column(name).take(np.full(rows, middle))


def _refit(replayer: Replayer, inputs: Sequence[tuple[Any, Any]]) -> Damage:
    predicted = []
    for trial, (train, test) in zip(replayer.case.evaluation.trials, inputs, strict=True):
        assert trial.again is not None
        try:
            predicted.append(trial.again(train, trial.train_target.data, test))
        except Exception as error:  # The user's model may refuse a constant column.
            raise CannotMeasureError("The model could not be fitted again.") from error
    return damage_of(replayer.case, predicted)
