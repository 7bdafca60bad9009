"""Run a script again with planted answers, and see whether its model follows them."""

from typing import TYPE_CHECKING

from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.replay.record import Replay

if TYPE_CHECKING:
    from heldout.scripts.case import Case


def measure_replay(case: "Case") -> Replay:
    if not case.settings.replay:
        raise CannotMeasureError("It needs --replay, which runs the script again.")
    if case.launch is None:
        raise CannotMeasureError("A block cannot be run again.")
    from heldout.scripts.replay.inquiry import inquire

    return inquire(case)
