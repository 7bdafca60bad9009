"""Inputs that give the class away."""

from heldout.measure.honest import leaks
from heldout.measure.study import Study
from heldout.schema.leaks import Leak


def find_leaks(study: Study) -> tuple[Leak, ...]:
    return leaks.find_leaks(study) if study.actual.ndim == 1 else ()
