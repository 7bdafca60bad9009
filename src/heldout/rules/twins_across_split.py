from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements


@rule("honest", needs=["twins"], quantity="test rows with a twin in training", threshold=0)
def twins_across_split(m: Measurements, threshold: float) -> Outcome:
    """The same thing is in both the training and the test rows.

    What: Rows are twins when their `same` columns match, whatever their case, spacing and punctuation.
    Twins on both sides of the split are a `fail`. A thing that recurs across a split in time is a `note`,
    since predicting its future is the job.

    Why: A model can recall a thing that it has seen. The score then says how well it remembers, not how
    well it will do on new things.

    Example: One car is listed for 1970 and again for 1971, and a random split trains on one row and tests
    on the other.

    Remedy: Split by group, so that each thing stays on one side.
    """
    twins = m.twins
    assert twins is not None
    keys = words.listing(twins.columns)
    if twins.test_rows <= threshold:
        return Outcome(
            "pass", f"No test row has the same {keys} as a training row.", observed=twins.test_rows
        )
    seen = (
        f"{words.count(twins.shared_groups, 'thing')} with the same {keys} on both sides of the split, "
        f"in {twins.test_rows:,} of {m.split.test_rows:,} test rows."
    )
    if m.split.kind == "time":
        return Outcome("note", f"{seen} Across a time split that is no leak.", twins.columns, twins.test_rows)
    return Outcome(
        "fail",
        seen,
        twins.columns,
        twins.test_rows,
        gist="the test holds things that the model was trained on",
        remedy="Keep each thing on one side of the split: --split group.",
    )
