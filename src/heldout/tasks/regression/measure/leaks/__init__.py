"""Inputs that give the target away. The closest relations are taken first, and the rest judged without them."""

from dataclasses import replace

import numpy as np

from heldout.measure.honest.columns.persistence import is_like_a_forecast
from heldout.measure.honest.columns.sample import FEWEST_ROWS, Sample, draw_sample
from heldout.measure.honest.columns.target_means import target_means
from heldout.measure.honest.leaks import alarming
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.leaks import UNEXPLAINED, Leak, columns_to_drop, leak_threshold
from heldout.tasks.regression.measure.leaks.alone import alone
from heldout.tasks.regression.measure.leaks.near_copies import (
    Suspect,
    column_suspect,
    formula_suspect,
    near_copies,
)
from heldout.tasks.regression.measure.leaks.together import best_formula
from heldout.tasks.regression.measure.look_ahead import find_look_aheads

_MOST_STRONG = 5
_MOST_FORMULAS = 3


@once
@np.errstate(all="ignore")
def find_leaks(study: Study) -> tuple[Leak, ...]:
    if not (ahead := find_look_aheads(study)):
        return _within_rows(study)
    rest = tuple(name for name in study.inputs if name not in columns_to_drop(ahead))
    return (*ahead, *_within_rows(replace(study, inputs=rest)))


def _within_rows(study: Study) -> tuple[Leak, ...]:
    sample = draw_sample(study)
    if len(sample.rows) < FEWEST_ROWS or not np.ptp(sample.y):
        return ()
    found = [leak for name in study.inputs if (leak := alone(study, name, sample))]
    formulas, loose = _formulas(study, sample, _dropped(study, found))
    found += formulas
    found = _updated(found, target_means(study, sample, _dropped(study, found)))
    dropped = _dropped(study, found)
    loose = [suspect for suspect in loose if set(suspect.leak.columns).isdisjoint(dropped)]
    strong = [leak for leak in found if len(leak.columns) == 1 and leak.columns[0] not in dropped]
    suspects = [suspect for leak in strong if (suspect := column_suspect(study, sample, leak))]
    near = near_copies(study, sample, suspects, dropped) or near_copies(study, sample, loose, dropped)
    found = _updated(found, near)
    threshold = leak_threshold(study.settings)
    found = [leak for leak in found if leak.is_alarming(threshold) or not is_like_a_forecast(study, leak)]
    found.sort(
        key=lambda leak: (not leak.gives_answer(threshold), not leak.is_alarming(threshold), leak.unexplained)
    )
    return tuple(found[: len(alarming(study, found)) + _MOST_STRONG])


def _updated(leaks: list[Leak], newer: list[Leak]) -> list[Leak]:
    replaced = {leak.columns for leak in newer}
    return [leak for leak in leaks if leak.columns not in replaced] + newer


def _formulas(study: Study, sample: Sample, dropped: tuple[str, ...]) -> tuple[list[Leak], list[Suspect]]:
    """Those that are worth recording; and the last, if it is too loose to give the answer without a refit."""
    found: list[Leak] = []
    for _ in range(_MOST_FORMULAS):
        taken = {*dropped, *columns_to_drop(found)}
        names = [name for name in study.inputs_of("number", "time") if name not in taken]
        if len(names) < 2 or not (best := best_formula(study, sample, names)):
            break
        leak, formula = best
        if not alarming(study, [leak]):
            if len(leak.columns) == 1:
                break
            suspect = formula_suspect(study, sample, leak, formula, names)
            is_close = leak.unexplained <= max(UNEXPLAINED, leak_threshold(study.settings))
            return found + [leak] * is_close, [suspect] if suspect else []
        found.append(leak)
    return found, []


def _dropped(study: Study, leaks: list[Leak]) -> tuple[str, ...]:
    return columns_to_drop(alarming(study, leaks))
