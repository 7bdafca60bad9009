"""From a comparison's measurements to a decision."""

import math
from collections.abc import Sequence
from typing import Any

from heldout.rules.gate import conclude, shut_by
from heldout.schema import words
from heldout.schema.compare import Comparison
from heldout.schema.findings import Finding, Stop

# An interval reaches 1.96 standard errors; a gain of 2.8 is found four times in five.
_FOR_POWER = 2.8 / 1.96
_SMALLEST_GAIN_OF_INTEREST = 0.01


def judge_comparison(m: Comparison, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude(findings, m.settings)
    sentence, is_real, rows_needed = _gain(m)
    dishonest = [f for f in findings if f.question == "honest" and (f.status == "fail" or f.broken)]
    if dishonest:
        summary = f"The comparison cannot be relied on: {dishonest[0].gist or 'a check broke'}."
    elif is_real and judged["reasons"]:
        summary = f"{sentence} But the gate is shut."
    else:
        summary = sentence
    stops = [*judged["stops"], *([] if is_real else [Stop(why=sentence, is_told=not dishonest)])]
    if dishonest and not stops:
        stops.append(Stop(why=summary, is_told=True))
    decision = "keep" if stops else "promote"
    return judged | shut_by(*stops) | {"summary": summary, "decision": decision, "rows_needed": rows_needed}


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
