from heldout.rules.honest.damage import damage_sentence, find_inflation, honest_flags, inflates
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.honesty import Chronology
from heldout.schema.splitting import ROW_ORDER


@rule(
    "honest",
    needs=["chronology"],
    reads=["inflation", "metrics"],
    quantity="share of test rows before the last training row",
    threshold=0,
)
def future_in_train(m: Measurements, threshold: float) -> Outcome:
    """The model was trained on rows from after the ones that it is tested on.

    What: Test rows are counted as earlier than the last training row, tied with it, or later. Earlier ones
    are a `fail` if you declared `time`. If heldout found the time itself, in a column or in the order of the
    rows, or you asked for a group or space split, they are a `warn` when a test in time order scores
    measurably worse, and else a `note`. Ties alone are a `note`.

    Why: In use, a model predicts a future that it has not seen. A random split lets it fill gaps between
    known days, which is far easier.

    Example: Hourly rentals score an RMSE of 44 on a random split, and 81 on the last fifth of the time.

    Remedy: Split by time, with a `gap` if the answer arrives late.
    """
    order = m.chronology
    assert order is not None
    columns, share = (order.column,), order.earlier / m.split.planned_rows
    if share <= threshold and not order.tied:
        return Outcome(
            "pass", f"The test rows come after the training rows in {order.column}.", columns, share
        )
    if share <= threshold:
        summary = (
            f"{order.tied:,} of the test rows tie with the last training row in {order.column}, "
            f"and {order.later:,} come later."
        )
        return Outcome("note", summary, columns, share)
    opening = "" if order.declared else f"{_why_it_is_the_time(order)} "
    ties = f", and {order.tied:,} tie with it" if order.tied else ""
    counts = (
        f"{order.earlier:,} of {m.split.planned_rows:,} test rows come before the last training row{ties}."
    )
    summary = f"{opening}{counts} {damage_sentence(m, 'time', columns)}".strip()
    inflation = find_inflation(m, "time", columns)
    setting = honest_flags(inflation, "--split time" if order.declared else words.flag("time", order.column))
    setting += ", without --folds" if m.settings.folds else ""
    is_leak = order.declared and m.split.kind not in {"group", "space"}
    if not is_leak and not inflates(m, inflation):
        return Outcome("note", f"{summary} To test on the future: {setting}.", columns, share)
    return Outcome(
        "fail" if is_leak else "warn",
        summary,
        columns,
        share,
        gist="the model was trained on the future"
        if is_leak
        else "it was tested on periods that it had trained on",
        remedy="Give a test table that comes after the training rows."
        if m.split.kind in {"given", "column"}
        else f"If the model will predict the future, test it on the latest rows: {setting}.",
    )


def _why_it_is_the_time(order: Chronology) -> str:
    if order.column == ROW_ORDER:
        return "The rows move like a series, so their order looks like the time."
    return f"{order.column} {'may be' if order.evidence == 'name' else 'looks like'} the time."
