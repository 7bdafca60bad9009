from dataclasses import replace

from heldout.rules.honest.damage import damage_sentence
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.leaks import UNEXPLAINED, Leak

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

    What: One input reproduces the target through a formula, a curve or a lookup, leaving at most 0.4% of its
    variation unexplained; or it is the target cut into bands; or it is missing just where the target is high
    or low. Two or three inputs that do so by sums, products or ratios must come 25 times closer. Fits are
    judged on rows that they have not seen, without the worst twentieth. A merely strong predictor is a
    `note`, and so is one that knows no more than the previous row's target does. A column of
    predictions that equals the target is a leak too.

    Why: Such a column is nearly always computed from the target, or recorded after it. It will not be there
    when a real prediction is needed, so the score says nothing about real use.

    Example: cnt = casual + registered in every row.

    Remedy: Drop the columns. If they really are known beforehand, accept the finding with that reason.
    """
    leaks = [_leak(m, leak) for leak in m.leaks if leak.gives_answer(threshold)]
    if leaks:
        columns = [name for outcome in leaks for name in outcome.columns]
        remedy = f"Leave out what is not known at the time of prediction: {words.flag('drop', *columns)}."
        return [replace(outcome, remedy=remedy) for outcome in leaks]
    if _copies_target(m):
        where = "most test rows" if _MOST < _exact_share(m) < 1 else "every test row"
        return Outcome(
            "fail",
            f"The predictions equal {m.target} in {where}.",
            gist="the predictions are a copy of the target",
            remedy="Check that the right column was named as the predictions, and how it was joined.",
        )
    if m.leaks:
        leak = m.leaks[0]
        return Outcome("note", _doubt(m, leak), leak.columns, leak.unexplained)
    caveat = " With so few rows, only a plain formula would show." if m.data.rows < _FEW_ROWS else ""
    return Outcome("pass", f"Found no input, nor two or three together, that give {m.target} away.{caveat}")


def _copies_target(m: Measurements) -> bool:
    """A model that we ran may be exact on an easy table. Of a column we know only that it is the answer."""
    r2 = m.metrics["r2"].value if m.metrics else None
    is_exact = m.split.test_rows >= _FEWEST_COPIED and (r2 or 0) > 1 - 1e-12
    return m.model.is_column and (is_exact or _exact_share(m) > _MOST)


def _exact_share(m: Measurements) -> float:
    return (m.exposure.exact_share or 0) if m.exposure else 0


def _leak(m: Measurements, leak: Leak) -> Outcome:
    summary = f"{_relation(m, leak)} {damage_sentence(m, 'columns', leak.columns)}".strip()
    gist = f"{words.listing(leak.columns)} {'gives' if len(leak.columns) == 1 else 'give'} the answer away"
    observed = None if leak.kind in {"bands", "missing"} else leak.unexplained
    return Outcome("fail", summary, leak.columns, observed, gist)


def _relation(m: Measurements, leak: Leak) -> str:
    name, target, exact = leak.columns[0], m.target, leak.exact_share or 0
    where = "" if leak.coverage == 1 else f", where there are values ({words.percent(leak.coverage)} of rows)"
    strays = "" if exact == 1 else f" in {words.percent(exact)} of rows"
    if leak.kind == "missing":
        return f"Whether {name} is missing tells whether {target} is {leak.missing_side}{strays}."
    if leak.kind == "bands":
        return f"{name} tells which of {leak.bands} ranges {target} lies in{strays}{where}."
    if leak.kind == "derived":
        return f"{name} can be computed from {target}, which it narrows to a few values{where}."
    if leak.formula and exact >= 0.9:
        rows = " in every row" if exact == 1 else strays if exact < 0.9995 else " in nearly every row"
        return f"{target} = {leak.formula}{rows}{where}."
    within = f", half the time to within {m.amount(leak.typical_miss)}" if leak.typical_miss else ""
    if leak.formula:
        return f"{target} ≈ {leak.formula}{within}{where}."
    how = {"lookup": "by a lookup of its value", "monotone": "by its order alone"}.get(
        leak.kind, "by a curve"
    )
    return f"{name} gives {target} {how}{within}{where}."


def _doubt(m: Measurements, leak: Leak) -> str:
    name = leak.columns[0]
    if leak.innocent == "persistence":
        names = words.listing(leak.columns)
        return f"{m.target} follows {names} closely, but it also changes little from one row to the next."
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
