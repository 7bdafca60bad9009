"""Phrases that every output form shares."""

import re

from heldout.render.blocks import Grid
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.base import Estimate
from heldout.schema.data import Period
from heldout.schema.score import MetricScore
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
    "origins": "after the history",
}


def printable(text: str) -> str:
    """Users' text with its control characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def subject(m: Measurements) -> list[str]:
    """What was audited, and on which rows."""
    form = f", read as {m.form}" * (m.form in {"scores", "labels"})
    return [f"{target_of(m)} · {m.model.name}{form}", split_sentence(m), *forecast_line(m), *task_hint(m)]


def target_of(m: Measurements) -> str:
    if m.positive is not None:
        return f"{m.target} (positive class: {m.positive})"
    return f"{m.target} ({len(m.classes)} classes)" if m.classes else m.target


def forecast_line(m: Measurements) -> list[str]:
    if (found := m.forecast) is None:
        return []
    series = f"{found.series:,} series in steps" if m.settings.series else "steps"
    reach = f"{'up to ' * bool(m.settings.origin)}{words.count(found.horizon, 'step')} ahead"
    season = f"a season of {found.season} steps" if found.season > 1 else "no season"
    return [
        f"{series} of {found.step}, predicted {reach}; {season}{'' if m.settings.season else ' was found'}"
    ]


def task_hint(m: Measurements) -> list[str]:
    hint = f"{m.target} has two values, and is scored as a number. For classes, add --task classification"
    return [hint] * m.has_two_values


def split_sentence(m: Measurements) -> str:
    split = m.split
    train, test = words.count(split.train_rows, "row"), words.count(split.test_rows, "row")
    if not split.train_rows:
        return f"tested on {test}"
    if split.folds > 1:
        return f"{test} tested in {split.folds} folds, {_SPLITS[split.kind]}"
    if split.kind in {"time", "origins"} and split.train_period and split.test_period:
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


def constant_name(score: MetricScore) -> str:
    """Which constant the metric's baseline is."""
    return "" if score.baseline is None else score.best_constant.replace("constant", "best constant")


def folds_sentence(m: Measurements) -> str | None:
    scores = [fold.score for fold in m.folds if fold.score is not None]
    if not scores or (m.backtest and m.backtest.by_fold):
        return None
    if len(m.folds) > _FOLDS_LISTED:
        return f"In single folds, {m.metric_name} runs from {m.score(min(scores))} to {m.score(max(scores))}."
    each = ("undefined" if fold.score is None else m.score(fold.score) for fold in m.folds)
    return f"{m.metric_label} in each fold: {'; '.join(each)}."


def metric_caveats(m: Measurements) -> list[str]:
    return [f"{score.label}: {score.reason}" for score in m.metrics.values() if score.reason]


def metric_axis(m: Measurements, metric: MetricScore) -> tuple[str, str | None]:
    """Its label, and its unit if it has the target's."""
    return metric.label, m.settings.unit if metric.scale == "target" else None


def is_flattered(m: Measurements) -> bool:
    trust = getattr(m, "trust", None)
    return bool(trust and trust.is_flattered)


def flattered_sentence(m: AuditRecord) -> str | None:
    """Why the figures that follow are not those of the first screen."""
    if m.trust is None or m.trust.honest is None:
        return None
    differs = " It scores other rows than the honest test, so its baseline differs too." * any(
        not m.inflation[leak].is_as_split for leak in m.trust.honest.leaks
    )
    return f"These figures are from the test as it was given, with the leak.{differs}"


def floor_hedge(m: Measurements) -> str:
    """A floor that is just the model's own score says only that nothing better was found."""
    return "at most" if m.floor and (m.floor.is_bound or m.floor.covered == 1) else "about"


