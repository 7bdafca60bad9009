"""What a forecast's series themselves tell of each row: the guesses that need no model, and the scale of MASE."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.task import Guess
from heldout.split.plan import Split
from heldout.split.timeline import Timeline
from heldout.stats.history import History
from heldout.stats.season import find_season


@dataclass(frozen=True, eq=False)
class Past:
    """Its arrays have an entry for every row of the table, and NaN where too little came before."""

    timeline: Timeline
    actual: Floats
    split: Split
    given_season: int | None = None
    quantile: float | None = None

    @cached_property
    def history(self) -> History:
        return History(self.timeline.series, self.timeline.steps, self.actual)

    @cached_property
    def season(self) -> int:
        """1 where there is none."""
        return self.given_season or find_season(self.history, self.timeline.step.cycles) or 1

    @cached_property
    def guesses(self) -> list[Guess]:
        """The last value, the seasonal value if there is a season, and the series' average so far."""
        line, history, season = self.timeline, self.history, self.season
        last = history.latest(line.series, line.known_until)
        guesses = [Guess("last", self._last_label, last)]
        if season > 1:
            phases = line.series * season + line.steps % season
            seasonal = History(phases, line.steps, self.actual).latest(phases, line.known_until)
            guesses.append(
                Guess("seasonal", self._seasonal_label, np.where(np.isnan(seasonal), last, seasonal))
            )
        average = history.latest(line.series, line.known_until, history.running_mean(history.values))
        whose = "each series'" if line.series_count > 1 else "the"
        guesses.append(Guess("average", f"{whose} average so far", average))
        guesses = [
            guess._replace(predicted=np.where(self._is_withheld, np.nan, guess.predicted))
            for guess in guesses
        ]
        return [self._aimed(guess, self.quantile) for guess in guesses] if self.quantile else guesses

    @cached_property
    def _is_withheld(self) -> Bools:
        """Rows whose baseline was known to the forecaster, but lies between the history and a test that was given.

        An older value in its place would be too easy to beat.
        """
        line, season = self.timeline, self.season
        present = np.unique(line.steps)
        firsts = np.searchsorted(present, [line.steps[fold.test].min() for fold in self.split.folds])

        def is_lacking(steps: Ints) -> Bools:
            after = np.searchsorted(present, steps)
            return np.asarray(np.isin(after, firsts) & (present[after] != steps))

        if self.split.kind == "time":
            return np.zeros(len(line.steps), np.bool_)
        return is_lacking(line.known_until) | is_lacking(line.steps + -line.ahead // season * season) & (
            season > 1
        )

    @cached_property
    def fold_of_row(self) -> Ints:
        """A row that is never tested goes with the first fold."""
        folds = np.zeros(len(self.actual), np.int64)
        for index, fold in enumerate(self.split.folds):
            folds[fold.test] = index
        return folds

    @cached_property
    def scales(self) -> Floats:
        """The mean change over one season in the row's series, before its test began. NaN where that is 0."""
        line, history = self.timeline, self.history
        starts = np.array([line.steps[fold.test].min() for fold in self.split.folds])[self.fold_of_row]
        until = (
            starts - 1 if line.has_origin is None else np.where(line.has_origin, line.known_until, starts - 1)
        )
        scales = history.latest(line.series, until, history.running_mean(history.changes(self.season)))
        return np.where(scales > 0, scales, np.nan)

    @cached_property
    def sizes(self) -> Floats:
        """How much the row's series moves, at any time. It is always above 0, and so can scale any error."""
        history = self.history
        changes = history.running_mean(history.changes(1))[history.bounds[1]]
        if self.season > 1:
            seasonal = history.running_mean(history.changes(self.season))[history.bounds[1]]
            changes = np.where(seasonal > 0, np.fmin(changes, seasonal), changes)
        usual = float(np.median(changes[changes > 0])) if (changes > 0).any() else 1.0
        return np.where(changes > 0, changes, usual)[history.cells]

    def _aimed(self, guess: Guess, quantile: float) -> Guess:
        """Moved to the quantile by its own misses: those before the test, if there are any."""
        misses = pl.Series((self.actual - guess.predicted) / self.sizes, nan_to_null=True)
        earlier = misses.filter(self.timeline.steps < self.timeline.steps[self.split.test].min())
        shift = (earlier if earlier.count() else misses).quantile(quantile, "linear") or 0.0
        label = f"{guess.label}, moved to the quantile"
        return Guess(guess.kind, label, guess.predicted + shift * self.sizes)

    @property
    def _last_label(self) -> str:
        line = self.timeline
        if line.has_origin is not None:
            return "the last value known at the origin"
        return f"the last value known {line.step.length(line.horizon)} before"

    @property
    def _seasonal_label(self) -> str:
        line, season = self.timeline, self.season
        if line.has_origin is not None and line.horizon > season:
            return "the latest seasonal value known at the origin"
        return f"the seasonal value from {line.step.length(-(-line.horizon // season) * season)} before"
