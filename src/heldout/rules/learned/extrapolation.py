from heldout.rules.contrast import contrast
from heldout.rules.evidence import surely_larger
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements

_WORSE = 1.5


@rule(
    "learned",
    needs=["extrapolation"],
    reads=["metrics"],
    quantity="share of test rows outside the training range",
    threshold=0.05,
    withheld_by=LEAKED_ANSWER,
)
def extrapolation(m: Measurements, threshold: float) -> Outcome:
    """The model is asked about rows unlike any that it was trained on.

    What: At least 5% of the test rows have a number input beyond its training range by more than a twentieth
    of that range. It is a `warn` if their error is clearly half as large again as the others', and else a
    `note`. Ids, the time, calendar columns and counters are left out.

    Why: Beyond its training range a tree predicts a constant and a line runs on for ever. Neither has any
    evidence there.

    Example: A price model trained on flats of up to 150 m² is tested on houses of 300 m².

    Remedy: Train on rows that cover the range in use, or decline to predict outside it.
    """
    found = m.extrapolation
    assert found is not None
    share = found.rows / (m.split.test_rows / m.split.folds)
    if found.rmse is None:
        return Outcome("pass", "No test row is well outside the training range.", observed=0)
    columns = list(found.columns)
    rows = words.count(found.rows, "test row is", "test rows are")
    summary = f"{rows} outside the training range of {words.listing(columns, 3)}"
    if found.other_rmse:
        summary += (
            f". There, {contrast(m, found.rmse, found.other_rmse.value, found.score, found.other_score)}"
        )
    if share < threshold:
        return Outcome("pass", f"{summary}.", observed=share)
    rest = found.other_rmse
    hurts = rest is not None and found.rmse.value >= _WORSE * rest.value and surely_larger(found.rmse, rest)
    return Outcome(
        "warn" if hurts and not m.split.is_drawn_at_random else "note",
        f"{summary}.",
        columns,
        share,
        gist="it fails outside the range that it was trained on",
        remedy=f"Train on rows that cover the range of {columns[0]} in use.",
        because=["drift"],
    )
