"""Choices that a script made by looking at its final test."""

from typing import TYPE_CHECKING

from heldout.scripts.tuning.record import Tuning

if TYPE_CHECKING:
    from heldout.scripts.case import Case


def measure_tuning(case: "Case") -> Tuning:
    from heldout.scripts.tuning.candidates import among_candidates
    from heldout.scripts.tuning.searches import by_searches
    from heldout.scripts.tuning.stopping import by_early_stopping

    choices = (*by_early_stopping(case), *among_candidates(case), *by_searches(case))
    damages = [each.damage for each in choices if each.damage and each.damage.hidden.value > 0]
    return Tuning(choices=choices, damage=max(damages, key=lambda damage: damage.size, default=None))
