"""Columns that are any weighted sum of the steps of a series, such as a difference, or a growth rate in logarithms."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.hindsight.strip import Strip, Used

_BACK, _AHEAD = 30, 8
_ROWS_A_TERM = 5
_FEWEST_LEVELS = 8
_KEPT = 0.9  # of the rows, since gaps at the ends of a series are often filled
_NEARLY_EXACT = 0.03  # the error, as a share of that from known steps alone
_TRAILS = 0.7  # the same, for predictions, as a share of that from all but the steps just before
_ROUNDING = 1e-4  # of the column's own spread
_HOPELESS = 0.2  # the same, for the typical miss of a first fit


class _Fits(NamedTuple):
    """Least squares on every other row, scored on the rest."""

    terms: Floats
    x: Floats
    kept: Bools

    def misses(self, used: Bools) -> Floats:
        terms, x = self.terms[::2][self.kept[::2]][:, used], self.x[::2][self.kept[::2]]
        gram = terms.T @ terms
        weights = np.linalg.solve(gram + np.diag(1e-12 * gram.diagonal() + 1e-200), terms.T @ x)
        return np.asarray(np.abs(self.x - self.terms[:, used] @ weights))

    def error(self, used: Bools) -> float:
        return float(np.sqrt(np.mean(self.misses(used)[1::2][self.kept[1::2]] ** 2)))


def _weighted_fits(terms: Floats, x: Floats, y: Floats) -> _Fits:
    """A busy series must not drown the others."""
    sizes = np.abs(y).mean(axis=1)
    sizes += np.median(sizes) or sizes.mean() or 1
    return _Fits(terms / sizes[:, None], x / sizes, np.ones(len(sizes), np.bool_))


class Mixes:
    def __init__(self, strip: Strip, values: Floats, *, is_own: bool) -> None:
        self._strip, self._is_own, horizon = strip, is_own, strip.horizon
        room = min(strip.length // 3, len(strip.sample) // (2 * _ROWS_A_TERM))
        near = np.arange(-min(_BACK, room), min(_AHEAD, room // 2) + 1)
        self._steps: Ints = np.union1d(
            near, np.arange(-horizon - min(_AHEAD, room // 2), min(1, 4 - horizon))
        )
        self._around = strip.around(values, strip.sample, self._steps)

    def used_by(self, column: Floats) -> Used | None:
        x = self._strip.around(column, self._strip.sample, np.array([0, -1]))
        if len(np.unique(x[~np.isnan(x[:, 0]), 0])) < _FEWEST_LEVELS:
            return None
        for at, (ours, theirs) in enumerate(self._scales(x)):
            for recurs in (False, True):
                if (used := self._used(ours, theirs, recurs=recurs)) is not None:
                    is_copy = self._is_own and used.first == used.last == 0
                    is_known = used.last <= -self._strip.horizon
                    return None if is_copy or is_known else used._replace(is_transformed=at > 0)
        return None

    def trailed_by(self, predictions: Floats) -> Used | None:
        """Predictions made fewer steps ahead than is said follow the steps just before their own.

        Honest ones follow those no better than they follow the present and the steps after it.
        """
        x, steps = predictions[self._strip.sample], np.append(np.nan, self._steps)
        whole = np.flatnonzero(np.isfinite(self._around).all(axis=1) & np.isfinite(x))
        recent = (steps > -self._strip.horizon) & (steps < 0)
        if not recent.any() or len(whole) < 2 * _ROWS_A_TERM * len(steps):
            return None
        fits = _weighted_fits(
            np.column_stack([np.ones(len(whole)), self._around[whole]]), x[whole], self._around[whole]
        )
        before, others = fits.error(~(steps >= 0)), fits.error(~recent)
        if not before < _TRAILS * others or others < _ROUNDING * fits.error(np.isnan(steps)):
            return None
        last = next(step for step in steps[recent] if fits.error(~(steps > step)) <= 1.1 * before)
        return Used("trail", None, int(last))

    def _scales(self, x: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The column and the series, each as it is or in logarithms."""
        y = self._around
        yield x, y
        if np.fmin.reduce(y, axis=None) >= 0:
            yield from ((each, np.log(y)) for each in (x, np.log(x), np.log1p(x)))
            yield x, np.log1p(y)
        if np.fmax.reduce(np.abs(y), axis=None) < 30:
            yield x, np.exp(y)

    def _used(self, x: Floats, y: Floats, *, recurs: bool) -> Used | None:
        """A column that `recurs` is made from its own last value too."""
        terms = np.column_stack([np.ones(len(x)), x[:, 1 : 1 + recurs], y])
        whole = np.flatnonzero(np.isfinite(terms).all(axis=1) & np.isfinite(x[:, 0]))
        # What all series share comes once for each, and would be scored on the very rows that it was fitted on.
        whole = whole[np.sort(np.unique(x[whole, 0] + 1j * y[whole].sum(axis=1), return_index=True)[1])]
        if len(whole) < _ROWS_A_TERM * terms.shape[1]:
            return None
        fits = _weighted_fits(terms[whole], x[whole, 0], y[whole])
        steps = np.append(np.full(1 + recurs, np.nan), self._steps)
        every, spread = np.ones(len(steps), np.bool_), fits.error(np.arange(len(steps)) == 0)
        for _ in range(3):
            misses = fits.misses(every)
            if np.median(misses[1::2]) > _HOPELESS * spread:
                return None
            fits = fits._replace(kept=misses <= np.quantile(misses[1::2], _KEPT))
        error, honest = fits.error(every), fits.error(~(steps > -self._strip.horizon))
        if honest <= _ROUNDING * spread:
            return Used("mix", None, -self._strip.horizon)
        if not error <= _NEARLY_EXACT * honest:
            return None
        enough = max(1.5 * error, _ROUNDING * honest)
        last = next(
            step for step in self._steps if fits.error(~(steps > step)) <= enough or step == self._steps[-1]
        )
        firsts = (
            s
            for s in self._steps[::-1]
            if s <= last and fits.error(~((steps > last) | (steps < s))) <= enough
        )
        first = next(firsts, self._steps[0])
        return Used("mix", None if recurs or first == self._steps[0] else int(first), int(last))
