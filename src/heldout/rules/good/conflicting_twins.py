from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements


@rule(
    "good",
    needs=["conflicts"],
    reads=["metrics"],
    quantity="share of the squared error that conflicts force",
    threshold=0.2,
)
def conflicting_twins(m: Measurements, threshold: float) -> Outcome:
    """The same record appears with different targets.

    What: Rows agree in every input, per-row ids and free text aside, and differ in the target. It is a
    `warn` when they are plainly one record and force at least a fifth of the model's squared error, and a
    `note` when they force less. Different cases that share their inputs, as in a table of few distinct
    values, pass.

    Why: A model gives identical rows one prediction, so their disagreement is error that no model can
    remove. It often comes from a faulty join, a corrected entry or a missing column.

    Example: 9 groups of rows have identical inputs but different values of strength. No model of these
    inputs can get the RMSE over all rows below 0.911 MPa.

    Remedy: Find out which value is right and keep it, or add the column that tells the rows apart.
    """
    conflicts = m.conflicts
    assert conflicts is not None
    if not conflicts.groups:
        return Outcome("pass", f"No rows with identical inputs disagree on {m.target}.", observed=0)
    share = min(1, conflicts.hard_floor / m.rmse) ** 2 if m.rmse else None
    summary = (
        f"{words.count(conflicts.groups, 'group')} of rows ({conflicts.rows:,} rows) "
        f"{'has' if conflicts.groups == 1 else 'have'} identical inputs but different values of {m.target}"
    )
    least = m.terms.error(conflicts.hard_floor)
    floor = f"No model of these inputs can get the {m.terms.label} over all rows below {least}."
    if not conflicts.same_records:
        return Outcome("pass", f"{summary}, as different cases can. {floor}", observed=share)
    return Outcome(
        "warn" if share is not None and share >= threshold else "note",
        f"{summary}. {floor}",
        observed=share,
        gist="identical rows disagree on the answer",
        remedy="Keep the right value of each repeated record, or add the column that tells the rows apart.",
    )
