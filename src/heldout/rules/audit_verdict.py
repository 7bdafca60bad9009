"""From an audit's measurements to its finished record."""

from collections.abc import Sequence
from dataclasses import replace

from heldout.rules.catalog import AUDIT_RULES
from heldout.rules.gate import conclude
from heldout.rules.good.over_limit import over_limit
from heldout.rules.rule import Outcome, Rule
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.findings import SEVERITY, Finding

_GISTS_TOLD = 2
_LOW_R2 = 0.5


def judge_audit(m: Measurements) -> AuditRecord:
    rules = [*AUDIT_RULES, *([over_limit] if m.settings.limit else [])]
    judged = conclude([_told_of_sample(rule, m) for rule in rules], m, m.settings)
    if failure := m.broken.get("model"):
        judged |= {"verdict": "fail", "passed": False, "reasons": (failure, *judged["reasons"])}
    summary = f"There is no score. {failure}" if failure else _summary(m, judged["findings"])
    if judged["verdict"] == "pass" and judged["reasons"]:
        summary += f" But the gate is shut: {judged['reasons'][0].partition(':')[0].rstrip('.')}."
    return AuditRecord(
        **{name: getattr(m, name) for name in Measurements.model_fields},
        **judged,
        summary=summary,
        r2_explanation=_explain_r2(m),
    )


def _told_of_sample(rule: Rule[Measurements], m: Measurements) -> Rule[Measurements]:
    """Where a rule's counts are of a sample, it must set them against the sample's size, and say so."""
    sampled = m.sampled
    if sampled is None or set(rule.needs) <= set(sampled.exact):
        return rule
    view = m.model_copy(
        update={"split": sampled.split, "data": m.data.model_copy(update={"rows": sampled.rows})}
    )

    def judge(_: Measurements, threshold: float) -> list[Outcome]:
        return [
            o
            if o.status == "skipped"
            else replace(o, summary=f"In a sample of {sampled.rows:,} rows: {o.summary}")
            for o in rule.outcomes(view, threshold)
        ]

    return replace(rule, judge=judge)


def _summary(m: Measurements, findings: Sequence[Finding]) -> str:
    standing, is_good = _standing(m)
    alarms = sorted((f for f in findings if f.is_alarm), key=lambda f: -SEVERITY[f.status])
    if dishonest := [f.gist for f in alarms if f.status == "fail" and f.question == "honest" and f.gist]:
        return f"Do not rely on this score: {', and '.join(dishonest[:_GISTS_TOLD])}."
    if any(f.rule == "inflated-score" for f in alarms):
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
    ran = sum(f.status != "skipped" for f in findings)
    return f"{standing}. None of the {words.count(ran, 'check')} that ran raised an alarm."


def _standing(m: Measurements) -> tuple[str, bool]:
    """How the model stands against its baseline, and whether that is good news."""
    score = m.metrics.get(m.settings.metric)
    if score is None or score.value is None:
        return f"{m.metric_label} is undefined on these rows", False
    if m.baseline is None:
        name = "The typical miss" if m.settings.metric == "rmse" else m.metric_label
        return f"{name} is {m.score(score.value)}, with no baseline to compare it with", False
    gain = m.baseline.gain
    if gain.high is not None and gain.high < 0:
        return "Does worse than the baseline", False
    if gain.value < 0.01:
        return "Does no better than the baseline", False
    verb = "May beat" if gain.low is not None and gain.low <= 0 else "Beats"
    return f"{verb} the baseline by {words.percent(gain.value)}", True


def _explain_r2(m: Measurements) -> str | None:
    """R² looks poor when the test mean has moved, though the model may be far ahead of any real rival."""
    r2, rmse, baseline, flat = m.metrics.get("r2"), m.metrics.get("rmse"), m.baseline, m.flat_line
    if (
        not (r2 and rmse and baseline and flat)
        or r2.value is None
        or rmse.value is None
        or flat.constant is None
    ):
        return None
    if r2.value >= _LOW_R2 or rmse.value >= baseline.rmse:
        return None
    opening = (
        f"R² is only {r2.value:.2f} because it compares the model (RMSE {m.amount(rmse.value)}) with a flat "
        f"line at the test rows' own mean, {m.amount(flat.constant)} (RMSE {m.amount(flat.rmse)})."
    )
    if baseline.rmse < 1.1 * flat.rmse:
        return f"{opening} Most of the variation from row to row is not explained."
    return (
        f"{opening} Nobody knew that mean in advance. The real alternative, {baseline.label}, "
        f"has an RMSE of {m.amount(baseline.rmse)}."
    )
