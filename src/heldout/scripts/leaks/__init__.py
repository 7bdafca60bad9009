"""Leaks that one run shows: test rows that the model, a step or a sampler was given."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heldout.scripts.leaks.record import EarlySteps, Resampling, SeenRows

if TYPE_CHECKING:
    from heldout.scripts.case import Case


def measure_seen_rows(case: Case) -> SeenRows:
    from heldout.scripts.leaks.seen_rows import measure

    return measure(case)


def measure_early_steps(case: Case) -> EarlySteps:
    from heldout.scripts.leaks.early_steps import measure

    return measure(case)


def measure_resampling(case: Case) -> Resampling:
    from heldout.scripts.leaks.resampling import measure

    return measure(case)
