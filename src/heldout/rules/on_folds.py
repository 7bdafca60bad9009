"""An outcome of one small test, set against repeated folds of the whole table."""

from dataclasses import replace

from heldout.rules.rule import Outcome
from heldout.schema.audit import Measurements


def folds_view(m: Measurements) -> Measurements | None:
    """The record as if the folds had been the test, as far as the score and the baselines go."""
    if m.confirmation is None:
        return None
    view = m.model_copy(update={"metrics": m.confirmation.metrics, "baselines": m.confirmation.baselines})
    return None if view.metric.value is None else view


def the_folds(m: Measurements) -> str:
    assert m.confirmation is not None
    return f"{'repeated ' * (m.confirmation.rounds > 1)}folds of all {m.confirmation.rows:,} rows"


def with_figures(m: Measurements, outcome: Outcome, figures: str) -> Outcome:
    return replace(outcome, summary=f"{outcome.summary} On {the_folds(m)}, {figures}.")


def confirmed(m: Measurements, outcome: Outcome, figures: str, *, holds: bool) -> Outcome:
    """The outcome with the folds' figures. An alarm that does not hold there is a note, and advises nothing."""
    if holds or outcome.status not in {"warn", "fail"}:
        return with_figures(m, outcome, figures)
    summary = f"{outcome.summary} But {the_folds(m)} do not confirm the alarm: {figures}."
    return replace(outcome, status="note", summary=summary, gist=None, remedy=None)
