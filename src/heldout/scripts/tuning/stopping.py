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
    """Each half of the test is predicted by a model that stopped on the other, so no training row is given up.

    Where the script splits without shuffling, as by time, the halves are the earlier and the later one.
    """
    assert isinstance(trial.again, Repeat)
    assert isinstance(trial.source, Fit)
    watched, order = trial.source.watched[-1], np.arange(trial.test.rows)
    places = order if watched[0] is trial.test else case.lineage.positions(trial.test, watched[0])
    if any((np.diff(test) != 1).any() for split in case.log.of(Split) for _, test in split.folds):
        order = np.random.default_rng(case.settings.seed).permutation(order)
    predicted = []
    for half in np.array_split(order, 2):
        others = np.setdiff1d(np.arange(watched[0].rows), places[half])
        stop_on = tuple(rows_of(each, others).data for each in watched)
        test = rows_of(trial.test, half).data
        predicted.append(trial.again(trial.train.data, trial.train_target.data, test, watched=stop_on))
    return np.concatenate(predicted)[np.argsort(order)]
