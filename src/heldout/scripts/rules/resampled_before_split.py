from heldout.rules.rule import Outcome, rule
from heldout.schema.findings import Status
from heldout.scripts.leaks.record import Resampling
from heldout.scripts.record import Traced
from heldout.scripts.rules.harm import LARGE, figures
from heldout.scripts.score import MATTERS, SIZE

_REMEDY = (
    "Split first, and resample only the training rows. An imbalanced-learn Pipeline does that in each fold."
)


@rule("honest", needs=["resampling"], quantity=SIZE, threshold=MATTERS)
def resampled_before_split(m: Traced, threshold: float) -> Outcome:
    """Rows were copied or made up before the split.

    What: A sampler, or the script's own code, added copies or synthetic rows, and the split put some on each side.
    The honest score comes from splitting the original rows, resampling only the training side, and scoring on
    original rows at their true class shares. It is a `fail`. If the score is flattered by under 5%, it is a `warn`
    for a sampler and a `note` otherwise. Dropping rows of a class before the split puts no row on both sides, but
    changes the test's class shares. That is a `note`, or a `warn` if it flatters the score by 20%. Copies that the
    file itself has are left to the audit.

    Why: The model is tested on rows that it has all but seen, and at class shares that it will never meet.

    Example: SMOTE grows 1,470 rows to 2,466 before the split. F1 is 0.92, and without the leak 0.30.

    Remedy: Split first, and resample only the training rows.
    """
    found, score = m.resampling, m.score
    assert found is not None
    assert score is not None
    if found.kind is None:
        return Outcome("pass", "The script put no copied or made-up rows among the test rows.")
    moved = found.damage.size if found.damage else None
    if found.kind == "fewer":
        return Outcome(
            "warn" if moved is not None and moved >= max(LARGE, threshold) else "note",
            f"{_done(found)}, so the test does not have the true class shares.{figures(score, found)}",
            observed=moved,
            gist="the test rows do not have the true class shares",
            remedy=_REMEDY,
            place=found.place,
        )
    effect = (
        "have a copy among the training rows"
        if found.kind == "copies"
        else "are made up, or have near copies in training"
    )
    mild: Status = "warn" if found.sampler else "note"  # a join can repeat rows too, and mean no harm
    return Outcome(
        mild if moved is not None and moved < threshold else "fail",
        f"{_done(found)}. {found.affected_rows:,} of the {score.test_rows:,} test rows {effect}."
        + figures(score, found),
        observed=moved,
        gist=f"rows were {'copied' if found.kind == 'copies' else 'made up'} before the split",
        remedy=_REMEDY,
        place=found.place,
    )


def _done(found: Resampling) -> str:
    before, after = f"{found.rows_before:,}", f"{found.rows_after:,}"
    if found.sampler:
        return f"{found.place} turns {before} rows into {after} with {found.sampler} before they are split"
    if found.is_made_there:
        return f"{found.place} seems to be where {before} rows become {after}, before they are split"
    return f"{found.place} splits {after} rows that the script made from {before}"
