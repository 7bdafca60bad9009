"""Signs that a column no longer belongs to its rows, as after a join on the wrong key, though its values look usual."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_columns, squares
from heldout.monitoring.features import features_of
from heldout.monitoring.forests import learn, likeness_weights
from heldout.monitoring.periods import over_periods
from heldout.monitoring.record import Change
from heldout.monitoring.watch import Watch
from heldout.stats.shift import number_gap

_MOST_ROWS, _FEWEST_ROWS = 15_000, 40
_INPUTS_CHECKED = 4
_SURE = 4.5  # standard errors
_LINKED, _LOOSE = 0.5, 0.3  # the correlation that makes a link, and the share of it under which it is lost
_UNMOVED = 0.1  # rows of one kind have weaker links too, but their values are no longer spread as they were
_TIMES_THE_MISS = 3  # squared
_OF_THE_SPREAD = 0.1  # of the predictions' variance
_OF_THE_ERROR = 0.2  # of the squared error: that much more noise would raise its root by a tenth
_TREES = 20


def find_lost_links(
    watch: Watch, mattering: list[str], broken: Collection[str], strangers: Bools
) -> tuple[Change, ...]:
    """Of a main input with the others, or else of a column of predictions with the inputs."""
    new = np.intersect1d(watch.new, watch.arrived)
    new = new[:: 1 + len(new) // _MOST_ROWS]
    if len(new) < _FEWEST_ROWS or not mattering:
        return ()
    old = watch.both.sampler.random("linking the columns").permutation(watch.old)[:_MOST_ROWS]
    links = _Links(watch, old, new, strangers)
    sound = [n for n in watch.inputs if watch.both.table.types[n] == "number" and n not in broken]
    numbers = [n for n in mattering if n in sound and n not in watch.clocks]
    found = tuple(filter(None, (links.of_input(name, sound) for name in numbers[:_INPUTS_CHECKED])))
    return (
        found
        if found or not watch.reference.column
        else tuple(filter(None, [links.of_predictions(mattering)]))
    )


class _Links:
    """Two thirds of the reference teach what a column should be, and the others show how well that works."""

    def __init__(self, watch: Watch, old: Ints, new: Ints, strangers: Bools) -> None:
        self._watch, self._rows, self._strangers = watch, np.concatenate([old, new]), strangers
        self._taught = 2 * len(old) // 3
        self._tried, self._new = np.split(np.arange(self._taught, len(self._rows)), [len(old) - self._taught])
        self._periods = {label: self._new[inside[new]] for label, inside in watch.periods.items()}
        features = features_of(watch, self._rows, known=self._taught)
        self._names = [name for name in features.columns if name is not None]
        self._inputs = features.matrix[:, : len(self._names)]

    def of_predictions(self, mattering: list[str]) -> Change | None:
        inputs = np.ascontiguousarray(self._inputs[:, np.isin(self._names, mattering)])
        watch, predicted = self._watch, as_columns(self._watch.predicted[self._rows])
        guess = self._by_line(inputs, predicted)
        left = (predicted - guess)[: self._taught].squeeze()
        forest = learn(inputs, left, 0, trees=_TREES, is_exact=True)
        guess += as_columns(forest.predicted)
        misses, offsets = squares(predicted - guess), predicted - predicted[: self._taught].mean(axis=0)
        error = squares(watch.reference.actual[watch.old] - watch.predicted[watch.old]).mean()
        leaves, tried = forest.leaves[:, self._taught :], self._tried

        def change_in(at: Ints) -> Change | None:
            if len(at := at[~self._strangers[self._rows[at]]]) < _FEWEST_ROWS:
                return None
            weights = likeness_weights(leaves, len(tried), at - self._taught)
            usual, spread = (
                max(each[tried].mean(), np.average(each[tried], weights=weights))
                for each in (misses, squares(offsets))
            )
            now = misses[at].clip(max=np.quantile(misses[at], 0.97))
            excess = now.mean() - usual
            has_strayed = excess > max(
                (_TIMES_THE_MISS - 1) * usual, _OF_THE_SPREAD * spread, _SURE * now.std() / len(at) ** 0.5
            )
            if not (has_strayed or self._is_lost(predicted[:, -1], guess[:, -1], at)):
                return None
            matters = excess >= _OF_THE_ERROR * min(error, spread)
            return Change(column=watch.reference.column or "", kind="unlinked", matters=bool(matters))

        return over_periods(change_in, self._new, self._periods)

    def of_input(self, name: str, numbers: list[str]) -> Change | None:
        """By a straight line in the other numbers' ranks, which cannot learn single customers or days by heart."""
        is_own = np.array(self._names) == name
        is_other = ~is_own & np.isin(self._names, numbers)
        if not is_other.any():
            return None
        values = self._ranks[:, is_own]
        guess = self._by_line(self._ranks[:, is_other], values)[:, 0]

        def change_in(at: Ints) -> Change | None:
            is_lost = len(at) >= _FEWEST_ROWS and self._is_lost(values[:, 0], guess, at)
            return Change(column=name, kind="unlinked") if is_lost else None

        return over_periods(change_in, self._new, self._periods)

    @cached_property
    def _ranks(self) -> Floats:
        return np.asarray(rankdata(np.nan_to_num(self._inputs), axis=0))

    def _by_line(self, inputs: Floats, values: Floats) -> Floats:
        from sklearn.linear_model import Ridge

        inputs = np.nan_to_num(inputs.astype(np.float64))
        taught = inputs[: self._taught]
        inputs = inputs.clip(taught.min(axis=0), taught.max(axis=0)) / taught.std(axis=0).clip(min=1e-12)
        line = Ridge().fit(inputs[: self._taught], values[: self._taught])
        return np.reshape(line.predict(inputs), values.shape)

    def _is_lost(self, values: Floats, guess: Floats, at: Ints) -> bool:
        """Whether the two no longer go together, though neither has moved."""
        sides = self._tried, at
        before, now = (np.corrcoef(values[side], guess[side])[0, 1].clip(-0.99, 0.99) for side in sides)
        units = [self._watch.count_units(self._rows[side]) for side in sides]
        # In a column that is nearly all zeros, the link rests on the few other rows.
        telling = [
            2 * (len(side) - np.unique(values[side], return_counts=True)[1].max()) + 1 for side in sides
        ]
        chance = np.sqrt((1 / np.minimum(units, telling)).sum())
        return bool(
            before >= _LINKED
            and now <= _LOOSE * before
            and np.arctanh(before) - np.arctanh(now) > _SURE * chance
            and all(number_gap(each[self._tried], each[at]).size <= _UNMOVED for each in (values, guess))
        )
