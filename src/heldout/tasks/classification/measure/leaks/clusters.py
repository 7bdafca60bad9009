"""Suspects set against all the other inputs. Leaks mask each other, so they are left out together."""

from collections.abc import Collection

import numpy as np

from heldout.measure.study import Study
from heldout.schema.leaks import Leak
from heldout.tasks.classification.measure.leaks.refits import Refit
from heldout.tasks.classification.measure.leaks.sample import ClassSample
from heldout.tasks.classification.measure.leaks.suspects import Suspect, with_clue

_ROUNDS = 3
_FEWEST_OF_A_CLASS = 8
_Z = 3
# The other inputs must leave this share unexplained, and this many times what the suspect leaves.
_IF_MADE, _IF_MEASURED = (0.25, 2.0), (0.3, 4.0)
# An easy problem has a few good measurements, and the rest still tell much.
_IF_MEASURED_WITH_OTHERS = (0.6, 6.0)
_FEWEST_OTHERS = 3  # One size often parts a species from the rest, where one or two other sizes do not.
_KNOW_NOTHING = 0.95
_DOUBT_LEFT = 1 / 3  # about marked rows, of that which the classes' shares leave
_STRAYS_EXPECTED = 8


def convicted(
    study: Study, sample: ClassSample, suspects: list[Suspect], dropped: Collection[str]
) -> list[Leak]:
    """One for each column, or set of columns, that knows far more than the other inputs do."""
    for _ in range(_ROUNDS):
        if not suspects:
            break
        refit = Refit(study, sample, {*dropped, *_columns(suspects)})
        made = _columns([suspect for suspect in suspects if suspect.looks_made])
        measured = {s.leak.columns for s in suspects if made.isdisjoint(s.leak.columns)}
        judged = {suspect: _judged(refit, suspect, len(measured) > 1) for suspect in suspects}
        standing = [suspect for suspect in suspects if judged[suspect]]
        # A column that is cleared joins the others, and may clear more.
        if _columns(standing) == _columns(suspects):
            leaks = [leak for leak in judged.values() if leak]
            return list({leak.columns: leak for leak in reversed(leaks)}.values())
        suspects = standing
    return []


def _columns(suspects: list[Suspect]) -> set[str]:
    return {name for suspect in suspects for name in suspect.leak.columns}


def _is_far_worse(others: float, suspect: Suspect, has_company: bool) -> bool:
    if suspect.looks_made:
        least, times = _IF_MADE
    elif has_company and others > _KNOW_NOTHING:
        return False  # The suspects are all that the table has to tell, as in clusters of points.
    else:
        least, times = _IF_MEASURED_WITH_OTHERS if has_company or suspect.among is not None else _IF_MEASURED
    return others >= max(least, times * suspect.leak.unexplained)


def _judged(refit: Refit, suspect: Suspect, has_company: bool) -> Leak | None:
    others, leak, sample = refit.showing(suspect.among), suspect.leak, refit.sample
    if suspect.marked is not None:
        assert suspect.among is not None
        inside = suspect.marked[sample.rows]
        doubt = np.average(others.shares[inside, 0], weights=refit.weights[inside]) if inside.any() else 0
        usual = sample.sizes[~suspect.among].sum() / sample.sizes.sum()
        stands = doubt >= _DOUBT_LEFT * usual and doubt * suspect.marked.sum() >= _STRAYS_EXPECTED
        right = 1 - float(doubt)
    else:
        stands = (
            _is_far_worse(others.unexplained, suspect, has_company)
            and others.unexplained - _Z * others.error > leak.unexplained
            and len(sample.rows) - sample.counts.max() >= _FEWEST_OF_A_CLASS
            and (suspect.looks_made or len(refit.columns) >= (1 if suspect.among is None else _FEWEST_OTHERS))
        )
        right = others.right
    return with_clue(leak, others_unexplained=others.unexplained, others_right=right) if stands else None
