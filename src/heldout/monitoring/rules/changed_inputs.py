from heldout.monitoring import phrases
from heldout.monitoring.record import Change, Monitored
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.findings import Status

_GRAVE = 0.05  # of the rows
_GISTS = {
    "absent": "is missing",
    "emptied": "has gone empty",
    "type": "has changed its type",
    "unit": "seems to be in another unit",
    "levels": "has new levels",
    "stuck": "is stuck at one value",
    "placeholder": "has a new placeholder",
    "unlinked": "no longer fits its rows",
}


@rule("honest", needs=["changes"], quantity="share of the rows that are affected", threshold=0.02)
def changed_inputs(m: Monitored, threshold: float) -> Outcomes:
    """The feed of a column looks broken.

    What: In `heldout monitor`, an input or the prediction is absent, has gone empty, has another type or unit, has new
    levels, is stuck at one value, has a value that has become far more common than its neighbours, or no longer goes
    with the other columns. Each must be beyond chance over all columns and periods. It is a `fail` where the column
    matters to the predictions and a twentieth of the rows are affected, and then the estimate is withheld. Otherwise it
    is a `warn`, or under 2% of the rows a `note`. A placeholder or a unit out of range is a `warn` from 0.5%.

    Why: A model takes grams for kilograms, and −999 for an age, without complaint. Most sudden failures start
    in the data's plumbing and not in the world.

    Example: weight is about 1,000 times what it was, as if its unit had changed.

    Remedy: Mend the feed, and predict those rows again. If the change is real, accept it and retrain.
    """
    outcomes = [_judge(m, change, threshold) for change in m.changes]
    return outcomes or Outcome(
        "pass", "No column is missing, emptied, stuck, or of another type, unit or set of levels."
    )


def _judge(m: Monitored, change: Change, threshold: float) -> Outcome:
    is_grave = change.matters and change.share >= max(_GRAVE, threshold) and not change.may_be_real
    is_alarm = change.share - (change.was or 0) >= threshold / (4 if change.is_out_of_range else 1)
    status: Status = "fail" if is_grave else "warn" if is_alarm else "note"
    if change.kind == "model":
        said = (
            change.value or f"The model gave no prediction for {words.percent(change.share)} of the new rows."
        )
        gist, remedy = (
            "the new rows could not all be predicted",
            "Find out what the model cannot read in the new rows.",
        )
        return Outcome(status, said, (), change.share, gist, remedy, closing=_closing(m))
    when = ""
    if change.periods:
        later = f" and in {words.count(len(change.periods) - 1, 'later period')}" * (len(change.periods) > 1)
        first = phrases.during(m, change.periods[0])
        when = f"{first[0].upper()}{first[1:]}{later}, "
    return Outcome(
        status,
        f"{when}{change.column} {_what(m, change)}.",
        [change.column],
        change.share,
        gist=f"the column {change.column} {_GISTS[change.kind]}",
        remedy=f"Check the feed of {change.column}, and predict those rows again once it is mended.",
        closing=_closing(m),
    )


def _closing(m: Monitored) -> str | None:
    """The gravest are told in full, and these must not go unnamed."""
    grave = [change for change in m.changes if change.matters]
    lesser = [change.column for change in m.changes if not change.matters]
    return (
        f"Columns that matter less have changed too: {words.listing(lesser)}." if grave and lesser else None
    )


def _what(m: Monitored, change: Change) -> str:
    share = f"{words.percent(change.share)} of the rows"
    shares = f"{share}, against {words.percent(change.was or 0)} in the reference"
    if change.kind == "unit":
        offset = f", {'plus' if change.offset > 0 else 'less'} {words.number(abs(change.offset))}" * bool(
            change.offset
        )
        size = f"about {words.rough(change.factor or 1)} times what it was{offset}"
        return f"is {size}{f' in {share}' * (change.share < 1)}, as if its unit had changed"
    if change.kind == "type":
        return {
            "text": "is now stored as text, though it holds numbers",
            "padded": f"has spaces around its levels in {share}, and a model takes those for new ones",
        }.get(change.value or "", f"holds text or dates in place of its usual type in {share}")
    if change.kind == "unlinked" and change.column in m.settings.prediction_columns:
        return (
            "no longer follows from the inputs as it did, as if it came from another model or from other rows"
        )
    real = ". That is fine if only such rows were meant to come" * change.may_be_real
    names = ". If it names things that come and go, give it as `same`" * change.may_be_real
    return {
        "absent": "is not among the new rows' columns",
        "emptied": f"is empty in {shares}",
        "levels": f"has levels that the reference lacks, such as '{change.value}', in {share}{names}",
        "unlinked": "has its usual values, but no longer goes with the other columns, as after a join on the wrong key",
        "stuck": f"is {change.value} in {shares}{real}",
        "placeholder": f"is exactly {change.value} in {shares}",
    }[change.kind]
