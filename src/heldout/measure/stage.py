"""A step of a job."""

from collections.abc import Callable
from typing import Any, NamedTuple

from heldout.measure.study import Study


class Stage(NamedTuple):
    field: str  # of the record
    label: str  # for the progress bar
    measure: Callable[[Study], Any]
    runs_model: bool = False  # at length, so that it needs the threads that the user gave it
    # Then it may run on a second thread. It must call no code of the user's, fit no model, import no library
    # and leave the warning filters alone: none of those is safe beside the first thread.
    is_arithmetic: bool = False
