"""Whether the model has seen the test rows. See docs/honesty.md."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtrc

from heldout._arrays import Ints
from heldout.match.copies import row_hashes
from heldout.measure.honest.clones import against_clones, stated_size
from heldout.measure.honest.discovery import groupings
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.plausibility import measure_plausibility
from heldout.measure.honest.twins import has_twin
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError, ModelError
from heldout.schema.exposure import Exposure

_CHANCE = 0.001
_FEWEST_UNIQUE = 30
_ROUNDED = 0.05  # of the target's standard deviation
_NEARLY_ALL = 0.95


def measure_exposure(study: Study) -> Exposure:
    figures: dict[str, Any] = {"copied_rows": _copied_rows(study), "exact_share": _exact_share(study)}
    if study.is_fitted_here:
        return Exposure(**figures)
    try:
        return Exposure(**figures, **_signs(study))
    except CannotMeasureError as reason:
        return Exposure(**figures, untold=str(reason))


def _signs(study: Study) -> dict[str, Any]:
    if study.model and study.model.can_refit and len(study.split.train) > 1:
        try:
            return against_clones(study)
        except ModelError:  # It may need arguments of `fit` that only the user has.
            pass
    return {"plausibility": measure_plausibility(study), **stated_size(study)}


def _copied_rows(study: Study) -> int:
    """A split of ours can put copies on both sides too, but that is a fault of the table and not of the test."""
    train, test = study.planned.folds[-1]
    if study.split.kind not in {"given", "column"} or not len(train):
        return 0
    counts = [int(has_twin(g.groups, test, train).sum()) for g in groupings(study) if g.source == "copies"]
    counts += [_rounded_copies(study, g.groups) for g in groupings(study) if g.source == "near"]
    ids = id_columns(study)
    for columns in {tuple(study.descriptive), tuple(name for name in study.inputs if name not in ids)}:
        hashes = pl.Series(row_hashes([study.table.column(name) for name in (*columns, study.target)]))
        ours, theirs = hashes.gather(test), hashes.gather(train)
        copied = int(ours.is_in(theirs.implode()).sum())
        # In a table of few distinct values, new rows equal training rows as often as those equal each other.
        usual = (int(theirs.is_duplicated().sum()) + 1) / (len(train) + 2)
        is_beyond_chance = (
            2 * copied >= (1 + usual) * len(test) and bdtrc(copied - 1, len(test), usual) < _CHANCE
        )
        if columns and (is_beyond_chance or (len(test) >= _FEWEST_UNIQUE and _is_part_of(ours, theirs))):
            counts.append(copied)
    return max(counts, default=0)


def _rounded_copies(study: Study, groups: Ints) -> int:
    """Nearly equal rows are copies if their targets agree too. Otherwise they are new readings of one thing."""
    if study.strata is not None:  # New readings share a class too.
        return 0
    train, test = study.planned.folds[-1]
    rows = pl.DataFrame({"group": groups, "target": study.actual})
    nearest = (
        rows[test[has_twin(groups, test, train)]]
        .sort("target")
        .join_asof(
            rows[train].sort("target"),
            on="target",
            by="group",
            strategy="nearest",
            coalesce=False,
            check_sortedness=False,
        )
    )
    agree = int(((nearest["target"] - nearest["target_right"]).abs() <= _ROUNDED * study.actual.std()).sum())
    return agree if agree >= _NEARLY_ALL * len(nearest) else 0


def _is_part_of(test: pl.Series, train: pl.Series) -> bool:
    """Whether the test is the training rows' beginning or end, row for row."""
    return test.n_unique() > 1 and any(
        test.equals(end) for end in (train.head(len(test)), train.tail(len(test)))
    )


def _exact_share(study: Study) -> float | None:
    """A value that no other row has cannot be guessed. A class can."""
    scored = study.scored
    if study.model or study.strata is not None or (scored.errors == 0).sum() < _FEWEST_UNIQUE:
        return None
    is_unique = pl.Series(study.actual).is_unique().to_numpy()[scored.rows]
    return float(np.mean(scored.errors[is_unique] == 0)) if is_unique.sum() >= _FEWEST_UNIQUE else None
