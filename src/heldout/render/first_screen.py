"""The top of a report, in words that need no statistics course."""

import math

from heldout.render import phrases
from heldout.render.blocks import Answer, Mark, Scale
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.base import Estimate
from heldout.schema.trust import HonestScore, Trust

_RMSE = "RMSE is an average of the misses in which large ones count extra."
_CONSTANTS = {
    "mean": "average",
    "median": "middle value",
    "prevalence": "usual share of each class",
    "majority class": "commonest class",
}
BLANKETS = {"positive class": "calling every row positive"}  # constants that owe nothing to the training rows
_OF_RANKS = {"auc", "average_precision"}
_UNLESS = {"neighbours-across-split": "except in known areas", "target-leak": "unless known in time"}


def answer(record: AuditRecord) -> list[Answer]:
    trust, score = record.trust, record.metric.estimate
    if trust is None:
        return []
    if trust.honest:
        detail = _plan(record, trust.honest, is_conditional=not trust.is_void)
    elif score is None or trust.is_flattered:
        detail = ""
    else:
        rows = words.count(record.split.test_rows, "test row")
        detail = f"{record.metric_label} is {record.score(score.value)} on {rows}{_reach(record, score)}."
    return [Answer("Can I trust this score?", trust.answer, trust.sentence, detail)]


def _plan(m: Measurements, honest: HonestScore, *, is_conditional: bool) -> str:
    verb = "expect" if honest.beats_baseline is False else "plan with"
    opening = f"Otherwise {verb}" if is_conditional else verb.capitalize()
    said = f"{opening} {m.metric_name} {m.score(honest.score.value)}{_reach(m, honest.score)}."
    if honest.stand_in:
        return f"{said} That is from {honest.stand_in}, as the model cannot be refitted."
    return said + " For that use, do not ship it." * (honest.beats_baseline is False)


def _reach(m: Measurements, score: Estimate) -> str:
    unit = m.settings.unit if m.metric.scale == "target" else None
    if not (span := m.metric.span(score)):
        return ""
    return f" (it could be anywhere from {' to '.join(words.with_unit(end, unit) for end in span.split(' to '))})"


def plain_sentences(record: AuditRecord, singly: str | None) -> list[str]:
    """What the bars mean, and what single predictions are like."""
    if not record.has_score:
        return ["The model gave no predictions to score. The checks that need only the data are below."]
    score, honest = record.metric, record.trust and record.trust.honest
    if score.value is None:
        return [f"{score.label} has no value on these rows. {score.reason or ''}".strip()]
    said = [meaning(record, honest.score.value if honest else score.value)]
    if honest and honest.baseline is not None:
        said.append(_what_the_baseline_is(record, honest))
    elif score.baseline is not None:
        said.append(_what_the_baseline_is(record))
    elif record.flat_line:
        middle = "quantile" if record.settings.quantile else "average"
        guess = _baseline_name(record) if record.classes else f"guessing the {middle} of these rows"
        said.append(f"{guess.capitalize()} would score {record.score(record.flat_line.score)}.")
    return [" ".join(filter(None, said)), *([singly] if singly and not phrases.is_flattered(record) else [])]


def meaning(m: Measurements, value: float) -> str:
    return _RMSE if m.settings.metric == "rmse" else m.metric.meaning.format(m.score(value))


def _what_the_baseline_is(m: Measurements, honest: HonestScore | None = None) -> str:
    return f"The baseline is the score with no model: {_baseline_name(m, honest)}."


def _baseline_name(m: Measurements, honest: HonestScore | None = None) -> str:
    """That of the honest test, or else of the headline."""
    column, naive = (honest.practice, honest.naive) if honest else (m.settings.baseline, m.naive)
    if column:
        return f"today's practice ({column})"
    if naive:
        return naive
    if m.settings.metric == "pinball":
        return f"always guessing the {m.metric.best_constant}"
    if m.classes and m.settings.metric in _OF_RANKS:
        return "ranking all rows alike"
    constant = _CONSTANTS.get(m.metric.best_constant, "same class" if m.classes else "same value")
    return BLANKETS.get(m.metric.best_constant, f"always guessing the {constant}")


def scale(record: AuditRecord, *, with_unit: bool = False) -> Scale | None:
    """The honest score leads. A flattered one is marked, and never stands beside the best possible."""
    score, trust = record.metric.estimate, record.trust
    if score is None:
        return None
    metric, unit = record.metric, record.settings.unit if with_unit else None

    def mark(name: str, label: str, found: Estimate) -> Mark:
        span = "" if with_unit else metric.span(found)
        return Mark(
            name, found.value, metric.shown(found.value, unit) + (f" ({span})" if span else ""), label
        )

    def baseline(value: float | None, honest: HonestScore | None = None) -> list[Mark]:
        label = f"Baseline: {_baseline_name(record, honest)}"
        return [] if value is None else [mark("baseline", label, Estimate(value=value))]

    if trust and (honest := trust.honest):
        who = "A stand-in model" if honest.stand_in else "This model"
        marks = [
            mark("honest", f"{who}, {honest.test}", honest.score),
            *baseline(honest.baseline, honest),
            mark("flattered", f"As reported: {flaw(trust)}", Estimate(value=score.value)),
        ]
    elif trust and trust.is_flattered:
        reported = mark("flattered", f"As reported: {flaw(trust)}", score)
        marks = [reported, *baseline(metric.baseline)]
    else:
        has_accepted = any(f.question == "honest" and f.status == "accepted" for f in record.findings)
        marks = [mark("model", "This model", score), *baseline(metric.baseline)]
        marks = sorted(
            [*(_floor(record, marks, unit) if not has_accepted else []), *marks], key=lambda each: each.value
        )
    if len(marks) < 2:
        return None
    title = ", ".join(
        filter(None, [*phrases.metric_axis(record, metric), "higher is better" * metric.higher_is_better])
    )
    return Scale(caption(record.metric_label, metric.higher_is_better) if with_unit else title, marks)


def flaw(trust: Trust) -> str:
    if trust.honest:
        return "flattered" if trust.is_void else f"flattered, {_UNLESS[trust.honest.cause]}"
    return "not to be relied on" if trust.is_void else "in doubt"


def caption(quantity: str, higher_is_better: bool) -> str:
    return f"{quantity}: {'longer' if higher_is_better else 'shorter'} is better"


def _floor(m: Measurements, marks: list[Mark], unit: str | None) -> list[Mark]:
    """It is in the task's yardstick. Above another mark it takes a reason, for which a bar has no room."""
    if m.floor is None or m.settings.metric != m.terms.yardstick:
        return []
    floor = m.terms.from_root(m.floor.rmse)
    if any(floor >= mark.value or math.isclose(floor, mark.value) for mark in marks):
        return []
    text = f"{phrases.floor_hedge(m)} {words.with_unit(phrases.floor_figure(m), unit and m.terms.unit)}"
    return [Mark("floor", floor, text, "The best that any model could do")]
