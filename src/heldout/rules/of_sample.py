"""Rules whose measurements come from the sample of partitioned data."""

from dataclasses import replace

from heldout.rules.rule import Outcome, Rule
from heldout.schema.audit import Measurements


def told_of_sample(rule: Rule[Measurements], m: Measurements) -> Rule[Measurements]:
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
