from heldout.rules.contrast import contrast
from heldout.rules.evidence import surely_above, surely_larger
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.drift import Extrapolation

_WORSE = 1.5
_UNFORESEEN = 1.2  # like `_WORSE`, of roots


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
    `note`. Ids, the time, calendar columns and counters are left out. A classifier's error must also be clearly more
    than its own probabilities foresaw, since rows that are harder to call are no fault of its own.
    In `heldout monitor` it is a `warn` when 5% more of the new rows than chance gives lie beyond the reference, in a
    column that matters or in a combination of those.

    Why: Beyond its training range a tree predicts a constant and a line runs on for ever. Neither has any
    evidence there.

    Example: A price model trained on flats of up to 150 m² is tested on houses of 300 m².

    Remedy: Train on rows that cover the range in use, or decline to predict outside it.
    """
    found = m.extrapolation
    assert found is not None
    share = found.rows / (m.split.test_rows / m.split.folds)
    if not found.rows:
        return Outcome("pass", "No test row is well outside the training range.", observed=0)
    columns = list(found.columns)
    rows = words.count(found.rows, "test row is", "test rows are")
    summary = f"{rows} outside the training range of {words.listing(columns, 3)}"
    if found.rmse and found.other_rmse:
        summary += (
            f". There, {contrast(m, found.rmse, found.other_rmse.value, found.score, found.other_score)}"
        )
    elif found.score and found.other_score is not None:
        there, elsewhere = m.score_range(found.score), m.score(found.other_score)
        summary += f". There, the {m.metric_name} is {there}, against {elsewhere} elsewhere"
    if share < threshold:
        return Outcome("pass", f"{summary}.", observed=share)
    return Outcome(
        "warn" if _hurts(found) and not m.split.is_drawn_at_random else "note",
        f"{summary}.",
        columns,
        share,
        gist="it fails outside the range that it was trained on",
        remedy=f"Train on rows that cover the range of {columns[0]} in use.",
        because=["drift"],
    )


def _hurts(found: Extrapolation) -> bool:
    there, rest = found.rmse, found.other_rmse
    if there is None or rest is None:
        return False
    foreseen = found.foreseen_rmse
    is_unforeseen = foreseen is None or (
        there.value >= _UNFORESEEN * foreseen and surely_above(there, foreseen)
    )
    return is_unforeseen and there.value >= _WORSE * rest.value and surely_larger(there, rest)
