"""The script's model fitted again, and what that does to its score."""

import math
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cached_property
from io import StringIO
from typing import Any, NamedTuple, TypeVar

import numpy as np

from heldout.schema.base import Estimate
from heldout.scripts.case import Case
from heldout.scripts.damage import damage_of
from heldout.scripts.evaluation import Trial
from heldout.scripts.leaks.columns import rows_at
from heldout.scripts.score import Damage

T = TypeVar("T")

MOST_ROWS = 50_000  # that a refit learns from
_FEWEST_TRIALS = 10  # that are refitted however large they are
_KEPT = 0.98  # of the training rows, in a refit that should change nothing


class CannotRedoError(Exception):
    """The script did something here that the log does not hold."""


class Tables(NamedTuple):
    train: Any
    target: Any
    test: Any


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Estimators with no seed draw the same numbers in every refit. The user's own draws go on as they were."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def attempt(work: Callable[[], T], seed: int) -> T | None:
    """None if it cannot be done. The user's estimators may refuse other rows in any way, and the leak still stands."""
    try:
        with seeded(seed):
            return work()
    except Exception:
        return None


class Refits:
    def __init__(self, case: Case) -> None:
        self._case = case
        trials = case.evaluation.trials
        self.trials = trials[: max(_FEWEST_TRIALS, MOST_ROWS // trials[0].train.rows)]
        self.sampled_rows: int | None = None

    def predict(self, trial: Trial, tables: Tables) -> Any:
        if trial.again is None:
            raise CannotRedoError
        train, target, test = tables
        seed = self._case.settings.seed
        if train.shape[0] > MOST_ROWS:
            rows = np.sort(np.random.default_rng(seed).permutation(train.shape[0])[:MOST_ROWS])
            train, target, self.sampled_rows = rows_at(train, rows), rows_at(target, rows), MOST_ROWS
        with seeded(seed):
            return trial.again(train, target, test)

    @cached_property
    def _controls(self) -> list[Any]:
        return [self.predict(t, Tables(t.train.data, t.train_target.data, t.test.data)) for t in self.trials]

    def against_control(self, changed: Sequence[Tables | None]) -> Damage:
        """Against a refit on the script's own inputs, so that neither a seed nor a sample counts as harm."""
        found = self._case.evaluation
        honest = [
            control if tables is None else self.predict(trial, tables)
            for trial, control, tables in zip(self.trials, self._controls, changed, strict=True)
        ]
        trials = tuple(replace(t, predicted=p) for t, p in zip(self.trials, self._controls, strict=True))
        controlled = replace(found, trials=trials)
        damage = damage_of(replace(self._case, evaluation=controlled), honest)
        shifted = damage.honest + found.reported - controlled.score(self._controls)
        return damage.model_copy(
            update={"honest": (min if found.higher_is_better else max)(shifted, found.perfect)}
        )

    def with_noise(self, damage: Damage) -> Damage:
        """Its interval widened by what any small change does to this model, as a new seed would."""
        draws, moves = np.random.default_rng(self._case.settings.seed), []
        for _ in range(2):
            shaken = []
            for trial in self.trials:
                rows = draws.permutation(trial.train.rows)[: round(_KEPT * trial.train.rows)]
                train, target = rows_at(trial.train.data, rows), rows_at(trial.train_target.data, rows)
                shaken.append(Tables(train, target, trial.test.data))
            moves.append(self.against_control(shaken).hidden.value)
        hidden, noise = damage.hidden, 2 * math.sqrt(np.mean(np.square(moves)))
        if hidden.low is None or hidden.high is None:
            return damage
        low, high = (
            math.hypot(hidden.value - hidden.low, noise),
            math.hypot(hidden.high - hidden.value, noise),
        )
        widened = Estimate(value=hidden.value, low=hidden.value - low, high=min(hidden.value + high, 1))
        return damage.model_copy(update={"hidden": widened})

    def against_script(self, honest: Sequence[Any], *, is_bound: bool = False) -> Damage:
        evaluation = replace(self._case.evaluation, trials=self.trials)
        return damage_of(replace(self._case, evaluation=evaluation), honest, is_bound=is_bound)
