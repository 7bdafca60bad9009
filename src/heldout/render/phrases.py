"""Phrases that every output form shares."""

import re
from collections.abc import Sequence

from heldout.render.blocks import Grid, Mark, Scale
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate
from heldout.schema.data import Period
from heldout.schema.slices import Slice
from heldout.schema.twins import TwinPair

# Control characters and direction overrides, which could repaint a terminal or reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_FOLDS_LISTED = 10
_SPLITS = {
    "random": "split at random",
    "time": "split by time",
    "group": "split by group",
    "space": "split by area",
    "column": "by your split column",
    "given": "from your test table",
    "folds": "by your fold column",
    "splitter": "by your splitter",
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

    return [
        (
            score.label,
            "undefined" if score.value is None else score.shown(score.value),
            score.span(score.estimate),
            "" if score.baseline is None else score.shown(score.baseline),
        )
        for score in m.metrics.values()
    ]


def folds_sentence(m: Measurements) -> str | None:
    scores = [fold.score for fold in m.folds if fold.score is not None]
    if not scores:
        return None
    if len(m.folds) > _FOLDS_LISTED:
        return (
            f"In single folds, {m.metric_label} runs from {m.score(min(scores))} to {m.score(max(scores))}."
        )
    each = ("undefined" if fold.score is None else m.score(fold.score) for fold in m.folds)
    return f"{m.metric_label} in each fold: {'; '.join(each)}."


def metric_caveats(m: Measurements) -> list[str]:
    return [f"{score.label}: {score.reason}" for score in m.metrics.values() if score.reason]


def scale(m: Measurements) -> Scale | None:
    rmse = m.metrics["rmse"] if m.metrics else None
    if rmse is None or rmse.estimate is None:
        return None
    interval = f" ({span})" if (span := words.span(rmse.estimate)) else ""
    marks = [
        Mark(
            "model", rmse.estimate.value, "0" if m.is_exact else words.number(rmse.estimate.value) + interval
        )
    ]
    if m.floor:
        marks.insert(0, Mark("floor", m.floor.rmse, f"{floor_hedge(m)} {words.rough(m.floor.rmse)}"))
    if rmse.baseline is not None:
        marks.append(Mark("baseline", rmse.baseline, words.number(rmse.baseline)))
    title = f"RMSE, {m.settings.unit}" if m.settings.unit else "RMSE"
    return Scale(title, sorted(marks, key=lambda mark: mark.value)) if len(marks) > 1 else None


def floor_hedge(m: Measurements) -> str:
    """A floor that is just the model's own score says only that nothing better was found."""
    return "at most" if m.floor and (m.floor.is_bound or m.floor.covered == 1) else "about"


def floor_sentence(m: Measurements) -> str | None:
    floor = m.floor
    if floor is None:
        return None
    rmse = words.with_unit(words.rough(floor.rmse), m.settings.unit)
    if floor.without:
        return f"Without {words.listing(floor.without)}, the best possible model would have an RMSE of about {rmse}."
    if floor_hedge(m) == "at most":
        return f"The best possible model on these columns would have an RMSE of about {rmse} or less."
    sentence = f"Even the best possible model on these columns would have an RMSE of about {rmse}."
    if floor.covered is not None:
        sentence += f" This one covers {words.percent(floor.covered)} of the way there from the baseline."
    return sentence


def cost_amount(m: Measurements, value: float) -> str:
    return words.amount(value, m.settings.cost_unit)


def cost_sentence(m: Measurements, *, brief: bool = False) -> str | None:
    cost, volume = m.cost, m.settings.volume
    if cost is None:
        return None

    def told(estimate: Estimate) -> str:
        span = "" if brief else words.span(estimate)
        return cost_amount(m, estimate.value) + (f" ({span})" if span else "")

    per = "per case" if volume == 1 else f"per {volume:,.10g} cases"
    cancels = words.number(abs(cost.net)) != words.number(cost.gross)
    sentence = f"The errors cost {told(cost.net_estimate)} {per}"
    if cancels:
        sentence += f" on balance, or {told(cost.gross_estimate)} if opposite misses do not cancel"
    if cost.baseline_gross is None or cost.baseline_net is None or brief:
        return f"{sentence}."
    gross = f", or {cost_amount(m, cost.baseline_gross)} likewise" if cancels else ""
    return f"{sentence}. The baseline's would cost {cost_amount(m, cost.baseline_net)}{gross}."


def error_parts_sentence(m: Measurements) -> str | None:
    parts = m.calibration
    if parts is None or m.errors is None or not m.errors.absolute.max:
        return None
    low, high = m.errors.range_90
    return (
        f"Nine errors in ten lie between {m.amount(low)} and {m.amount(high)}. Of the squared error, "
        f"{parts.bias_share:.0%} is bias, {parts.miscalibration_share:.0%} is miscalibration and "
        f"{parts.rest_share:.0%} is scatter."
    )


def slice_grid(m: Measurements, slices: Sequence[Slice]) -> Grid:
    def figure(value: float | None) -> str:
        return "" if value is None else words.number(value)

    priced = m.cost is not None
    rows = [
        [
            piece.label,
            f"{piece.rows:,}",
            figure(piece.rmse),
            words.span(piece.rmse_estimate) if piece.rmse_estimate else "",
            figure(piece.bias),
            "" if piece.error_share is None else words.percent(piece.error_share),
            *([figure(piece.cost_gross)] if priced else []),
        ]
        for piece in slices
    ]
    return Grid(
        ["Slice", "Rows", "RMSE", "Interval", "Bias", "Of all error", *(["Cost"] if priced else [])], rows
    )


def twin_grid(pair: TwinPair) -> Grid:
    names = list(pair.train.values)
    rows = [[n, pair.train.values[n], pair.test.values[n], "differs" * (n in pair.differing)] for n in names]
    marked = [position for position, name in enumerate(names) if name in pair.differing]
    return Grid(["Twins", f"Training, {pair.train.place}", f"Test, {pair.test.place}", ""], rows, 4, marked)


def provenance(m: Measurements) -> list[str]:
    """Every guess, dropped row and sample."""
    samples = [f"{sample.purpose} ({sample.rows:,} rows)" for sample in m.samples]
    drawn = [f"Random samples were used for: {'; '.join(samples)}."] if samples else []
    gaps = [
        f"{each.label} is empty in {words.count(each.gaps.rows, 'test row')}, so the baseline's figures, and the "
        "gain on it, are from the others."
        for each in m.baselines
        if each.gaps
    ]
    return [*m.data.notes, *_where_rows_went(m), *gaps, *m.model.notes, *drawn]


def _where_rows_went(m: Measurements) -> list[str]:
    """Only where the split's two sides do not tell all."""
    ledger = m.ledger
    if ledger is None or not (ledger.lost or ledger.unused):
        return []
    parts = {
        "dropped": sum(ledger.dropped.values()),
        "on neither side of the split": ledger.unused,
        "for training": ledger.training,
        "scored": ledger.scored,
        "left without a prediction": ledger.lost,
    }
    counts = words.listing([f"{rows:,} {fate}" for fate, rows in parts.items() if rows])
    return [f"Of the {ledger.read:,} rows that were read: {counts}."]
