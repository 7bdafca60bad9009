"""What `target-leak` says of a leak of the class."""

from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.leaks import ClassClue, Leak, Mark
from heldout.schema.score import mid_sentence

_MARKS: dict[Mark, str] = {
    "filled": "has a value",
    "empty": "is missing",
    "unusual": "differs from its usual value",
    "usual": "has its usual value",
    "value": "has one particular value",
}


def relation(m: Measurements, leak: Leak, clue: ClassClue) -> str:
    names, share = words.listing(leak.columns), leak.exact_share or 0
    if clue.mark:
        which = "all" if share == 1 else words.percent(share)
        state = (
            _MARKS[clue.mark] if clue.value is None else f"is {'not ' * (clue.mark == 'unusual')}{clue.value}"
        )
        where = f"{names} {state} in {words.count(clue.marked_rows or 0, 'row')}"
        return f"{where}, and in {which} of them {m.target} is {clue.classes[0]}."
    rows = "in every row" if share == 1 else f"in {words.percent(share)} of rows"
    told = f"whether {m.target} is {_either(clue.classes)}" if clue.classes else m.target
    subject = {
        "missing": f"Whether {names} is missing tells",
        "bands": f"The range in which {names} lies tells",
        "formula": f"A threshold on {leak.formula} tells",
    }.get(leak.kind, f"The value of {names} tells" if len(leak.columns) == 1 else f"{names} together tell")
    return f"{subject} {told} {rows}."


def _either(classes: tuple[str, ...]) -> str:
    return classes[0] if len(classes) == 1 else f"one of {words.listing(classes)}"


def against_the_others(clue: ClassClue) -> str:
    if clue.others_right is None:
        return ""
    share = words.percent(clue.others_right)
    if clue.mark:
        return f"From the other inputs, one would expect {share}."
    return f"A quick model of the other inputs is right in {share}."


def doubt(m: Measurements, leak: Leak, clue: ClassClue) -> str:
    """Of columns that raise no alarm."""
    names = words.listing(leak.columns)
    ask = f"{'Is it' if len(leak.columns) == 1 else 'Are they all'} known at the time of prediction?"
    if leak.innocent == "thing":
        if set(leak.columns) <= set(m.settings.same):
            return f"{relation(m, leak, clue)} That is to be expected of what is declared as one thing."
        flag = words.flag("same", *leak.columns)
        return f"{relation(m, leak, clue)} If it names a thing that will be new in use, add {flag}."
    if not clue.losses:
        return f"{relation(m, leak, clue)} {ask}"
    first, *beside = clue.losses
    name = mid_sentence(first.metric)
    figures = f"{name} is {words.number(first.with_it)} with it and {words.number(first.without)} without it"
    for loss in beside:
        figures += (
            f" ({mid_sentence(loss.metric)} {words.number(loss.with_it)} and {words.number(loss.without)})"
        )
    slow = f" {m.target} also changes little from one row to the next." * (leak.innocent == "persistence")
    return f"{names} carries much of what is known of {m.target}. In a quick model, {figures}.{slow} {ask}"


def copied_predictions(m: Measurements, leak: Leak, clue: ClassClue) -> Outcome:
    said = f"The predictions equal {m.target} in all {words.count(m.split.test_rows, 'test row')}."
    if clue.others_right is not None:
        said += f" A quick model of the inputs is right in {words.percent(clue.others_right)}."
    if leak.innocent:
        return Outcome("note", f"{said} An honest model could do that too.")
    return Outcome(
        "fail" if clue.is_certain else "warn",
        said if clue.is_certain else f"{said} Were they made without the answers?",
        gist=f"the predictions {'are' if clue.is_certain else 'may be'} a copy of the target",
        remedy="Check that the right column was named as the predictions, and how it was joined.",
    )
