"""Whether the past can serve as a baseline."""

from heldout._arrays import Floats
from heldout.measure.study import Study


def times_if_test_is_later(study: Study) -> Floats | None:
    """Every row's time, if each fold's test rows come after its training rows."""
    if not (study.settings.time and len(study.split.train)):
        return None
    times = study.table.numbers(study.settings.time)
    is_later = all(times[train].max() <= times[test].min() for train, test in study.split.folds if len(test))
    return times if is_later else None
