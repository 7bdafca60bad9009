"""The answer to "can I trust this score?", and the honest score where a leak flatters it."""

from collections.abc import Sequence

from heldout.rules.honest.damage import leak_columns, whole_honest_test
from heldout.rules.honest.inflated_score import flattering, harmful
from heldout.rules.overrides import Overrides, accepted_rule
from heldout.rules.rule import Outcome
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import SEVERITY, Finding
from heldout.schema.honesty import Inflation
from heldout.schema.trust import HonestScore, Trust

_NO_GAIN = 0.01  # of the baseline's score


def honest_score(m: Measurements, findings: Sequence[Finding]) -> HonestScore | None:
    """The worst of them. One that is no worse than the headline is not put in its place."""
    found = []
    if leaks := _standing_leaks(m, findings):
        positions = tuple(map(m.inflation.index, leaks))
        found.append(without_leak(m, leaks[0]).model_copy(update={"leaks": positions}))
    refits = m.exposure and m.exposure.refits
    if refits and refits.score and any(f.rule == "trained-on-test" and f.status == "fail" for f in findings):
        test, cause = "when fitted on the training rows alone", "trained-on-test"
        found.append(
            HonestScore(
                score=refits.score,
                test=test,
                cause=cause,
                baseline=m.metric.baseline,
                practice=m.settings.baseline,
                naive=m.naive,
            )
        )
    found = [
        each for each in found if each.stand_in or m.metric.is_worse(each.score.value, m.metric.value or 0)
    ]
    worst = min if m.metric.higher_is_better else max
    return with_standing(m, worst(found, key=lambda honest: honest.score.value)) if found else None


def _standing_leaks(m: Measurements, findings: Sequence[Finding]) -> list[Inflation]:
    """Accepting that the score is inflated does not accept the leak that inflates it."""
    alarms, overrides = {finding.rule for finding in findings if finding.is_alarm}, Overrides(m.settings)
    told = flattering(m) if "inflated-score" in alarms else []

    def stands(leak: Inflation) -> bool:
        outcome = overrides.accepted(leak.cause, Outcome("warn", "", leak_columns(leak)))
        return leak in told or (leak.cause in alarms and outcome.status == "warn")

    return list(filter(stands, harmful(m)))


def without_leak(m: Measurements, leak: Inflation) -> HonestScore:
    return HonestScore(
        score=leak.honest_estimate,
        test=whole_honest_test(leak),
        cause=leak.cause,
        baseline=leak.to_beat,
        practice=None if leak.practice is None else m.settings.baseline,
        naive=None if leak.practice is None else m.naive,
        stand_in=leak.stand_in,
    )


def with_standing(m: Measurements, honest: HonestScore) -> HonestScore:
    if honest.baseline is None:
        return honest
    standing, beats = _standing(m, honest, honest.baseline)
    return honest.model_copy(update={"standing": standing, "beats_baseline": beats})


def _standing(m: Measurements, honest: HonestScore, baseline: float) -> tuple[str, bool]:
    score, rival = honest.score, honest.rival
    best, worst = (score.high, score.low) if m.metric.higher_is_better else (score.low, score.high)
    if best is not None and m.metric.is_worse(best, baseline):
        return f"does worse than {rival}", False
    if m.metric.is_worse(score.value, baseline) or abs(score.value - baseline) <= _NO_GAIN * abs(baseline):
        return f"does no better than {rival}", False
    is_sure = worst is None or m.metric.is_worse(baseline, worst)
    return f"{'beats' if is_sure else 'may beat'} {rival}", True


def trust_in(
    m: Measurements, findings: Sequence[Finding], honest: HonestScore | None, who: str, *, is_opaque: bool
) -> Trust:
    """From the checks of honesty alone: a score can be poor, and true. An opaque model is known by its predictions."""
    checks = [finding for finding in findings if finding.question == "honest"]
    alarms = sorted((f for f in checks if f.is_alarm), key=lambda f: -SEVERITY[f.status])
    failed = bool(alarms) and alarms[0].status == "fail"
    if honest and not failed and (condition := _condition(alarms, honest)):
        return Trust(answer="partly", sentence=condition, is_flattered=True, honest=honest)
    if honest:
        sentence = "No." if failed or honest.test.startswith("without") else f"No, not {honest.test}."
        return Trust(answer="no", sentence=sentence, is_flattered=True, honest=honest)
    if failed:
        return Trust(answer="no", sentence=f"No: {_gist(alarms[0])}.", is_flattered=True)
    if doubts := [f for f in alarms if f.rule in {*FLATTERED_TEST, "lost-rows", "unproven-gain"}]:
        return Trust(answer="unknown", sentence=f"Not yet: {_gist(doubts[0])}.", is_flattered=True)
    if broken := [finding.rule for finding in checks if finding.broken]:
        return Trust(answer="unknown", sentence=f"Cannot tell: {words.listing(broken)} broke.")
    if not m.split.train_rows:
        return Trust(
            answer="unknown",
            sentence=f"Cannot tell whether {who} has seen these rows: no training rows were given.",
        )
    if accepted := [finding.rule for finding in checks if finding.status == "accepted"]:
        return Trust(answer="partly", sentence=_despite(m, accepted))
    if caveats := [*alarms, *(f for f in findings if f.rule == "small-test-set" and f.is_alarm)]:
        return Trust(answer="partly", sentence=f"Only roughly: {_gist(caveats[0])}.")
    if any(f.rule == "inflated-score" and f.status == "skipped" for f in checks):
        return Trust(answer="unknown", sentence="Cannot tell: the harm of leaks could not be measured.")
    if is_opaque:
        unseen = "Only if the test rows were kept out of training, which predictions alone cannot show."
        return Trust(answer="partly", sentence=unseen)
    return Trust(answer="yes", sentence=f"Yes. Nothing in the data shows that {who} had help with the test.")


def _despite(m: Measurements, accepted: Sequence[str]) -> str:
    reasons = dict.fromkeys(
        why for entry, why in m.settings.accept.items() if accepted_rule(entry) in accepted
    )
    said = f'Only if the reason for accepting {accepted[0]} holds: "{"; ".join(reasons)}".'
    if leaks := harmful(m):
        honest = with_standing(m, without_leak(m, leaks[0]))
        scores = f"{m.metric_name} {m.score(honest.score.value)} against {m.score(honest.baseline or 0)}"
        return f"{said} {words.opening(honest.test)}, it {honest.standing}: {scores}."
    return said


def _condition(alarms: Sequence[Finding], honest: HonestScore) -> str | None:
    """Under which the headline score holds, where no data can tell whether it is met."""
    leaks = [f for f in alarms if f.rule in FLATTERED_TEST and f.rule != "inflated-score"]
    if [f.rule for f in leaks] != [honest.cause]:
        return None
    if honest.cause == "neighbours-across-split":
        return "Only for the areas that it was trained on."
    if honest.cause == "target-leak":
        names = leaks[0].columns
        return f"Only if {words.listing(names)} {'is' if len(names) == 1 else 'are'} known at the time of prediction."
    return None


def _gist(finding: Finding) -> str:
    return finding.gist or f"{finding.rule} raised an alarm"
