from heldout.rules.honest.damage import (
    MATTERS,
    MATTERS_FOR_AREAS,
    both_aucs,
    find_inflation,
    honest_flags,
    inflates,
    refitted,
)
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.honesty import Inflation
from heldout.schema.places import Neighbours

_CONDITION = "If the model will be used in areas that it has not seen"


@rule(
    "honest",
    needs=["neighbours"],
    reads=["chronology", "inflation", "metrics"],
    quantity="share of the error in unseen areas that neighbours hide",
    threshold=MATTERS_FOR_AREAS,
)
def neighbours_across_split(m: Measurements, threshold: float) -> Outcome:
    """The test rows lie next to training rows, so the score holds only where the model has been.

    What: heldout takes the coordinates from `location`, or finds them. It cuts the map into squares about as
    wide as the errors hang together, and refits the model with whole squares held out. It is a `warn` when
    neighbours clearly hide at least 18% of the error in unseen areas, and for a number, of the average miss too.
    It is a `note` when they hide 5%. It is never a `fail`, since filling gaps between known places may be the
    job. A split in time passes.

    Why: Places that are near each other are alike in ways that no column records. A model can copy the answer
    from next door, which it cannot do in a new town.

    Example: House values in California score an RMSE of 48,000 on a random split, and 62,000 in unseen
    squares of half a degree.

    Remedy: If the model will be used in new areas, give `location` and split by space.
    """
    found = m.neighbours
    assert found is not None
    columns, squares = found.columns, _squares(found)
    if found.areas < 2:
        return Outcome("skipped", f"By {words.listing(columns)}, all rows lie in one area.", columns)
    if found.is_apart:
        where = "about as far from the training rows as in unseen" if found.shared else "in unseen"
        return Outcome("pass", f"By {words.listing(columns)}, the test rows lie {where} {squares}.", columns)
    opening = "" if found.declared else f"{words.listing(columns)} look like coordinates. "
    summary = (
        f"{opening}With the map cut into {squares}, {words.percent(found.shared)} of the test rows share "
        "a square with training rows."
    )
    if m.is_forecast:
        return Outcome("pass", f"{summary} Across a split in time, that is no leak.", columns)
    inflation = find_inflation(m, "space", columns)
    remedy = _remedy(m, found, inflation)
    if inflation is None:
        return Outcome("note", f"{summary} What that is worth could not be measured. {remedy}", columns)
    hidden = inflation.hidden.value
    if inflates(m, inflation):
        gist = "its test rows lie next to training rows"
        return Outcome("warn", summary, columns, hidden, gist, remedy)
    summary += (
        f" {refitted(inflation)}, {m.metric_name} is {m.score(inflation.reported)} among neighbours and "
        f"{m.score(inflation.honest)} in unseen areas{both_aucs(m, inflation)}."
    )
    if hidden < MATTERS:
        return Outcome("pass", summary, columns, hidden)
    return Outcome("note", f"{summary} {remedy}", columns, hidden)


def _squares(found: Neighbours) -> str:
    size = words.exact(found.area)
    if found.km is None:
        return f"squares of {size} by {size}"
    km = f"about {words.rough(found.km)} km"
    if found.is_in_degrees:
        return f"squares of {size} degree{'s' * (found.area != 1)} ({km})"
    return f"squares of {size} by {size} ({km}, if these are degrees)"


def _remedy(m: Measurements, found: Neighbours, inflation: Inflation | None) -> str:
    flags = f"{words.flag('location', *found.columns)} --split space --area {words.exact(found.area)}"
    if m.split.kind in {"given", "column"}:
        return f"{_CONDITION}, split the rows again with `heldout split`: {flags}."
    return f"{_CONDITION}, test it on such areas: {honest_flags(inflation, flags)}."
