"""The comparison again, where the first may have favoured the challenger."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import centre, sizes
from heldout.measure.comparison import Duel, known_units
from heldout.measure.honest.inflation import Refit, own_refits, refits_of, suspects
from heldout.measure.study import Study
from heldout.measure.wrong.at_worst import SIDES, Penalty, calls_by_cost
from heldout.schema.compare import Retrial
from heldout.schema.exceptions import HeldoutError


def measure_retrials(challenger: Study, champion: Study, first: Duel) -> tuple[Retrial, ...]:
    return (*_without_leaks(challenger, champion, first), *_with_lost_rows(challenger, champion, first))


def _without_leaks(study: Study, champion: Study, first: Duel) -> Iterator[Retrial]:
    if not suspects(study):
        return
    can_refit = [side.model is not None and side.model.can_refit for side in (study, champion)]
    # The champion's refits are scored at its own cutoff.
    as_champion = study if study.task.answers == champion.task.answers else replace(study, task=champion.task)
    theirs = refits_of(as_champion, champion.model) if any(can_refit) else own_refits(study)
    for ours, other in zip(own_refits(study), theirs, strict=True):
        if (
            ours
            and other
            and not ours.inflation.is_alternative
            and (leak := tuple(each.inflation for each in (ours, other) if each.is_reached))
        ):
            found = _honestly(study, champion, first, ours, other) if all(can_refit) else Retrial(rows=0)
            yield found.model_copy(update={"leak": leak})


def _honestly(study: Study, champion: Study, first: Duel, ours: Refit, theirs: Refit) -> Retrial:
    rows, our_place, their_place = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    units = np.zeros(len(study.table), dtype=np.int64)
    units[ours.rows] = ours.resampler.units
    refitted = (
        study.tested_on(rows, ours.honest[our_place]),
        champion.tested_on(rows, theirs.honest[their_place]),
    )
    return _retrial(*refitted, first, [*known_units(study), units])


def _with_lost_rows(study: Study, champion: Study, first: Duel) -> Iterator[Retrial]:
    """Where the challenger has no prediction it misses badly, and where the champion has none it is right."""
    if not (len(study.lost) or len(champion.lost)):
        return
    rows, trials = study.planned.test, []
    actual = study.actual[rows]
    penalty = Penalty(max(sizes(side.scored.errors).max() for side in (study, champion)), centre(actual))
    for side in SIDES:
        with suppress(HeldoutError):  # The metric or the cost may have no value on one side.
            worst, best = penalty.predictions(study, actual, side), actual
            if study.task.classes and first.settings.decide_by == "cost":
                everyone, at = study.tested_on(rows, actual), np.arange(len(rows))
                worst, best = (calls_by_cost(everyone, at, dearest=each) for each in (True, False))
            trials.append(_retrial(_filled(study, worst), _filled(champion, best), first, known_units(study)))
    sign = -1 if first.settings.decide_by == "metric" and study.metric.higher_is_better else 1
    yield max(
        trials,
        key=lambda each: sign * each.difference.value if each.difference else 0,
        default=Retrial(rows=0),
    )


def _filled(study: Study, stand_ins: Floats) -> Study:
    """Tested on every row, with these in place of its missing predictions."""
    predicted = study.predictions_at(study.planned.test)
    return study.tested_on(study.planned.test, np.where(np.isnan(predicted), stand_ins, predicted))


def _retrial(study: Study, champion: Study, first: Duel, units: Sequence[Ints]) -> Retrial:
    duel = first.between(study, champion, units)
    return Retrial(rows=len(study.split.test), standing=duel.standing(), difference=duel.difference())
