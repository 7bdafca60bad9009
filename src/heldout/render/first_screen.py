"""The top of an audit's page, in words that need no statistics course."""

from heldout.render import phrases
from heldout.render.blocks import Mark, Scale
from heldout.schema import words
from heldout.schema.audit import AuditRecord

_LOPSIDED = 3  # RMSE over the median miss, which is 1.5 for normal errors; beyond it, the RMSE is not typical


def plain_sentences(record: AuditRecord) -> list[str]:
    rmse = record.metrics["rmse"] if record.metrics else None
    if rmse is None or rmse.value is None or record.errors is None:
        return ["The model gave no predictions to score. The checks that need only the data are below."]
    figures = (
        _in_rmse(record, rmse.value, rmse.baseline)
        if record.settings.metric == "rmse"
        else _in_metric(record)
    )
    return [sentence for sentence in (*figures, _catch(record)) if sentence]


def _in_rmse(record: AuditRecord, rmse: float, baseline: float | None) -> tuple[str, str]:
    assert record.errors is not None
    miss = "is exact but for rounding" if record.is_exact else f"typically misses by {record.amount(rmse)}"
    if not record.is_exact and rmse > _LOPSIDED * record.errors.absolute.median:
        half = record.amount(record.errors.absolute.median)
        miss = f"misses by {record.amount(rmse)} when large misses count extra, though half are within {half}"
    first = f"On {words.count(record.split.test_rows, 'test row')}, the prediction of {record.target} {miss}."
    if baseline is not None:
        second = f"{_baseline_name(record)} typically misses by {record.amount(baseline)}."
    elif record.flat_line:
        second = f"Guessing the average of these rows would typically miss by {record.amount(record.flat_line.rmse)}."
    else:
        second = ""
    return first, second


def _in_metric(record: AuditRecord) -> tuple[str, str]:
    score, rows = record.metric, words.count(record.split.test_rows, "test row")
    if score.value is None:
        return f"{score.label} has no value on these {rows}.", score.reason or ""
    value = record.score(0 if phrases.is_all_but_zero(record) else score.value)
    first = f"On {rows}, the prediction of {record.target} scores {value} in {score.label}."
    if score.baseline is not None:
        second = f"{_baseline_name(record)} scores {record.score(score.baseline)}."
    elif record.flat_line:
        second = f"Guessing the average of these rows would score {record.score(record.flat_line.score)}."
    else:
        second = ""
    return f"{first} {score.meaning.format(value)}".strip(), second


def plain_scale(record: AuditRecord) -> Scale | None:
    scale = phrases.scale(record)
    if scale is None:
        return None
    names = {"floor": "The best possible", "model": "This model", "baseline": _baseline_name(record)}
    unit = record.settings.unit

    def text(mark: Mark) -> str:
        if mark.name == "floor":
            return f"{phrases.floor_hedge(record)} {words.with_unit(phrases.floor_figure(record), unit)}"
        return record.score(0 if mark.name == "model" and phrases.is_all_but_zero(record) else mark.value)

    marks = [Mark(mark.name, mark.value, text(mark), names[mark.name]) for mark in scale.marks]
    return Scale(phrases.scale_caption(record), marks)


def _baseline_name(record: AuditRecord) -> str:
    column = record.settings.baseline
    constant = phrases.constant_name(record.metric)
    guess = "average" if constant == "mean" else constant
    return f"Today's practice ({column})" if column else f"Always guessing the {guess}"


def _catch(record: AuditRecord) -> str:
    """The one thing that most qualifies the two figures."""
    shown = {finding.rule: finding for finding in record.findings if finding.is_alarm}
    if (found := shown.get("inflated-score")) and (hidden := found.observed):
        if hidden > 0.99:
            return "That is too good to be true: nearly all of it comes from a flaw in the test."
        times = 1 / (1 - hidden)
        size = (
            f"{words.number(times, 2)} times as large" if times >= 2 else f"{words.percent(times - 1)} larger"
        )
        if found.cause == "neighbours-across-split":
            return f"In areas that it has not seen, its misses are about {size}."
        return f"The test flatters the model: in a fair one, its misses are about {size}."
    if found := shown.get("biased-errors"):
        return found.summary
    assert record.errors is not None
    low, high = record.errors.range_90
    if low < 0 < high:
        return f"Nine predictions in ten are between {record.amount(-low)} too high and {record.amount(high)} too low."
    return f"Half of the predictions are within {record.amount(record.errors.absolute.median)}."
