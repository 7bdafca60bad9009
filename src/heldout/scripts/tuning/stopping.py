"""Boosters that stopped when their score on the final test stopped improving."""

from collections.abc import Iterator

import numpy as np

from heldout.scripts.case import Case
from heldout.scripts.damage import damage_of
from heldout.scripts.evaluation import Trial
from heldout.scripts.places import place_of
from heldout.scripts.score import Damage
from heldout.scripts.scoring.scored import Repeat
from heldout.scripts.tuning.record import Choice
from heldout.scripts.values import Array, rows_of
from heldout.tracing.log import Fit, Split

MOST = 0.5  # of the test rows
_HELD_BACK = 0.2  # of the training rows, to stop on


def by_early_stopping(case: Case) -> Iterator[Choice]:
    """An earlier fit counts too, since the final model may have taken its number of rounds."""
    trial = case.evaluation.trials[-1]
    if not isinstance(trial.source, Fit):
        return
    stopped = [fit for fit in case.log.of(Fit) if fit.stops_early and fit.watched]
    if trial.source in stopped and _watches(case, trial.source, trial):
        yield _choice(trial.source, _damage(case))
    elif trial.source not in stopped and len(case.evaluation.trials) == 1:
        earlier = {fit.line: fit for fit in stopped if fit.turn < trial.source.turn}
        for fit in earlier.values():
            if fit.name == trial.source.name and _watches(case, fit, trial):
                yield _choice(fit, None)


def _choice(fit: Fit, damage: Damage | None) -> Choice:
    return Choice(how="early_stopping", place=place_of(fit.line), name=fit.name, damage=damage)


def _watches(case: Case, fit: Fit, trial: Trial) -> bool:
    inputs, _ = fit.watched[-1]
    return inputs is trial.test or case.lineage.shared(inputs, trial.test).mean() > MOST


def _damage(case: Case) -> Damage | None:
    try:
        return damage_of(case, [_stopped_honestly(case, trial) for trial in case.evaluation.trials])
    except Exception:  # A booster may raise anything, and the finding stands without its size.
        return None


def _stopped_honestly(case: Case, trial: Trial) -> Array:
    """Where the script splits without shuffling, as by time, the last training rows are held back."""
    assert isinstance(trial.again, Repeat)
    order = np.arange(trial.train.rows)
    if any((np.diff(test) != 1).any() for split in case.log.of(Split) for _, test in split.folds):
        order = np.random.default_rng(case.settings.seed).permutation(order)
    learned, held = (
        tuple(rows_of(each, np.sort(rows)).data for each in (trial.train, trial.train_target))
        for rows in np.split(order, [round(len(order) * (1 - _HELD_BACK))])
    )
    return trial.again(learned[0], learned[1], trial.test.data, watched=held)
