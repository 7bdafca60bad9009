"""From an audit's measurements to its verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.rules.gate import conclude, shut_by
from heldout.rules.not_checked import is_opaque, not_checked
from heldout.rules.on_folds import folds_view, the_folds
from heldout.rules.ranking import is_too_rare_to_gain, ranking_skill
from heldout.rules.trust import honest_score, trust_in
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import SEVERITY, Finding, Stop
from heldout.schema.trust import HonestScore, Trust

_GISTS_TOLD = 2
_FEW = 0.02
_NO_BASELINE = ", with no baseline to compare it with"
_DOUBTS = {*FLATTERED_TEST, "no-better-than-baseline", "small-test-set"}


def judge_audit(m: Measurements, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude(findings, m.settings)
    if failure := m.broken.get("model"):
        judged |= {"verdict": "fail", **shut_by(Stop(why=failure, is_told=True), *judged["stops"])}
    trust = _trust(m, findings)
    summary = f"There is no score. {failure}" if failure else _summary(m, findings, trust.honest)
    if judged["verdict"] == "pass" and judged["stops"]:
        summary += f" But the gate is shut: {_briefly(judged['stops'][0], findings)}."
    return judged | {"summary": summary, "trust": trust, "not_checked": not_checked(m, m.model)}


def _trust(m: Measurements, findings: Sequence[Finding]) -> Trust:
    if "model" in m.broken or m.metric.value is None:
        return Trust(answer="unknown", sentence="There is no score to trust.")
    return trust_in(m, findings, honest_score(m, findings), "the model", is_opaque=is_opaque(m, m.model))


def _briefly(stop: Stop, findings: Sequence[Finding]) -> str:
    status = {finding.rule: finding.status for finding in findings}.get(stop.rule or "")
    if status is None:
        return stop.why.rstrip(".")
    return f"{stop.rule} is required, but did not run" if status == "skipped" else f"{stop.rule} ({status})"


def _summary(m: Measurements, findings: Sequence[Finding], honest: HonestScore | None) -> str:
    standing, is_good = _standing(m)
    alarms = sorted((f for f in findings if f.is_alarm), key=lambda f: -SEVERITY[f.status])
    if dishonest := [f.gist for f in alarms if f.status == "fail" and f.question == "honest" and f.gist]:
        warning = f"Do not rely on this score: {', and '.join(dishonest[:_GISTS_TOLD])}."
        return f"{warning} {_honestly(m, honest)}" if honest else warning
    if honest:
        return f"{_honestly(m, honest)} {_flattered(m, honest, findings)}"
    if m.classes and any(f.rule == "no-better-than-baseline" for f in alarms):
        standing = standing.removesuffix(_NO_BASELINE)  # That alarm names what it was compared with.
    if not is_good and (cleared := _cleared_by_folds(m, alarms)):
        standing, is_good = cleared, True
    if any(f.rule in _DOUBTS for f in alarms):
        standing = standing.replace("Beats", "Seems to beat")
    # Tell one story: the first cause, then what follows from it, and only then other causes.
    causes = [f for f in alarms if f.cause is None]
    causes.sort(key=lambda cause: (-SEVERITY[cause.status], -sum(f.cause == cause.rule for f in findings)))
    story = [told for cause in causes for told in (cause, *(f for f in alarms if f.cause == cause.rule))]
    gists = [f.gist for f in story if f.gist][:_GISTS_TOLD]
    if broken := sum(f.broken for f in findings):
        gists.append(f"{words.count(broken, 'check')} broke")
    if gists and m.baseline is None:
        story_told = ", and ".join(gists)
        return f"{standing}. {'The model' + story_told[2:] if story_told.startswith('it ') else 'Also, ' + story_told}."
    if gists:
        return f"{standing}, {'but' if is_good else 'and'} {', and '.join(gists)}."
    if alarms:
        return f"{standing}."
    if accepted := sum(f.status == "accepted" for f in findings):
        return f"{standing}. No alarm stands, but {words.count(accepted, 'finding was', 'findings were')} accepted."
    ran = sum(f.status != "skipped" for f in findings)
    return f"{standing}. None of the {words.count(ran, 'check')} that ran raised an alarm."


def _honestly(m: Measurements, honest: HonestScore) -> str:
    test, score = words.opening(honest.test), f"{m.metric_name} {m.score(honest.score.value)}"
    who = "a stand-in model" if honest.stand_in else "it"
    if honest.baseline is None:
        return f"{test}, {who} scores {score}."
    return f"{test}, {who} {honest.standing}: {score} against {m.score(honest.baseline)}."


def _flattered(m: Measurements, honest: HonestScore, findings: Sequence[Finding]) -> str:
    reported = m.metric.value or 0
    why = [f.gist for f in findings if f.rule == honest.cause and f.is_alarm and f.gist]
    if m.classes and (columns := _columns_beside(m, honest)):
        why = [", and ".join([f"{words.listing(columns)} may give the answer away", *why])]
    said = [": ".join([f"The reported {m.score(reported)} is flattered", *why]) + "."]
    said += [f"Also, {f.gist}." for f in findings if f.status == "fail" and f.gist][:1]
    if broken := sum(f.broken for f in findings):
        said.append(f"{words.count(broken, 'check')} broke.")
    return " ".join(said)


def _columns_beside(m: Measurements, honest: HonestScore) -> Sequence[str]:
    """Leaking columns that the honest test leaves out, where its cause is another leak."""
    return m.inflation[honest.leaks[0]].without if honest.leaks and honest.cause != "target-leak" else ()


def _cleared_by_folds(m: Measurements, alarms: Sequence[Finding]) -> str | None:
    folds = folds_view(m)
    if folds is None or folds.baseline is None or any(f.rule == "no-better-than-baseline" for f in alarms):
        return None
    standing, is_good = _standing(folds)
    return f"{standing} on {the_folds(m)}, though not on this split" if is_good else None


def _standing(m: Measurements) -> tuple[str, bool]:
    """How the model stands against its baseline, and whether that is good news."""
    score = m.metrics.get(m.settings.metric)
    if score is None or score.value is None:
        return f"{m.metric_label} is undefined on these rows", False
    if m.baseline is None:
        return f"{m.metric_label} is {m.score(score.value)}{_NO_BASELINE}", False
    gain = m.baseline.gain
    if gain.value < 0.01 and is_too_rare_to_gain(m.baseline) and (skill := ranking_skill(m, m.baseline)):
        return f"Ranks the rows usefully ({skill}), at about the baseline's {m.metric_name}", True
    if gain.high is not None and gain.high < 0:
        return "Does worse than the baseline", False
    if gain.value < 0.01:
        return "Does no better than the baseline", False
    verb = "May beat" if gain.low is not None and gain.low <= 0 else "Beats"
    ranked = f" in {by.in_sentence}" if (by := m.baseline.ranked_by) else ""
    if m.baseline.is_headline and (gaps := m.baseline.gaps) and gaps.rows > _FEW * m.split.test_rows:
        ranked += f" in the {m.split.test_rows - gaps.rows:,} test rows that have one"
    return f"{verb} the baseline by {words.percent(gain.value)}{ranked}", True
