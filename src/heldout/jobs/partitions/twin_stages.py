"""The stages that measure twins, with each thing's figures taken from its own sample of whole groups."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from heldout.jobs.partitions.things import Route, Thing
from heldout.measure.good.rematches import measure_rematches
from heldout.measure.honest.discovery import groupings
from heldout.measure.honest.inflation import measure_inflation
from heldout.measure.honest.twins import measure_other_twins, measure_twins
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.schema.challenge import Rematch
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.honesty import Inflation
from heldout.schema.twins import Twins

R = TypeVar("R")


def with_things(stages: Sequence[Stage], things: Sequence[Thing]) -> tuple[Stage, ...]:
    def twins(study: Study) -> list[Twins]:
        found = _gathered(study, things, _all_twins, lambda twins: (twins.source, twins.columns))
        return sorted(found, key=lambda t: (t.source != "declared", t.source == "category", not t.test_rows))

    def inflation(study: Study) -> tuple[Inflation, ...]:
        found = _gathered(study, things, measure_inflation, lambda leak: (leak.kind, leak.columns))
        return tuple(sorted(found, key=lambda i: (i.kind == "category", i.is_alternative, -i.hidden.value)))

    def rematches(study: Study) -> tuple[Rematch, ...]:
        return tuple(_gathered(study, things, measure_rematches, lambda r: (r.leak.kind, r.leak.columns)))

    measures: dict[str, Callable[[Study], object]] = {
        "twins": lambda study: twins(study)[0],
        "other_twins": lambda study: tuple(twins(study)[1:]),
        "inflation": inflation,
        "rematches": rematches,
    }
    return tuple(
        s._replace(measure=measures[s.field]) if things and s.field in measures else s for s in stages
    )


def _all_twins(study: Study) -> list[Twins]:
    return [twins for twins in (measure_twins(study), *measure_other_twins(study)) if twins.source != "none"]


def _gathered(
    study: Study,
    things: Sequence[Thing],
    measure: Callable[[Study], Sequence[R]],
    route: Callable[[R], Route],
) -> list[R]:
    """Each thing's result, and the random sample's for all else. One sample's refusal costs only its own."""
    found, refusals = list[R](), []
    told = {(g.source, g.columns) for g in groupings(study) if any(thing.holds(study, g) for thing in things)}
    for sample, own in [*((thing.study, thing.route) for thing in things), (study, None)]:
        try:
            found += [r for r in measure(sample) if (route(r) == own if own else route(r) not in told)]
        except CannotMeasureError as refusal:
            refusals.append(refusal)
    if refusals and not found:
        raise refusals[0]
    return found
