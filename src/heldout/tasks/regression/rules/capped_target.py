from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.piles import Cap


@rule("honest", needs=["caps"], quantity="share of rows at the cap", threshold=0.01)
def capped_target(m: Measurements, threshold: float) -> Outcomes:
    """The target seems to have been cut off at a limit.

    What: At least 1% of rows have exactly the target's largest or smallest value, far more than have any
    value near it. A smaller pile is a `note`, and so is a pile at zero, at a count of one, or at the end of
    a usual scale, such as 100% or a grade of 4.0. That takes a top of 1, 4, 5, 7, 10 or 100, no negative
    value, and no long tail up to the top. A rating with few values is no cap.

    Why: The true values of those rows lie beyond the limit. The model learns to stop short, and the score
    does not show how far off it is there.

    Example: median_house_value is exactly 500,001, its largest value, in 965 rows (4.7%).

    Remedy: Get the true values, or use the model only well inside the limit.
    """
    return [_outcome(m, cap, threshold) for cap in m.caps] or Outcome(
        "pass", f"Nothing suggests that {m.target} was cut off at a limit."
    )


def _outcome(m: Measurements, cap: Cap, threshold: float) -> Outcome:
    value = words.with_unit(f"{cap.value:,.10g}", m.settings.unit)
    end, beyond = ("largest", "higher") if cap.side == "top" else ("smallest", "lower")
    pile = (
        f"{m.target} is exactly {value}, its {end} value, in {cap.rows:,} rows ({words.percent(cap.share)})."
    )
    if cap.natural:
        return Outcome("note", f"{pile} That is fine if those are true values.", [m.target], cap.share)
    return Outcome(
        "warn" if cap.share >= threshold else "note",
        f"{pile} If that is a limit, their true values are {beyond} and the score hides those errors.",
        [m.target],
        cap.share,
        gist=f"{m.target} seems cut off at {value}",
        remedy=f"Get the true values of those rows, or do not rely on predictions near {value}.",
    )
