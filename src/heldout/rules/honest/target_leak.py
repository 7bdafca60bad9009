from dataclasses import replace

from heldout.rules.honest import class_leaks
from heldout.rules.honest.damage import describe_harmless, honest_flags, honest_scheme, inflates
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.honesty import Inflation
from heldout.schema.leaks import MEANS, UNEXPLAINED, Leak, columns_to_drop

_FEW_ROWS = 100
_FEWEST_COPIED = 30
_MOST = 0.5


@rule(
    "honest",
    needs=["leaks"],
    reads=["inflation", "metrics", "exposure"],
    quantity="share of the target left unexplained",
    threshold=UNEXPLAINED,
)
def target_leak(m: Measurements, threshold: float) -> Outcomes:
    """An input gives the answer away.

    What: It is a `fail` when one input reproduces the target through a formula, a curve or a lookup, leaving
    at most 0.4% of its variation unexplained; or is the target cut into bands; or is missing just where the
    target is high or low. Several inputs must come 25 times closer: two or three by sums, products or ratios,
    or any number by a weighted sum. It also fails for an input that is the target's mean in groups that
    include the test rows, if that measurably lowers the error, and for predictions that equal the target.
    It is a `warn` when an input or formula is not exact, but has a third of the error of all other inputs
    together, which add little to it. A merely strong predictor is a `note`, and so is a lag of a slow series.
    For classes, it is a `fail` when an input is the class under another name, or the class is a threshold on an
    input or on a sum, difference, product or ratio of two. It is a `warn` when up to three inputs tell the class,
    or some classes, far better than all the others do, or when a gap or value marks one class alone. An input
    that carries about half of what is known, or more, is a `note` with the score without it.

    Why: Such a column is nearly always computed from the target, or recorded after it. It will not be there
    when a real prediction is needed, so the score says nothing about real use.

    Example: cnt = casual + registered in every row.

    Remedy: Drop the columns. If they really are known beforehand, accept the finding with that reason.
    """
    found = [leak for leak in m.leaks if not leak.reach]
    if leaks := [leak for leak in found if leak.is_alarming(threshold)]:
        refit = next((i for i in m.inflation if i.kind == "columns" and not i.is_alternative), None)
        remedy = _remedy(m, leaks, refit)
        return [replace(_judge(m, leak, threshold, refit), remedy=remedy) for leak in leaks]
    if _copies_target(m):
        where = "most test rows" if _MOST < _exact_share(m) < 1 else "every test row"
        return Outcome(
            "fail",
            f"The predictions equal {m.target} in {where}.",
            gist="the predictions are a copy of the target",
            remedy="Check that the right column was named as the predictions, and how it was joined.",
        )
    if found:
        leak = found[0]
        if leak.clue and leak.kind == "predictions":
            return class_leaks.copied_predictions(m, leak, leak.clue)
        return Outcome("note", _doubt(m, leak), leak.columns, leak.unexplained)
    caveat = " With so few rows, only a plain formula would show." if m.data.rows < _FEW_ROWS else ""
    other = "other " * (len(found) < len(m.leaks))
    return Outcome("pass", f"Found no {other}inputs that give {m.target} away, alone or together.{caveat}")


def _copies_target(m: Measurements) -> bool:
    """A model that we ran may be exact on an easy table. Of a column we know only that it is the answer."""
    r2 = m.metrics["r2"].value if "r2" in m.metrics else None
    is_exact = m.split.test_rows >= _FEWEST_COPIED and (r2 or 0) > 1 - 1e-12
    return m.model.is_column and (is_exact or _exact_share(m) > _MOST)


def _exact_share(m: Measurements) -> float:
    return (m.exposure.exact_share or 0) if m.exposure else 0


def _judge(m: Measurements, leak: Leak, threshold: float, refit: Inflation | None) -> Outcome:
    names, is_one = words.listing(leak.columns), len(leak.columns) == 1
    # If the leak does harm, inflated-score tells how much.
    harmless = describe_harmless(m, refit) if refit and not inflates(m, refit) else ""
    status: Status = "note" if harmless else "warn"
    if leak.gives_answer(threshold):
        status, said = "fail", [_relation(m, leak), harmless]
        gist = f"{names} {'gives' if is_one else 'give'} the answer away"
    elif leak.kind in MEANS:
        if leak.hides_error:
            status = "warn" if harmless else "fail"
        said, gist = [_relation(m, leak), _worth(leak), harmless], f"{names} was made from the test's answers"
    else:
        ask = f"{'Is it' if is_one else 'Are they all'} known at the time of prediction?"
        said = [_relation(m, leak), _against_the_others(leak), harmless, ask]
        gist = f"{names} may give the answer away"
    observed = None if leak.kind in {"bands", "missing", "marks", *MEANS} else leak.unexplained
    return Outcome(status, " ".join(filter(None, said)), leak.columns, observed, gist)


