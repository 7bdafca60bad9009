"""In a slow series, last period's value is nearly the answer and yet no leak."""

from collections.abc import Callable, Iterator

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.columns.sample import ROWS
from heldout.measure.honest.panels import likely_past, measure_panel
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.leaks import UNEXPLAINED, Leak, leak_threshold
from heldout.stats import dependence

ROUNDING_SHARE = 1e-9  # left unexplained
_BEATS_LAST_ROW = 3  # times less left unexplained than by the row before
_BEATS_THE_PAST = 10  # the same in a forecast, where a good input or a rival model does beat the past
_RECENT, _ROWS_A_TERM = 4, 10
_OUT_OF_ORDER = 0.01  # of the steps of a sorted column
_LINGERING = 1  # times a miss's mean square, for its change from row to row; unrelated misses give 2
_NEARER = 0.9  # times the mean square by which a guess misses its own row, for a neighbour
_MOST_DATES = 2
_MOST_ROWS_TO_MATCH = 200_000
_LEAST_MATCHED = 0.4  # of the values that chance would leave unmatched; two periods give a half


def excused(study: Study, leak: Leak) -> Leak:
    """To give the answer, columns must know the target far better than the row before does."""
    if leak.gives_answer(leak_threshold(study.settings)) and is_like_a_forecast(study, leak):
        return leak.model_copy(update={"innocent": "persistence"})
    if not leak.gives_answer(leak_threshold(study.settings)) or leak.unexplained < ROUNDING_SHARE:
        return leak
    time = study.settings.time
    left = _left_by_row_before(study, *_neighbours(study, time))
    if _left_by_past(study) is not None or (not time and _is_sorted(study.actual)):
        is_slow = False
    elif not time and any(_is_sorted(study.table.numbers(name)) for name in leak.columns):
        # Sorting by a copy makes the row before nearly as good as the copy, but never better.
        is_slow = left < leak.unexplained / 2
    else:
        is_slow = left < _BEATS_LAST_ROW * leak.unexplained
    is_past = is_slow or all(_holds_other_rows_targets(study, name) for name in leak.columns)
    return leak.model_copy(update={"innocent": "persistence"}) if is_past else leak


def may_be_the_past(study: Study, leak: Leak, predict: Callable[[Ints], Floats]) -> bool:
    """Whether columns that follow the target closely may be its lags, or series that move with it.

    A blurred copy, even of a slow series, is nearest to its own row's target and misses it afresh each time.
    """
    if is_like_a_forecast(study, leak):
        return True
    for before, rows in orders(study):
        if _left_by_row_before(study, before, rows) < _BEATS_LAST_ROW * leak.unexplained:
            guesses = np.array([predict(before), predict(rows)])
            known = np.isfinite(guesses).all(0)
            if known.any() and _trails(study.actual[np.array([before, rows])][:, known], guesses[:, known]):
                return True
    return any(_holds_other_rows_targets(study, name) for name in leak.columns)


def is_like_a_forecast(study: Study, leak: Leak) -> bool:
    """Whether the series' own past comes about as near to the target as these columns do."""
    if (left := _left_by_past(study)) is None:
        return False
    # In a series that only rises, so does any lag, and a curve through them fits without a miss.
    is_only_order = leak.kind in {"monotone", "derived"} and left < UNEXPLAINED and _only_rises(study)
    return is_only_order or left < _BEATS_THE_PAST * max(leak.unexplained, ROUNDING_SHARE)


def _only_rises(study: Study) -> bool:
    past = likely_past(study)
    return past is not None and past.timeline.series_count == 1 and _is_sorted(past.history.values)


@once
def _left_by_past(study: Study) -> float | None:
    """By the best guess from each series' own past. Where series differ in size, any forecast explains nearly all."""
    if not (study.past or measure_panel(study)) or (past := likely_past(study)) is None:
        return None
    rows = np.linspace(0, len(study.table) - 1, min(ROWS, len(study.table))).astype(np.int64)
    line, history = past.timeline, past.history
    known = [guess.predicted[rows] for guess in past.guesses]
    known += [history.latest(line.series[rows], line.known_until[rows] - back) for back in range(1, _RECENT)]
    terms = np.column_stack([np.ones(len(rows)), *known])
    is_whole = ~np.isnan(terms).any(axis=1)
    if is_whole.sum() < _ROWS_A_TERM * terms.shape[1]:
        terms, is_whole = terms[:, :2], ~np.isnan(known[0])
    y, terms = study.actual[rows[is_whole]], terms[is_whole]
    if len(y) < _ROWS_A_TERM:
        return None
    # A smooth series is foretold far better by a line through its last few values than by any one of them.
    guesses = (*terms.T[1:], terms @ np.linalg.lstsq(terms, y)[0])
    return min(dependence.unexplained(y, guess) for guess in guesses)


def is_counter(x: Floats) -> bool:
    return _is_sorted(x) and len(np.unique(np.diff(np.unique(x[:_MOST_ROWS_TO_MATCH])).round(6))) == 1


def _trails(y: Floats, guesses: Floats) -> bool:
    """Each has the earlier row of a pair, and then the later."""
    misses = y - guesses
    own, change = dependence.trimmed_square(misses[1]), dependence.trimmed_square(misses[1] - misses[0])
    crossed = min(map(dependence.trimmed_square, y[::-1] - guesses))
    return change < _LINGERING * own or crossed < _NEARER * own


def orders(study: Study) -> Iterator[tuple[Ints, Ints]]:
    """The neighbours in each order that may be that of time."""
    dates = [name for name, kind in study.table.types.items() if kind == "time"]
    for time in [study.settings.time] if study.settings.time else [None, *dates[:_MOST_DATES]]:
        yield _neighbours(study, time)


def _neighbours(study: Study, time: str | None) -> tuple[Ints, Ints]:
    """Some rows, and the row after each: in time, or else in the file."""
    order = np.arange(len(study.table))
    if time:
        times = study.table.numbers(time)
        order = (
            np.argsort(times, kind="stable") if study.groups is None else np.lexsort((times, study.groups))
        )
    at = np.linspace(1, len(order) - 1, min(ROWS, len(order) - 1)).astype(np.int64)
    return order[at - 1], order[at]


def _left_by_row_before(study: Study, before: Ints, rows: Ints) -> float:
    return dependence.unexplained(study.actual[rows], study.actual[before])


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) < _OUT_OF_ORDER)


def _holds_other_rows_targets(study: Study, name: str) -> bool:
    """A lag is made of the target's own values, however the rows are ordered."""
    x, y = study.table.numbers(name)[:_MOST_ROWS_TO_MATCH], study.actual[:_MOST_ROWS_TO_MATCH]
    differs = ~np.isnan(x) & (x != y)
    x, y = x[differs], y[x != y]
    if not len(x):
        return False
    codes = np.unique(np.concatenate([x, y]), return_inverse=True)[1]
    given, wanted = (np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [len(x)]))
    # How often a value meets its like in the target, against how often it meets the next value up.
    matched, by_chance = (np.minimum(given, np.roll(wanted, step)).sum() / len(x) for step in (0, 1))
    # Where values seldom repeat, a new one seldom meets its like at all.
    by_chance = min(by_chance, wanted[wanted > 1].sum() / len(y))
    return bool(matched - by_chance > _LEAST_MATCHED * (1 - by_chance))