def floor_figure(m: Measurements) -> str:
    """Rough, unless rounding would lift it over a score that it lies under."""
    assert m.floor is not None
    floor, rmse = m.terms.from_root(m.floor.rmse), m.metrics.get(m.terms.yardstick)
    reached = (rmse.value, rmse.baseline) if rmse else ()
    is_lifted = any(each is not None and floor <= each < float(f"{floor:.2g}") for each in reached)
    return words.number(floor) if is_lifted else words.rough(floor)


def floor_sentence(m: Measurements) -> str | None:
    floor = m.floor
    if floor is None:
        return None
    rmse = f"{m.terms.with_article} of about {words.with_unit(floor_figure(m), m.terms.unit)}"
    best = f"best possible model on these columns would have {rmse}"
    ours = m.rmse
    is_beaten = floor.model_flattered_by is not None and ours is not None and ours < floor.rmse
    if floor.without:
        without = words.listing(floor.without)
        sentence = f"Without {without}, the best possible model would have {rmse}."
        return sentence + " This one scores under that by an input that gives the answer away." * is_beaten
    if is_beaten:
        return f"On new rows, the {best}. This one scores under that, but some test rows have copies in training."
    if floor_hedge(m) == "at most":
        sentence = f"The {best} or less."
    else:
        sentence = f"Even the {best}."
        if floor.covered is not None:
            sentence += f" This one covers {words.percent(floor.covered)} of the way there from the baseline."
    return sentence + f" That floor is not estimated in {m.metric_name}." * (
        m.settings.metric != m.terms.yardstick
    )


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
    cancels = words.number(abs(cost.net)) != words.number(abs(cost.gross))
    opening = "On the flattered test, the" if is_flattered(m) else "The"
    sentence = f"{opening} errors cost {told(cost.net_estimate)} {per}"
    if cancels:
        sentence += f" on balance, or {told(cost.gross_estimate)} if opposite misses do not cancel"
    if cost.baseline_gross is None or cost.baseline_net is None or brief:
        return f"{sentence}."
    if cost.baseline_class is not None:
        blanket = f"Calling every row {cost.baseline_class}, the cheapest way with no model, would cost"
        return f"{sentence}. {blanket} {cost_amount(m, cost.baseline_net)}."
    gross = f", or {cost_amount(m, cost.baseline_gross)} likewise" if cancels else ""
    return f"{sentence}. The baseline's would cost {cost_amount(m, cost.baseline_net)}{gross}."


def effect_figure(m: Measurements, name: str) -> str:
    if (effect := m.effects.get(name)) is None:
        return ""
    size = 0 if effect.is_rounding else effect.per_sd
    if (of := effect.of_class) is None:
        return words.number(size)
    return f"{words.points(size)} of {'class ' * bool(re.fullmatch(r'[-+]?[0-9.]+', of))}{of}"


def twin_grid(pair: TwinPair) -> Grid:
    names = list(pair.train.values)
    rows = [[n, pair.train.values[n], pair.test.values[n], "differs" * (n in pair.differing)] for n in names]
    marked = [position for position, name in enumerate(names) if name in pair.differing]
    header = ["Twins", f"Training, {pair.train.place}", f"Test, {pair.test.place}", ""]
    return Grid(header, rows, 4, marked, is_small=True)


def provenance(m: Measurements) -> list[str]:
    """Every guess, dropped row and sample."""
    samples = [f"{sample.purpose} ({sample.rows:,} rows)" for sample in m.samples]
    drawn = [f"Random samples were used for: {'; '.join(samples)}."] if samples else []
    gaps = [
        f"{each.label} is empty in {words.count(each.gaps.rows, 'test row')}, so the baseline's figures, and the "
        "gain on it, are from the others."
        for each in m.baselines
        if each.gaps and each.kind == "column"
    ]
    gaps += [
        f"In {words.count(each.gaps.rows, 'test row')} the table lacks the series' earlier values, so the baseline's "
        "figures, and the gain on it, are from the others."
        for each in m.baselines
        if each.gaps and each.is_headline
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
