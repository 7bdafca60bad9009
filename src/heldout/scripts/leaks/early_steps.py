from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.leaks.record import EarlySteps


def measure(case: Case) -> EarlySteps:
    raise CannotMeasureError("It is not measured yet.")
