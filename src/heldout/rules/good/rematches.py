"""An outcome that rests on a challenger's lead, once that has been tried on honest splits or on more folds."""

from dataclasses import replace

from heldout.rules.evidence import surely_above
from heldout.rules.honest.damage import find_inflation, honest_test, leak_columns, sways
from heldout.rules.on_folds import confirmed
from heldout.rules.overrides import Overrides
from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.challenge import Challenge, Challenger, Rematch

CHALLENGERS = {"linear": "a plain linear model", "boosting": "a plain boosted model"}


def after_rematches(m: Measurements, outcome: Outcome, least_gain: float) -> Outcome:
    if m.rematches:
        outcome = replace(outcome, despite=["inflated-score", *(each.leak.cause for each in m.rematches)])
    if telling := [each for each in m.rematches if _is_telling(m, each)]:
        return _honestly(
            m, outcome, min(telling, key=lambda each: each.challenge.best.gain.value), least_gain
        )
    if again := m.confirmation and m.confirmation.challenge:
        return confirmed(m, outcome, _figures(m, again), holds=_is_large(again.best, least_gain))
    return outcome


def lead(challenge: Challenge) -> str:
    return f"{CHALLENGERS[challenge.best.kind]} has {words.percent(challenge.best.gain.value)} less error"


def is_clear(challenger: Challenger) -> bool:
    """Whether its lead is beyond doubt. A ratio alone is sure of itself when the challenger makes no mistake."""
    return all(surely_above(each, 0) for each in (challenger.gain, challenger.added_skill) if each)


def _is_large(challenger: Challenger, least_gain: float) -> bool:
    return challenger.gain.value >= least_gain and challenger.adds_enough


def _is_telling(m: Measurements, rematch: Rematch) -> bool:
    """Whether the leak flatters either side. One that the user has accepted is part of real use."""
    leak = rematch.leak
    alarm = Overrides(m.settings).accepted(leak.cause, Outcome("warn", "", leak_columns(leak)))
    flatters = sways(m, leak) or sways(m, find_inflation(m, leak.kind, leak.columns))
    return flatters and alarm.status != "accepted"


def _honestly(m: Measurements, outcome: Outcome, rematch: Rematch, least_gain: float) -> Outcome:
    again = rematch.challenge
    figures = f"{honest_test(rematch.leak)}, {_figures(m, again)}"
    if is_clear(again.best) and (_is_large(again.best, least_gain) or outcome.status == "note"):
        summary = f"{outcome.summary} The lead holds on an honest split: {figures}."
        is_the_gist = m.challenge is not None and outcome.gist == lead(m.challenge)
        return replace(outcome, summary=summary, gist=lead(again) if is_the_gist else outcome.gist)
    summary = (
        f"{outcome.summary} But an honest split does not bear that out, so nothing is advised: {figures}."
    )
    return replace(outcome, status="note", summary=summary, observed=None, gist=None, remedy=None)


def _figures(m: Measurements, challenge: Challenge) -> str:
    return f"the plain model has {m.score(challenge.best.score)} against {m.score(challenge.model_score)}"
