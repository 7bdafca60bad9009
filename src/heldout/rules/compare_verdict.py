"""From a comparison's measurements to a decision."""

import math
from collections.abc import Sequence
from typing import Any

from heldout.rules.gate import conclude, shut_by
from heldout.rules.honest.damage import sways
from heldout.rules.not_checked import is_opaque, not_checked
from heldout.rules.trust import trust_in, with_standing, without_leak
from heldout.schema import words
from heldout.schema.compare import Comparison, Retrial
from heldout.schema.findings import Finding, Stop
from heldout.schema.trust import HonestScore

# An interval reaches 1.96 standard errors; a gain of 2.8 is found four times in five.
_FOR_POWER = 2.8 / 1.96
_SMALLEST_GAIN_OF_INTEREST = 0.01


def judge_comparison(m: Comparison, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude(findings, m.settings)
    sentence, is_real, rows_needed = _gain(m)
    dishonest = [f for f in findings if f.question == "honest" and (f.status == "fail" or f.broken)]
    trial = _honest_trial(m, findings)
    honest = _honest_scores(m, trial) if trial else None
    if dishonest:
        summary = f"The comparison cannot be relied on: {dishonest[0].gist or 'a check broke'}."
    elif trial and honest:
        summary = _honest_summary(m, trial, honest, is_real=is_real) + " But the gate is shut." * bool(
            is_real and judged["reasons"]
        )
    elif is_real and judged["reasons"]:
        summary = f"{sentence} But the gate is shut."
    elif doubts := [
        f.gist
        for f in findings
        if f.is_alarm and (f.rule == "unproven-gain" or (is_real and f.rule == "trained-on-test"))
    ]:
        summary = f"{sentence} But {doubts[0]}."
    else:
        summary = sentence
    summary += _against_the_baseline(m, honest) if honest else ""
    stops = [*judged["stops"], *([] if is_real else [Stop(why=sentence, is_told=not (dishonest or honest))])]
    if dishonest and not stops:
        stops.append(Stop(why=summary, is_told=True))
    decision = "keep" if stops else "promote"
    fields = {
        "decision": decision,
        "rows_needed": rows_needed,
        "trust": trust_in(m, findings, honest, "either model", is_opaque=is_opaque(m, m.model, m.champion)),
        "not_checked": not_checked(m, m.model, m.champion),
    }
    return judged | shut_by(*stops) | fields | {"summary": summary + _refitted(m)}


def _honest_trial(m: Comparison, findings: Sequence[Finding]) -> Retrial | None:
    """Of the leaks that sway a score and are not accepted, the one without which the challenger fares worst."""
    status = {finding.rule: finding.status for finding in findings}
    trials = [
        trial
        for trial in m.retrials
        if trial.difference
        and any(sways(m, leak) and status.get(leak.cause) != "accepted" for leak in trial.leak)
    ]
    return min(
        trials, key=lambda trial: m.lead(trial.difference or m.difference) or (-math.inf,), default=None
    )


def _honest_scores(m: Comparison, trial: Retrial) -> HonestScore:
    assert trial.standing is not None
    scores: dict[str, Any] = {"score": trial.standing.challenger, "champion": trial.standing.champion}
    scores["difference"] = trial.difference
    if m.settings.decide_by == "cost":
        scores["baseline"] = None
    return with_standing(m, without_leak(m, trial.leak[0]).model_copy(update=scores))


def _honest_summary(m: Comparison, trial: Retrial, honest: HonestScore, *, is_real: bool) -> str:
    assert trial.standing is not None
    assert trial.difference is not None
    scores = m.against(trial.standing.challenger.value, trial.standing.champion.value)
    if not m.is_better(trial.standing, trial.difference):
        return f"{words.opening(honest.test)}, the challenger is not surely better: {scores}."
    better = f"{words.opening(honest.test)}, the challenger is better, beyond chance: {scores}."
    return better if is_real else f"{better} But it does not win on the split as given, which has a leak."


def _against_the_baseline(m: Comparison, honest: HonestScore) -> str:
    if honest.baseline is None or honest.champion is None or honest.beats_baseline:
        return ""
    theirs = with_standing(m, honest.model_copy(update={"score": honest.champion}))
    who = "the challenger does not beat" if theirs.beats_baseline else "neither model beats"
    return f" There, {who} {honest.rival}, which has {m.score(honest.baseline)}."


def _refitted(m: Comparison) -> str:
    """Two fits of one kind of model become the same model, so this must be among the first things read."""
    sides = [side for side, info in (("champion", m.champion), ("challenger", m.model)) if info.was_refitted]
    if not sides:
        return ""
    subject = "Both were" if len(sides) == 2 else f"The {sides[0]} was"
    return f" {subject} refitted on the training rows; refit=False (--no-refit) compares them as they stand."


def _gain(m: Comparison) -> tuple[str, bool, int | None]:
    """The difference in words, whether it is a real gain, and the rows needed if it is too close to call."""
    difference, margin = m.difference, m.standing.margin
    champion, challenger = m.standing.champion.value, m.standing.challenger.value
    scores, rounding = m.against(challenger, champion), m.standing.rounding
    if (lead := m.lead(difference)) is None:
        return f"The test rows are all one group, which cannot tell the models apart: {scores}.", False, None
    least, most = lead
    if m.is_better(m.standing, difference):
        return f"The challenger is better, beyond chance: {scores}.", True, None
    if most < -rounding:
        return f"The challenger is worse: {scores}.", False, None
    if most <= margin + rounding:
        how = f"not better by the margin of {m.gap(margin)}" if margin else "no better"
        return f"The challenger is {how}: {scores}.", False, None
    gain = max(m.direction * difference.value - margin, _SMALLEST_GAIN_OF_INTEREST * abs(champion), 1e-300)
    needed = math.ceil(
        (m.paired_rows or m.split.test_rows) * max(1.0, min(_FOR_POWER * (most - least) / 2 / gain, 1e6)) ** 2
    )
    summary = (
        f"Too close to call: {scores}. It would take about {words.rough(needed)} test rows to show a gain"
    )
    return f"{summary} of {m.gap(margin + gain)}.", False, needed
