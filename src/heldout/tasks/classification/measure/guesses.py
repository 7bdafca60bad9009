"""Baselines that only classes have."""

from heldout.measure.good.baselines import flat_guess
from heldout.measure.study import Study
from heldout.measure.task import Guess


def guesses(study: Study) -> list[Guess]:
    return [flat_guess(study, "the test rows' own prevalence")]
