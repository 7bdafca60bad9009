from heldout.rules.rule import Outcome, rule
from heldout.scripts.record import Traced
from heldout.scripts.rules.harm import figures


@rule("honest", needs=["seen_rows"], quantity="", threshold=0)
def trained_on_test(m: Traced, threshold: float) -> Outcome:
    """The model has seen the test rows.

    What: The script fits its model on rows that it then scores it on. This is a `fail`. The honest score comes from
    a refit without those rows, or from folds where too few would be left. A refit after the scoring is no leak.

    Why: A model recalls the rows that it learned from. Its score on them says nothing of new ones.

    Example: A search is fitted on all 569 rows, and its best model is scored on 143 of them.

    Remedy: Fit on the training rows alone, and keep the test rows out of every step of the training.
    """
    found, score = m.seen_rows, m.score
    assert found is not None
    assert score is not None
    if not found.seen_rows:
        return Outcome("pass", f"{found.model} was fitted on none of the rows that it is scored on.")
    if found.seen_rows == score.test_rows == found.fitted_rows:
        rows = f"the same {found.fitted_rows:,} rows that it is scored on"
    else:
        some = "all" if found.seen_rows == score.test_rows else f"{found.seen_rows:,} of the"
        rows = f"{found.fitted_rows:,} rows, among them {some} {score.test_rows:,} that it is scored on"
    by_folds = " That figure is from cross-validation." * found.is_by_folds
    return Outcome(
        "fail",
        f"{found.place} fits {found.model} on {rows}.{figures(score, found)}{by_folds}",
        gist="the model was fitted on rows that it is scored on",
        remedy="Split once, fit on the training rows alone, and score on the others.",
        place=found.place,
    )
