"""Predictions that rank the rows backwards are most often those of the other class."""

from dataclasses import replace

from heldout.rules.evidence import surely_below
from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements

_BACKWARDS = 0.4  # an AUC that would be useful if it were turned round


def other_class(m: Measurements) -> str | None:
    """The class that they seem to be for. A model that was fitted here cannot have mixed them up."""
    auc = m.metrics["auc"].estimate if m.positive is not None and "auc" in m.metrics else None
    came_made = m.model.is_column or (m.model.was_fitted and not m.model.was_refitted)
    if not (auc and came_made and auc.value <= _BACKWARDS and surely_below(auc, 0.5)):
        return None
    return next(name for name in m.classes if name != m.positive)


def other_class_remedy(m: Measurements, other: str) -> str:
    columns = m.settings.prediction_columns
    if m.settings.probability:
        return "Check that `probability` gives each column to the right class."
    ways = [words.flag("positive", other)]
    if m.model.is_column and m.form == "probabilities" and columns:
        ways.append(words.flag("probability", f"{other}={columns[0]}"))
    return f"If the predictions are one number a row, for {other}, say so: {' or '.join(ways)}."


def blaming_other_class(m: Measurements, outcome: Outcome) -> Outcome:
    """The alarm stands, since the model may truly be wrong."""
    if outcome.status not in {"warn", "fail"} or (other := other_class(m)) is None:
        return outcome
    auc = m.metrics["auc"]
    cause = f"may be for {other}, though they were read as for {m.positive}"
    return replace(
        outcome,
        summary=f"{outcome.summary} The predictions rank the rows backwards (AUC {auc.shown(auc.value or 0)}), "
        f"so they {cause}.",
        gist=", and ".join(filter(None, [outcome.gist, f"its predictions {cause}"])),
        remedy=other_class_remedy(m, other),
    )
