from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.piles import Spike
from heldout.schema.privacy import HIDDEN


@rule("honest", needs=["spikes"], quantity="distance from the other values, in their span", threshold=3)
def placeholder_values(m: Measurements, threshold: float) -> Outcomes:
    """A number such as -200 or 999 seems to stand for "unknown".

    What: Several rows of an input or of a numeric target share one value that lies far from all the others. It is
    a `warn` if the value is all nines, is the only negative one, or lies three times the others' span away;
    otherwise a `note`. Zero is never taken for a placeholder.

    Why: The model takes the code for a measurement, which bends the fit. In the target it also distorts
    every score.

    Example: temperature is -200 in 366 rows (3.9%), while its other values run from about 2.1 to 39.5.

    Remedy: List the value in `missing`.
    """
    alarming = [spike for spike in m.spikes if spike.looks_like_code or spike.distance >= threshold]
    spikes = alarming or m.spikes
    values = list(dict.fromkeys(map(_value, spikes)))
    remedy = f"If that means unknown, read it as missing: {words.flag('missing', *values)}."
    return [
        Outcome(
            "warn" if alarming else "note",
            _summary(same),
            [spike.column for spike in same],
            same[0].distance,
            gist=f"{value} in {same[0].column} looks like a placeholder",
            remedy=remedy,
        )
        for value in values
        if (same := [spike for spike in spikes if _value(spike) == value])
    ] or Outcome("pass", "No column has a pile of rows at an implausible value.")


def _value(spike: Spike) -> str:
    return HIDDEN if spike.value is None else words.exact(spike.value)


def _summary(spikes: list[Spike]) -> str:
    spike, *others = spikes
    low, high = (
        HIDDEN if end is None else words.exact(float(f"{end:.3g}")) for end in (spike.low, spike.high)
    )
    also = f" The same value stands out in {words.listing([s.column for s in others])}." if others else ""
    return (
        f"{spike.column} is {_value(spike)} in {words.count(spike.rows, 'row')} "
        f"({words.percent(spike.share)}), while its other values run from about {low} to {high}.{also}"
    )
