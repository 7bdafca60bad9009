"""Whether a test row's inputs or prediction follow its own answer. An honest lag follows other rows' answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from heldout._arrays import Bools, Floats
from heldout.scripts.replay.inputs import Inputs, as_numbers, change, find
from heldout.scripts.replay.runs import Seen

_STANDS_OUT = 10  # times the change in the typical row
_NEAR_LARGEST = 0.25  # of the largest change, which in an honest lag is a later row's
_LEAST_CHANGE = 1e-3  # of a column's standard deviation


@dataclass(frozen=True, eq=False)
class Moves:
    """How the first run's test rows differ in a replay. A row that is not tested in both has not moved."""

    is_kept: Bools
    before: Floats  # the answers
    after: Floats
    inputs: dict[str, Floats]  # only of the columns that moved
    predictions: dict[str, Floats]


def moves(was: Seen, now: Seen) -> Moves:
    places = find(was.test.rows, now.test.rows)
    is_kept = places >= 0

    def moved(old: Inputs, new: Inputs) -> dict[str, Floats]:
        shared = (name for name in old.names if name in new.positions)
        changes = ((name, change(old.numbers(name), new.numbers(name)[places]) * is_kept) for name in shared)
        return {name: values for name, values in changes if values.any()}

    after = np.where(is_kept, now.answers[places], was.answers)
    return Moves(is_kept, was.answers, after, moved(was.test, now.test), moved(_said(was), _said(now)))


def _said(seen: Seen) -> Inputs:
    table = seen.predicted.reshape(len(seen.predicted), -1)
    return Inputs(table, [str(n) for n in range(table.shape[1])], seen.test.rows)


def evidence(draws: Sequence[tuple[Moves, Floats | None]]) -> float:
    """In standard errors, how closely the changes follow the false answers that were drawn for the same rows.

    The draws owe nothing to anything else, so in a sound script this is chance. The true answers are not drawn:
    they go with an honest lag, and so are only allowed for.
    """
    total = variance = 0.0
    for run, changes in draws:
        if changes is None or np.count_nonzero(changes) < 3:
            continue
        is_moved = changes != 0
        moved, truth = (_centred_ranks(values[is_moved]) for values in (changes, run.before))
        moved -= truth * (moved @ truth) / ((truth @ truth) or 1)
        drawn = np.zeros(len(changes))
        drawn[run.is_kept] = _centred_ranks(run.after[run.is_kept])
        total += moved @ drawn[is_moved]
        variance += (moved @ moved) * drawn[run.is_kept].var()
    return abs(total) / np.sqrt(variance) if variance > 1e-12 else 0.0


def _centred_ranks(values: Floats) -> Floats:
    ranks: Floats = rankdata(values) / len(values)
    return ranks - float(ranks.mean())


def stands_out(was: Seen, now: Seen, name: str, row: int) -> bool:
    """Whether a test row's input changed with its answer, the only one planted, far more than other rows' did.

    What a scaler passes on to every row is set aside first.
    """
    before, after = (
        as_numbers(np.concatenate([seen.test.column(name), seen.train.column(name)])) for seen in (was, now)
    )
    changes = change(before, after)
    before = np.where(np.isfinite(before), before, 0)
    if np.median(np.abs(changes)):
        design = np.column_stack([np.ones(len(before)), (before - before.mean()) / (before.std() or 1)])
        changes = changes - design @ np.linalg.lstsq(design, changes, rcond=None)[0]
    sizes = np.abs(changes)
    least = max(_STANDS_OUT * np.median(sizes), _NEAR_LARGEST * sizes.max(), _LEAST_CHANGE * before.std())
    return bool(sizes[row] > least)


def has_same_rows(was: Seen, now: Seen) -> bool:
    return np.array_equal(was.train.rows, now.train.rows) and np.array_equal(was.test.rows, now.test.rows)
