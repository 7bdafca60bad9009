"""From a comparison's measurements to a decision."""

import math

from heldout.rules.catalog import COMPARE_RULES
from heldout.rules.gate import conclude
from heldout.rules.good.over_limit import over_limit
from heldout.schema import words
from heldout.schema.compare import CompareRecord, Comparison

# An interval reaches 1.96 standard errors; a gain of 2.8 is found four times in five.
_FOR_POWER = 2.8 / 1.96
_SMALLEST_GAIN_OF_INTEREST = 0.01


def judge_comparison(m: Comparison) -> CompareRecord:
    judged = conclude([*COMPARE_RULES, *([over_limit] if m.settings.limit else [])], m, m.settings)
    sentence, is_real, rows_needed = _gain(m)
    dishonest = [f for f in judged["findings"] if f.question == "honest" and (f.status == "fail" or f.broken)]
    if dishonest:
        summary = f"The comparison cannot be relied on: {dishonest[0].gist or 'a check broke'}."
    elif is_real and judged["reasons"]:
        summary = f"{sentence} But the gate is shut."
    else:
        summary = sentence
    promote = is_real and not dishonest and not judged["reasons"]
    reasons = (*judged["reasons"], *([] if is_real else [sentence]))
    judged |= {"passed": promote, "reasons": () if promote else reasons or (summary,)}
    return CompareRecord(
        **{name: getattr(m, name) for name in Comparison.model_fields},
        **judged,
        summary=summary,
        decision="promote" if promote else "keep",
        rows_needed=rows_needed,
    )


def _gain(m: Comparison) -> tuple[str, bool, int | None]:
    """The difference in words, whether it is a real gain, and the rows needed if it is too close to call."""
    difference, margin = m.difference, m.standing.margin
    champion, challenger = m.standing.champion.value, m.standing.challenger.value
    scores = f"{m.quantity} {m.figure(challenger)} against {m.figure(champion)}"
    if difference.low is None or difference.high is None:
        return f"The test rows are all one group, which cannot tell the models apart: {scores}.", False, None
    least, most = sorted((m.direction * difference.low, m.direction * difference.high))
    rounding = 1e-9 * abs(champion)
    if least > margin + rounding:
        return f"The challenger is better, beyond chance: {scores}.", True, None
    if most < -rounding:
        return f"The challenger is worse: {scores}.", False, None
    if most <= margin + rounding:
        how = f"not better by the margin of {m.figure(margin)}" if margin else "no better"
        return f"The challenger is {how}: {scores}.", False, None
    lead = max(m.direction * difference.value - margin, _SMALLEST_GAIN_OF_INTEREST * abs(champion), 1e-300)
    needed = math.ceil(m.split.test_rows * max(1.0, min(_FOR_POWER * (most - least) / 2 / lead, 1e6)) ** 2)
    summary = (
        f"Too close to call: {scores}. It would take about {words.rough(needed)} test rows to show a gain"
    )
    return f"{summary} of {m.figure(margin + lead)}.", False, needed
