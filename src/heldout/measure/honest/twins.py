"""Twins on both sides of the split."""

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.match import identical_groups
from heldout.measure.examples import example_rows
from heldout.measure.honest.discovery import Grouping, categories, groupings
from heldout.measure.honest.sheet import content_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.twins import TwinPair, Twins
from heldout.split.folds import Fold
from heldout.tables.table import numbered

_PAIRS_SHOWN = 5
_PAIRS_COMPARED = 2000
_GLANCED_AT = 1000
_MOSTLY = 0.5


def measure_twins(study: Study) -> Twins:
    """The declared twins, or else the first discovered ones that cross the split."""
    twins = next(iter(_all_twins(study)), Twins(source="none"))
    return twins.model_copy(update={"one_row": _one_row(study)})


def measure_other_twins(study: Study) -> tuple[Twins, ...]:
    return (*_all_twins(study)[1:], *(_describe(study, category) for category in categories(study)))


def _one_row(study: Study) -> int:
    """How many rows are equal in the target and every input but ids, if that is most of them."""
    columns, rows = [*content_columns(study), study.target], len(study.table)
    spread = numbered(study.table.frame, columns)[:: 1 + rows // _GLANCED_AT]
    if study.whole or len(columns) < 2 or spread.n_unique() > (1 - _MOSTLY / 2) * spread.height:
        return 0
    largest = int(np.bincount(identical_groups(study.table, columns)).max())
    return largest if largest > _MOSTLY * rows else 0


def has_twin(groups: Ints, rows: Ints, among: Ints) -> Bools:
    """For each of `rows`, whether its group has a row in `among`."""
    present = np.zeros(len(groups), dtype=np.bool_)
    present[groups[among]] = True
    return present[groups[rows]]


@once
def _all_twins(study: Study) -> list[Twins]:
    if not len(study.split.train):
        raise CannotMeasureError("No training rows were given.")
    found = [_describe(study, grouping) for grouping in groupings(study)]
    return sorted(found, key=lambda twins: (twins.source != "declared", not twins.test_rows))


def _describe(study: Study, grouping: Grouping) -> Twins:
    groups, folds = grouping.groups, study.planned.folds
    shared = np.concatenate([test[has_twin(groups, test, train)] for train, test in folds])
    sizes = np.bincount(groups)
    counted = study.whole.twins.get((grouping.source, grouping.columns)) if study.whole else None
    is_mixed = study.whole is not None and bool(study.whole.twins) and study.whole.rows > len(study.table)
    shows_pairs = study.settings.examples and grouping.source != "category"
    return Twins.model_validate(
        {
            "source": grouping.source,
            "columns": grouping.columns,
            "shared_groups": len(np.unique(groups[shared])),
            "test_rows": len(shared),
            "groups": (sizes > 1).sum(),
            "repeated_rows": len(groups) - (sizes > 0).sum(),
            "largest_group": sizes.max(),
            "constant": grouping.constant,
            "part": grouping.part,
            "is_named": grouping.is_named,
            "sample_rows": len(study.planned.test) if is_mixed and not counted else None,
            "pairs": _closest_pairs(study, grouping, study.holdout, sizes) if shows_pairs else (),
        }
        | (counted._asdict() if counted else {})
    )


def _closest_pairs(study: Study, grouping: Grouping, fold: Fold, sizes: Ints) -> list[TwinPair]:
    """One test row and one training row from each of the groups whose rows differ least."""
    groups, table = grouping.groups, study.table
    test = fold.test[has_twin(groups, fold.test, fold.train)][:_PAIRS_COMPARED]
    if not len(test):
        return []
    partner = np.zeros(len(groups), dtype=np.int64)
    partner[groups[fold.train]] = fold.train
    train = partner[groups[test]]
    keys = grouping.columns if grouping.source in {"declared", "key"} else ()
    columns = list(dict.fromkeys([*keys, *study.inputs, study.target]))
    both = table.take(np.concatenate([train, test]))
    ours, theirs = np.split(both.matrix(columns, np.arange(len(both))), 2)
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    spread = np.nan_to_num(ours).std(axis=0) + 1e-12
    distance = np.nan_to_num(np.abs(ours - theirs) / spread, nan=1).clip(max=1).mean(axis=1)
    order = np.lexsort((distance, differs.sum(axis=1)))
    closest = order[np.sort(np.unique(groups[test[order]], return_index=True)[1])][:_PAIRS_SHOWN]
    pairs = []
    for at in closest:
        differing = tuple(name for name, differ in zip(columns, differs[at], strict=True) if differ)
        first, second = example_rows(study, [train[at], test[at]], [*keys, study.target, *differing[:6]])
        pairs.append(
            TwinPair(train=first, test=second, differing=differing, group_rows=sizes[groups[test[at]]])
        )
    return pairs