def _against_the_others(leak: Leak) -> str:
    if leak.clue:
        return class_leaks.against_the_others(leak.clue)
    return f"The other inputs miss by {leak.advantage:.0f} times as much."


def _remedy(m: Measurements, leaks: list[Leak], refit: Inflation | None) -> str:
    flags = honest_flags(refit, words.flag("drop", *columns_to_drop(leaks)))
    said = [f"Leave out what is not known at the time of prediction: {flags}."]
    if choices := [i for i in m.inflation if i.is_alternative]:
        figures = "; ".join(
            f"{m.score(i.honest)} {honest_scheme(i)}" for i in filter(None, [refit, *choices])
        )
        said.append(f"One column is enough to break a formula. {m.metric_label} is {figures}.")
    if any(leak.kind in MEANS for leak in leaks):
        said.append("To keep a mean, work it out inside the model, from its training rows alone.")
    return " ".join(said)


def _worth(leak: Leak) -> str:
    if leak.hidden and leak.hides_error:
        share = words.percent(leak.hidden.value)
        return f"Against a mean of the training rows alone, that hides {share} of a plain model's error."
    return "A new group will have no such mean." if leak.has_small_groups else ""


def _relation(m: Measurements, leak: Leak) -> str:
    if leak.clue:
        return class_leaks.relation(m, leak, leak.clue)
    name, target, exact = leak.columns[0], m.target, leak.exact_share or 0
    where = "" if leak.coverage == 1 else f", where there are values ({words.percent(leak.coverage)} of rows)"
    strays = "" if exact == 1 else f" in {words.percent(exact)} of rows"
    if leak.kind in MEANS:
        rows = "the other rows of each group" if leak.kind == "mean of others" else "each group"
        size = f"A typical group seems to have {words.count(leak.group_rows or 0, 'row')}."
        return f"{name} is worked out from the mean of {target} over {rows}, test rows included. {size}"
    if leak.kind == "missing":
        return f"Whether {name} is missing tells whether {target} is {leak.missing_side}{strays}."
    if leak.kind == "bands":
        return f"{name} tells in which of {leak.bands} ranges {target} lies{strays and f',{strays}'}{where}."
    if leak.kind == "derived":
        return f"{name} can be computed from {target}, which it narrows to a few values{where}."
    if leak.formula and exact >= 0.9:
        rows = " in every row" if exact == 1 else strays if exact < 0.9995 else " in nearly every row"
        return f"{target} = {leak.formula}{rows}{where}."
    within = f", half the time to within {m.amount(leak.typical_miss)}" if leak.typical_miss else ""
    if leak.formula and exact >= _MOST:
        return f"{target} ≈ {leak.formula}, and exactly so{strays}{where}."
    if leak.formula:
        return f"{target} ≈ {leak.formula}{within}{where}."
    how = {
        "formula": "by a straight line",
        "lookup": "by a lookup of its value",
        "monotone": "by a curve that only rises or only falls",
    }.get(leak.kind, "by a curve")
    return f"{name} gives {target} {how}{within}{where}."


def _doubt(m: Measurements, leak: Leak) -> str:
    if leak.clue:
        return class_leaks.doubt(m, leak, leak.clue)
    name = leak.columns[0]
    if leak.innocent == "persistence":
        names = words.listing(leak.columns)
        return f"{m.target} follows {names} closely, but it also changes little from one row to the next."
    if leak.kind in MEANS:
        return f"{_relation(m, leak)} No clear harm was found in groups so large."
    if leak.innocent == "special case":
        said = f"{name} marks the rows in which {m.target} has one fixed value."
    elif leak.kind in {"bands", "missing", "derived"} or len(leak.columns) > 1:
        said = _relation(m, leak)
    else:
        within = (
            f", half the time to within {m.amount(leak.typical_miss)}" if leak.typical_miss else " closely"
        )
        said = f"{name} alone predicts {m.target}{within}."
    subject = "it is" if len(leak.columns) == 1 else "they are"
    return f"{said} That is fine if {subject} known at the time of prediction."
