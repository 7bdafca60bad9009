"""Rows that a script leaves out for their extreme answers, which no change among its test rows would show."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.damage import damage_from
from heldout.scripts.replay.inputs import find
from heldout.scripts.replay.runs import Replayer, Seen
from heldout.scripts.score import Damage
from heldout.scripts.values import array_of, rows_of
from heldout.tracing.log import Snapshot

_FEWEST_VALUES = 3  # One or two values are codes for a missing or a capped answer.
_LARGEST_SHARE = 0.25  # More than this is a choice of what to model.


@dataclass(frozen=True)
class Dropped:
    rows: int
    damage: Damage | None


def find_dropped(replayer: Replayer) -> Dropped | None:
    """The extreme rows trade answers with others. If they come back and test rows go, the answers decided.

    A script that drops them from its training rows alone keeps its test rows, whatever their answers.
    """
    was, extreme = replayer.original[-1], _extreme(replayer)
    if not 0 < len(extreme) <= _LARGEST_SHARE * len(replayer.used):
        return None
    tested = replayer.answers.known(was.test.rows)
    shuffled = map(replayer.random.permutation, (tested, np.setdiff1d(replayer.used, tested)))
    partners = np.concatenate(list(shuffled))[: len(extreme)]
    try:
        now = replayer.last_trial(np.concatenate([extreme, partners]), np.concatenate([partners, extreme]))
    except (
        CannotMeasureError
    ):  # Rows that are left out for another reason may hold what the script cannot take.
        return None
    back = extreme[np.isin(extreme, _rows(now))]
    gone = np.intersect1d(partners[np.isin(extreme, back)], tested)
    if len(gone) < _FEWEST_VALUES or np.isin(gone, _rows(now)).any():
        return None
    if not np.isin(gone, replayer.control.test.rows).all():
        return None
    with suppress(CannotMeasureError):
        return Dropped(len(back), _damage(replayer, now, back))
    return Dropped(len(back), None)


def _rows(seen: Seen) -> Ints:
    return np.concatenate([seen.train.rows, seen.test.rows])


def _extreme(replayer: Replayer) -> Ints:
    """Rows with answers beyond all that the script used. Where those are all positive, one that is not is a fault."""
    values, used = replayer.answers.values, replayer.used
    if not (replayer.answers.is_quantity and replayer.answers.is_own):
        return used[:0]
    low, high = values[used].min(), values[used].max()
    is_extreme = np.isfinite(values) & ((values > high) | ((values < low) & ((values > 0) | (low < 0))))
    return np.flatnonzero(is_extreme) if len(np.unique(values[is_extreme])) >= _FEWEST_VALUES else used[:0]


def _damage(replayer: Replayer, now: Seen, back: Ints) -> Damage:
    """The model still learns without the extreme rows, but its test gets its share of them."""
    found, was = replayer.case.evaluation, replayer.original[-1]
    trial = found.trials[-1]
    if trial.again is None or now.train.names != was.train.names:
        raise CannotMeasureError("The model could not be fitted again.")
    rows, predicted = [], []
    for inputs in (now.train, now.test):
        if len(places := np.flatnonzero(np.isin(inputs.rows, back))):
            given = rows_of(Snapshot(inputs.data, len(inputs.rows)), places).data
            predicted.append(array_of(trial.again(trial.train.data, trial.train_target.data, given)))
            rows.append(inputs.rows[places])
    said, actual = np.concatenate(predicted), _on_scale(replayer, np.concatenate(rows))
    old_actual, old_said = (
        np.concatenate([getattr(seen, part) for seen in replayer.original])
        for part in ("actual", "predicted")
    )
    # Whole copies of the test rows let every extreme row count, at its due weight.
    copies = max(round(len(replayer.used) / len(old_actual)), 1)
    with_them = found.function(
        np.concatenate([np.tile(old_actual, copies), actual]),
        np.concatenate([np.tile(old_said, copies), said]),
    )
    loss = float(with_them - found.function(old_actual, old_said))
    if not np.isfinite(loss):
        raise CannotMeasureError(f"With those rows, {found.metric} has no value.")
    return damage_from(
        found, found.reported + loss, -loss if found.higher_is_better else loss, None, is_bound=False
    )


def _on_scale(replayer: Replayer, rows: Ints) -> Floats:
    """Their true answers as the metric would have got them."""
    was, values = replayer.original[-1], replayer.answers.values
    known = replayer.answers.known(was.test.rows)
    actual = was.actual[find(known, was.test.rows)]
    for scale in (np.positive, np.log, np.log1p, np.sqrt):
        given = scale(values[known])
        if np.isfinite(given).all():
            line = np.polynomial.Polynomial.fit(given, actual, 1)
            if np.allclose(line(given), actual, atol=1e-5 * np.ptp(actual)):
                return np.asarray(line(scale(values[rows])))
    raise CannotMeasureError("The target's scale is not known.")
