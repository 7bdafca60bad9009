from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.leaks.record import Resampling


def measure(case: Case) -> Resampling:
    raise CannotMeasureError("It is not measured yet.")
