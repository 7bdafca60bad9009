from heldout.monitoring import phrases
from heldout.monitoring.record import Monitored
from heldout.rules.rule import Outcome, rule
from heldout.schema import words

_SURE = 4  # standard errors, in any period


@rule(
    "learned",
    needs=["outside"],
    reads=["outlook_by_period"],
    quantity="share of the new rows that are unlike any in the reference",
    threshold=0.05,
)
def extrapolation(m: Monitored, threshold: float) -> Outcome:
    """The new rows are unlike any in the reference.

    What: At least 5% more of the new rows than chance gives lie beyond the reference, in a column that matters or in a
    combination of those. This is a `warn`.

    Why: The reference cannot tell how the model does there.

    Example: 30% of the new cars are lighter than any in the reference.

    Remedy: Get labels for such rows, and add them to the reference.
    """
    found = m.outside
    assert found is not None

    def is_too_many(share: float, rows: int) -> bool:
        chance = max(found.by_chance, 1 / rows)
        return share - found.by_chance >= max(
            threshold, _SURE * (chance * (1 / rows + 1 / m.split.test_rows)) ** 0.5
        )

    periods = [each for each in m.outlook_by_period if is_too_many(each.outside, each.rows)]
    summary = f"The reference has nothing like {words.percent(found.share)} of the new rows"
    if not (is_too_many(found.share, m.new.examined) or periods):
        return Outcome(
            "pass",
            f"Few of the new rows are unlike any in the reference: {words.percent(found.share)}."
            if found.share
            else "Every new row is within the reference's range.",
            observed=found.share,
        )
    if periods and len(periods) < len(m.outlook_by_period):
        worst = max(periods, key=lambda each: each.outside)
        summary += f", and {words.percent(worst.outside)} {phrases.where(m, worst)}"
    names = [name for name, share in found.columns.items() if share >= found.share / 4]
    said = [f"They lie beyond its values of {words.listing(names, 3)}."] * bool(names)
    if found.combined_share >= found.share / 4:
        said.append(
            f"{'Others' if names else 'They'} combine {words.listing(found.combined, 6)} in new ways."
        )
    widened = "" if m.estimate.withheld else "The estimate's interval is wider for that."
    return Outcome(
        "warn",
        " ".join([f"{summary}.", *said, widened]).strip(),
        [name for name in names if name in m.data.columns] or found.combined,
        found.share,
        gist="some new rows are unlike any in the reference",
        remedy="Get labels for such rows, and add them to the reference.",
        because=["changed-inputs"],
    )
