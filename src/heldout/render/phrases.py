"""Phrases that every output form shares."""

import re

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.data import Period
from heldout.schema.metrics import METRICS, MetricName

# Control characters and direction overrides, which could repaint a terminal or reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SPLITS = {
    "random": "split at random",
    "time": "split by time",
    "group": "split by group",
    "column": "split as given",
    "given": "split as given",
}


def printable(text: str) -> str:
    """Users' text with its control characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def subject(m: Measurements) -> tuple[str, str]:
    """What was audited, and on which rows."""
    return f"{m.target} · {m.model.name}", split_sentence(m)


def split_sentence(m: Measurements) -> str:
    split = m.split
    train, test = words.count(split.train_rows, "row"), words.count(split.test_rows, "row")
    if not split.train_rows:
        return f"tested on {test}"
    if split.folds > 1:
        return f"{test} tested in {split.folds} folds, {_SPLITS[split.kind]}"
    if split.kind == "time" and split.train_period and split.test_period:
        return (
            f"trained on {m.settings.time} {period(split.train_period)} ({train}), "
            f"tested on {period(split.test_period)} ({test})"
        )
    return f"trained on {train}, tested on {split.test_rows:,}, {_SPLITS[split.kind]}"


def period(span: Period) -> str:
    if span.first == span.last:
        return span.first
    return f"{span.first} to {span.last}" if "-" in span.first else f"{span.first}–{span.last}"


def metric_rows(m: Measurements) -> list[tuple[str, str, str, str]]:
    """Label, value, interval and baseline of each metric."""

    def shown(name: MetricName, value: float | None, otherwise: str) -> str:
        return otherwise if value is None else words.score(name, value)

    return [
        (
            METRICS[name].label,
            shown(name, score.value, "undefined"),
            words.span(score.estimate, share=METRICS[name].scale == "share") if score.estimate else "",
            shown(name, score.baseline, ""),
        )
        for name, score in m.metrics.items()
    ]


def metric_caveats(m: Measurements) -> list[str]:
    return [f"{METRICS[name].label}: {score.reason}" for name, score in m.metrics.items() if score.reason]


def provenance(m: Measurements) -> list[str]:
    """Every guess, dropped row and sample."""
    samples = [f"{sample.purpose} ({sample.rows:,} of {sample.of:,} rows)" for sample in m.samples]
    drawn = [f"Random samples were used for: {'; '.join(samples)}."] if samples else []
    return [*m.data.notes, *m.model.notes, *drawn]
