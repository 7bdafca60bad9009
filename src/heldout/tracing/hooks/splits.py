"""Followers of the calls that split rows. They learn the folds from the script's own draw."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import wrapt

from heldout.tracing.hooks import redraws
from heldout.tracing.hooks.hook import Call, Following, thread
from heldout.tracing.hooks.redraws import Folds
from heldout.tracing.log import CrossValidation, Split

_POSITIONS = 2**24  # leaving one row out at a time takes the square of the rows
_FEW_FOLDS = 100


def train_test_split(call: Call) -> Following:
    from sklearn.utils import _safe_indexing

    arrays = call.args
    given = tuple(call.snapshot(each) for each in arrays if each is not None)
    if len({each.rows for each in given}) != 1:
        return None  # the call fails, in its own words
    number, forced = _forced(call, given[0].rows)
    again = redraws.of_train_test_split(call.function, call.kwargs)
    call.args, call.may_fail = (*arrays, np.arange(given[0].rows)), forced is not None
    result = yield
    if forced is None:
        folds, result = [(result[-2], result[-1])], result[:-2]
    else:
        folds = forced[:1]
        result = [
            None if each is None else _safe_indexing(each, rows) for each in arrays for rows in folds[0]
        ]
    call.log(Split, call.name, given=given, folds=folds, number=number, again=again)
    return result


def split(call: Call) -> Following:
    if not (given := tuple(call.snapshot(each) for each in (call.at(1), call.at(2)) if each is not None)):
        return None
    number, forced = _forced(call, given[0].rows)
    again, call.may_fail = redraws.of_splitter(call.args[0], call.at(3)), forced is not None
    drawn = yield
    folds: Folds = []
    passed = _passed_on(call, drawn, forced, folds)
    result = list(passed) if isinstance(drawn, list | tuple) else passed
    call.log(Split, type(call.args[0]).__name__, given=given, folds=folds, number=number, again=again)
    return result


def cross_validate(call: Call) -> Following:
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import check_cv

    named = call.named()
    if named.get("y") is None:
        return
    inputs, target, estimator = (
        call.snapshot(named["X"]),
        call.snapshot(named["y"]),
        clone(named["estimator"]),
    )
    number, forced = _forced(call, inputs.rows)
    folds: Folds = []
    splitter = check_cv(named.get("cv"), named["y"], classifier=is_classifier(estimator))
    call.kwargs = call.kwargs | {"cv": _Overheard(splitter, call, forced, folds)}
    again = redraws.of_splitter(splitter, named.get("groups", (named.get("params") or {}).get("groups")))
    result = yield
    predicts = call.name == "cross_val_predict"
    by_key = {} if predicts else result if isinstance(result, dict) else {"test_score": result}
    call.log(
        CrossValidation,
        call.name,
        estimator=estimator,
        inputs=inputs,
        target=target,
        folds=folds,
        scoring=named.get("scoring"),
        scores={key[5:]: tuple(map(float, each)) for key, each in by_key.items() if key.startswith("test_")},
        output=call.snapshot(result) if predicts else None,
        number=number,
        again=again,
    )


class _Overheard(wrapt.ObjectProxy):  # type: ignore[misc, type-arg, unused-ignore]
    """A splitter whose folds are noted as a cross-validation draws them."""

    def __init__(self, splitter: Any, call: Call, forced: Folds | None, folds: Folds) -> None:
        super().__init__(splitter)
        self._self_call, self._self_forced, self._self_folds = call, forced, folds

    def split(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
        drawn = self.__wrapped__.split(*args, **kwargs)
        return _passed_on(self._self_call, drawn, self._self_forced, self._self_folds)


def _forced(call: Call, rows: int) -> tuple[int, Folds | None]:
    number = next(call.recorder.splits)
    folds = call.recorder.steering.folds(number)
    if folds and any(len(side) and side.max() >= rows for fold in folds for side in fold):
        call.recorder.fault(call.line, "The split could not be repeated, since it was given fewer rows.")
        return number, None
    return number, folds or None


def _passed_on(call: Call, drawn: Iterable[Any] | None, forced: Folds | None, noted: Folds) -> Iterator[Any]:
    recorder, line = call.recorder, call.line
    del call  # which holds the script's data
    draws, positions = _quietly(drawn or ()), 0
    for fold in draws if forced is None else _in_place_of(draws, forced):
        with suppress(TypeError, ValueError):
            train, test = (
                np.flatnonzero(side) if side.dtype == bool else side for side in map(np.array, fold)
            )
            positions += len(train) + len(test)
            if positions <= _POSITIONS or len(noted) < _FEW_FOLDS:
                noted.append((train, test))
            else:
                recorder.fault(line, f"Only the first {len(noted):,} folds were followed.")
        yield fold


def _in_place_of(draws: Iterator[Any], forced: Folds) -> Iterator[Any]:
    """The script's own are still drawn, to use up the same random numbers. Any beyond the forced ones follow."""
    for train, test in forced:
        with suppress(ValueError):  # changed labels may leave a class too small
            next(draws, None)
        yield train.copy(), test.copy()
    yield from draws


def _quietly(drawn: Iterable[Any]) -> Iterator[Any]:
    """The calls that a splitter makes between two folds are not the script's."""
    draws = iter(drawn)
    while True:
        was_busy, thread.is_busy = thread.is_busy, True
        try:
            fold = next(draws, None)
        finally:
            thread.is_busy = was_busy
        if fold is None:
            return
        yield fold
