"""From a script's findings, and those of its audit, to a verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

from heldout.rules.gate import conclude, shut_by
from heldout.schema import words
from heldout.schema.findings import SEVERITY, Finding, Stop
from heldout.scripts.record import Traced
from heldout.scripts.score import ScriptScore


def judge_script(m: Traced, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude([*findings, *(m.audit.findings if m.audit else ())], m.settings)
    if m.score is None:
        summary = f"Nothing was checked. {m.skipped.get('score', '')}".strip()
        stops = [Stop(why=summary, is_told=True)] * (m.settings.fail_on != "never")
        return judged | {"verdict": "warn", "summary": summary, **shut_by(*stops, *judged["stops"])}
    judged |= shut_by(*judged["stops"], *_without_audit(m))
    alarms = sorted(
        (f for f in findings if f.is_alarm), key=lambda f: (f.cause is not None, -SEVERITY[f.status])
    )
    score = _with_honest(m, m.score, alarms, findings)
    return judged | {
        "score": score,
        "summary": _summary(m, score, alarms, findings),
        "not_checked": _unchecked(m),
    }


def _without_audit(m: Traced) -> Iterator[Stop]:
    if m.settings.fail_on == "never" or m.audit:
        return
    if failure := m.broken.get("audit"):
        yield Stop(why=f"The audit broke, so this is no pass: {failure}")
    elif m.settings.limit:
        yield Stop(why=f"A `limit` takes the audit, which did not run. {m.skipped.get('audit', '')}".strip())


def _with_honest(
    m: Traced, score: ScriptScore, alarms: Sequence[Finding], findings: Sequence[Finding]
) -> ScriptScore:
    """The worst figure of the leaks that stand. Only a replay that finds none vouches for the reported one."""
    damages = [damage for finding in alarms if (damage := m.damage_by(finding.rule))]
    if not damages:
        is_cleared = all(finding.status in {"pass", "note"} for finding in findings)
        return score.model_copy(update={"honest": score.reported if is_cleared else None, "is_bound": False})
    worst = (min if score.higher_is_better else max)(damages, key=lambda damage: damage.honest)
    is_partial = any(finding.cause is None and not m.damage_by(finding.rule) for finding in alarms)
    return score.model_copy(update={"honest": worst.honest, "is_bound": worst.is_bound or is_partial})


def _summary(m: Traced, score: ScriptScore, alarms: Sequence[Finding], findings: Sequence[Finding]) -> str:
    reported = f"{score.metric} {words.number(score.reported)}"
    if alarms:
        why = ", and ".join([f.gist or f.rule for f in alarms if f.cause is None][:2])
        if score.honest is None:
            return f"Do not rely on the reported {reported}: {why}."
        honest = words.number(score.honest) + " at best" * score.is_bound
        fault = "flattered" if (score.reported > score.honest) == score.higher_is_better else "wrong"
        return f"The honest {score.metric} is {honest}. The reported {words.number(score.reported)} is {fault}: {why}."
    if broken := sum(finding.broken for finding in findings):
        said = f"The script reports {reported}, but {words.count(broken, 'check')} broke."
    elif any(finding.status == "accepted" for finding in findings):
        said = f"The script reports {reported}, with a leak that was accepted."
    else:
        how = "in the script" if m.replay else "in the calls that were traced"
        said = f"No leak was found {how}. It reports {reported}."
    return f"{said} The audit: {m.audit.summary}" if m.audit else said


def _unchecked(m: Traced) -> tuple[str, ...]:
    sentences = []
    if m.replay is None:
        sentences.append(
            "Whether the test rows' answers reach the model through plain pandas, Polars or NumPy: a group's mean, "
            "a choice of columns, gaps filled by class, a rolling window."
            + " --replay finds those."
            * (not m.settings.replay)
        )
    sentences += [
        "What was done to the data before the script read it, and choices made by hand in earlier runs.",
        "Whether every input is known at the time of prediction.",
    ]
    if m.audit is None:
        sentences.append(
            f"All that the audit checks. {m.skipped.get('audit') or m.broken.get('audit', '')}".strip()
        )
    return tuple(sentences)
