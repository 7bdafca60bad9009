"""Inputs that give the class away. docs/leaks.md says what tells a leak from an easy problem."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from heldout.measure.honest.columns.sample import FEWEST_ROWS
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.leaks import Leak, columns_to_drop, leak_threshold
from heldout.tasks.classification.measure.leaks.alone import by_promise, single_suspects
from heldout.tasks.classification.measure.leaks.clusters import convicted
from heldout.tasks.classification.measure.leaks.mainstay import mainstay
from heldout.tasks.classification.measure.leaks.marks import marks
from heldout.tasks.classification.measure.leaks.means import class_means
from heldout.tasks.classification.measure.leaks.predictions import copied_predictions
from heldout.tasks.classification.measure.leaks.sample import ClassSample, draw_sample
from heldout.tasks.classification.measure.leaks.suspects import Suspect
from heldout.tasks.classification.measure.leaks.together import formula_suspect, lookup_suspect

_MOST_MARKED = 100  # columns, the most telling first
_MOST_RULES = 3


@once
def find_leaks(study: Study) -> tuple[Leak, ...]:
    """The alarming ones first."""
    sample = draw_sample(study)
    if len(sample.rows) < FEWEST_ROWS or np.count_nonzero(sample.counts) < 2:
        return ()
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        found = _in_inputs(study, sample)
        copied = None if _dropped(study, found) else copied_predictions(study, sample)
    threshold = leak_threshold(study.settings)
    found.sort(key=lambda leak: (not leak.gives_answer(threshold), not leak.is_alarming(threshold)))
    return (copied, *found) if copied else tuple(found)


def _in_inputs(study: Study, sample: ClassSample) -> list[Leak]:
    """What is beyond doubt is taken out first, and the rest judged without it."""
    names, threshold = by_promise(study, sample), leak_threshold(study.settings)
    singles = list(single_suspects(study, sample, names))
    found = [suspect.leak for suspect in singles if suspect.leak.gives_answer(threshold)]
    found += class_means(study, sample, _dropped(study, found))
    near = [suspect for suspect in singles if suspect.is_near]
    near += [suspect for name in names[:_MOST_MARKED] for suspect in marks(study, sample, name)]
    near += _together(study, sample, [name for name in names if name not in _dropped(study, found)])
    # No honest column lets a threshold on a formula be all but exact, whatever the others know.
    found += [suspect.leak for suspect in near if suspect.leak.kind == "formula"]
    taken = {*_dropped(study, found), *(leak.columns[0] for leak in found if leak.clue is None)}
    near = [suspect for suspect in near if suspect.is_near and taken.isdisjoint(suspect.leak.columns)]
    near.sort(
        key=lambda suspect: (
            suspect.leak.kind == "bands",
            suspect.among is not None,
            suspect.leak.unexplained,
        )
    )
    found += convicted(study, sample, near, _dropped(study, found))
    return found if _dropped(study, found) else found + _worth_a_note(study, sample, singles)


def _together(study: Study, sample: ClassSample, names: list[str]) -> Iterator[Suspect]:
    for _ in range(_MOST_RULES):
        if not (suspect := formula_suspect(study, sample, names) or lookup_suspect(study, sample, names)):
            return
        yield suspect
        names = [name for name in names if name not in suspect.leak.columns]


def _worth_a_note(study: Study, sample: ClassSample, singles: list[Suspect]) -> list[Leak]:
    leaks = [suspect.leak for suspect in singles if suspect.among is None]
    if not (best := min(leaks, key=lambda leak: leak.unexplained, default=None)):
        return []
    noted = best if best.innocent == "thing" else mainstay(study, sample, best)
    return [noted] if noted else []


def _dropped(study: Study, leaks: Iterable[Leak]) -> tuple[str, ...]:
    return columns_to_drop(leak for leak in leaks if leak.is_alarming(leak_threshold(study.settings)))
