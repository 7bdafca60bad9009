from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.ledger import Ledger, LostSlice

_FAIL_OVER_WARN = 10
_MOST_OF_A_SLICE = 0.5
_LIKE_A_TRAINING_SIDE = 0.4  # of the rows


@rule("honest", needs=["ledger"], quantity="share of test rows with no prediction", threshold=0.1)
def lost_rows(m: Measurements, threshold: float) -> Outcomes:
    """Some test rows have no prediction, so the score leaves them out.

    What: A test row is lost when its prediction is missing or infinite. It is a `fail` from a tenth of the test
    rows, and for any infinite prediction. It is a `warn` from 1%, and when all or most rows of one kind are lost.
    Fewer are a `note`. With `weight`, their share of the weight counts if it is larger.
    Rows with no target, training rows and rows that you drop are no losses of the model.

    Why: The rows that a model cannot answer are seldom easy ones. The score of the rest says nothing of them,
    and in use they will still come.

    Example: 946 of the 1,000 test rows have no prediction, so the score is that of the other 54.

    Remedy: Give the model a fallback for such rows. If predictions were made for the test rows only, say which
    those are, with `split` or `test`.
    """
    ledger = m.ledger
    assert ledger is not None
    share, tested = ledger.lost_share, ledger.lost + ledger.scored
    if not ledger.lost:
        return _none_lost(ledger, threshold)
    summary = (
        f"{ledger.lost:,} of the {tested:,} test rows ({words.percent(share)}) "
        f"{'has' if ledger.lost == 1 else 'have'} no {'finite ' * bool(ledger.infinite)}prediction, so the score "
        f"is that of the other {ledger.scored:,}."
    )
    gist = f"{words.percent(share)} of the test rows have no prediction"
    if ledger.lost_weight and ledger.lost_weight > share:
        share = ledger.lost_weight
        summary += f" The lost rows carry {words.percent(share)} of the weight."
        gist = f"{words.percent(share)} of the test's weight has no prediction"
    remedy = "Find out why the model gives no prediction for those rows, and give it a fallback."
    if ledger.infinite:
        summary += f" {words.count(ledger.infinite, 'prediction is', 'predictions are')} infinite."
        remedy = "Find what overflows or divides by zero in those rows."
        return Outcome("fail", summary, observed=share, gist="some predictions are infinite", remedy=remedy)
    if m.model.is_column and share >= _LIKE_A_TRAINING_SIDE and m.split.kind not in {"given", "column"}:
        summary += f" {_how_to_declare(ledger)}"
        remedy = (
            "Say which rows are the test, or else give the model a fallback for the rows that it leaves out."
        )
    else:
        summary = " ".join([summary, *map(_in_slice, ledger.slices)])
    struck = [piece for piece in ledger.slices if piece.lost >= _MOST_OF_A_SLICE * piece.rows]
    if share < threshold / _FAIL_OVER_WARN and struck:
        gist = f"predictions are missing where {struck[0].label}"
    status: Status = (
        "fail" if share >= threshold else "warn" if share >= threshold / _FAIL_OVER_WARN or struck else "note"
    )
    columns = [name for piece in struck for name in piece.columns]
    return Outcome(status, summary, columns, share, gist, remedy)


def _none_lost(ledger: Ledger, threshold: float) -> Outcome:
    summary = f"All {ledger.scored:,} test rows have a prediction."
    if not ledger.dropped_with_target or ledger.dropped_with_target < threshold * ledger.read:
        return Outcome("pass", summary, observed=0)
    summary += (
        f" But {ledger.dropped_with_target:,} of the {ledger.read:,} rows were dropped before the split though "
        "they have a target, and the score says nothing of rows like them."
    )
    return Outcome("note", summary, observed=0)


def _in_slice(piece: LostSlice) -> str:
    if piece.lost == piece.rows:
        return f"No row where {piece.label} has one ({words.count(piece.rows, 'row')})."
    return f"Where {piece.label}, {piece.lost:,} of {piece.rows:,} have none."


def _how_to_declare(ledger: Ledger) -> str:
    opening = "If the column was filled for the test rows only,"
    if ledger.split_column:
        return f"{opening} say so: {words.flag('split', f'column:{ledger.split_column}')}."
    return f"{opening} mark each row train or test and give --split column:NAME, or give the test rows with --test."
