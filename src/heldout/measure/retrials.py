"""The comparison again, where the first may have favoured the challenger."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.comparison import Duel, known_units
from heldout.measure.honest.inflation import Refit, own_refits, refits_of, suspects
from heldout.measure.study import Study
from heldout.measure.wrong.at_worst import SIDES, Penalty
from heldout.schema.compare import Retrial
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import CompareSettings


def measure_retrials(challenger: Study, champion: Study, settings: CompareSettings) -> tuple[Retrial, ...]:
    return (*_without_leaks(challenger, champion, settings), *_with_lost_rows(challenger, champion, settings))


def _without_leaks(study: Study, champion: Study, settings: CompareSettings) -> Iterator[Retrial]:
    if not suspects(study):
        return
    can_refit = [side.model is not None and side.model.can_refit for side in (study, champion)]
    theirs = refits_of(study, champion.model) if any(can_refit) else own_refits(study)
    for ours, other in zip(own_refits(study), theirs, strict=True):
        if (
            ours
            and other
            and not ours.inflation.is_alternative
            and (leak := tuple(each.inflation for each in (ours, other) if each.is_reached))
        ):
            found = _honestly(study, settings, ours, other) if all(can_refit) else Retrial(rows=0)
            yield found.model_copy(update={"leak": leak})


def _honestly(study: Study, settings: CompareSettings, ours: Refit, theirs: Refit) -> Retrial:
    rows, our_place, their_place = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    units = np.zeros(len(study.table), dtype=np.int64)
    units[ours.rows] = ours.resampler.units
    return _retrial(study, settings, rows, ours.honest[our_place], theirs.honest[their_place], [units])


def _with_lost_rows(study: Study, champion: Study, settings: CompareSettings) -> Iterator[Retrial]:
    """Where the challenger has no prediction it misses badly, and where the champion has none it is right."""
    if not (len(study.lost) or len(champion.lost)):
        return
    rows = study.planned.test
    actual, ours, theirs = study.actual[rows], study.predictions_at(rows), champion.predictions_at(rows)
    worst = max(np.abs(side.scored.errors).max() for side in (study, champion))
    penalty, theirs, trials = Penalty(worst, actual.mean()), np.where(np.isnan(theirs), actual, theirs), []
    for side in SIDES:
        with suppress(HeldoutError):  # The metric or the cost may have no value on one side.
            filled = np.where(np.isnan(ours), penalty.predictions(study, actual, side), ours)
            trials.append(_retrial(study, settings, rows, filled, theirs))
    sign = -1 if settings.decide_by == "metric" and study.metric.higher_is_better else 1
    yield max(
        trials,
        key=lambda each: sign * each.difference.value if each.difference else 0,
        default=Retrial(rows=0),
    )


def _retrial(
    study: Study,
    settings: CompareSettings,
    rows: Ints,
    ours: Floats,
    theirs: Floats,
    units: Sequence[Ints] = (),
) -> Retrial:
    duel = Duel(study.tested_on(rows, ours), settings, theirs, [*known_units(study), *units])
    return Retrial(rows=len(rows), standing=duel.standing(), difference=duel.difference())
