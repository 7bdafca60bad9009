from heldout.measure.study import Study
from heldout.schema.leaks import Leak


def measure_leaks(study: Study) -> tuple[Leak, ...]:
    return ()


def leaked_columns(study: Study) -> list[tuple[str, ...]]:
    """The sets of inputs that give the answer."""
    return []
