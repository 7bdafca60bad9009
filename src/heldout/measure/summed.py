"""Measurements that are made from sums over the test rows, and so can use every row of partitioned data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from heldout.measure.study import Study

R = TypeVar("R")

# Its values add up with `+`, or are summaries themselves. One that a partition cannot give is None or absent.
Summary = dict[Any, Any]


@dataclass(frozen=True)
class Summed(Generic[R]):
    summarise: Callable[[Study], Summary]  # of the rows in memory, or of one partition
    finish: Callable[[Study, Summary], R]
    counts_lost_rows: bool = False  # so that a partition with no prediction at all has a summary too

    def __call__(self, study: Study) -> R:
        whole = study.whole.summaries.get(self, {}) if study.whole else {}
        # What does not add up, such as a median, stays the sample's.
        return self.finish(study, _joined(self.summarise(study), whole, lambda _, of_all: of_all))


def merged(first: Summary, second: Summary) -> Summary:
    return _joined(first, second, lambda ours, theirs: ours + theirs)


def _joined(first: Summary, second: Summary, join: Callable[[Any, Any], Any]) -> Summary:
    joined = dict(first)
    for key, theirs in second.items():
        if (ours := joined.get(key)) is None:
            joined[key] = theirs
        elif theirs is not None:
            joined[key] = _joined(ours, theirs, join) if type(theirs) is dict else join(ours, theirs)
    return joined
