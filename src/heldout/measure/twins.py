"""Declared twins on both sides of the split."""

import numpy as np

from heldout.measure.study import Study
from heldout.schema.errors import CannotMeasureError
from heldout.schema.twins import Twins


def measure_twins(study: Study) -> Twins:
    if study.groups is None:
        raise CannotMeasureError("Nothing says which rows are one thing; set `same`.")
    train, test = study.holdout
    shared = study.groups[test][np.isin(study.groups[test], study.groups[train])]
    return Twins(columns=study.settings.same, shared_groups=len(np.unique(shared)), test_rows=len(shared))
