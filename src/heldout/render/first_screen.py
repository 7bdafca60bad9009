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
    miss = (
        "is exact but for rounding" if record.is_exact else f"typically misses by {record.amount(rmse.value)}"
    )
    if not record.is_exact and rmse.value > _LOPSIDED * record.errors.absolute.median:
        half = record.amount(record.errors.absolute.median)
        miss = f"misses by {record.amount(rmse.value)} when large misses count extra, though half are within {half}"
    first = f"On {words.count(record.split.test_rows, 'test row')}, the prediction of {record.target} {miss}."
    if rmse.baseline is not None:
        second = f"{_baseline_name(record)} typically misses by {record.amount(rmse.baseline)}."
    elif record.flat_line:
        second = f"Guessing the average of these rows would typically miss by {record.amount(record.flat_line.rmse)}."
    else:
        second = ""
    return [sentence for sentence in (first, second, _catch(record)) if sentence]


def plain_scale(record: AuditRecord) -> Scale | None:
    scale = phrases.scale(record)
    if scale is None:
        return None
    names = {"floor": "The best possible", "model": "This model", "baseline": _baseline_name(record)}
    unit = record.settings.unit

    def text(mark: Mark) -> str:
        if mark.name == "floor":
            return f"{phrases.floor_hedge(record)} {words.with_unit(words.rough(mark.value), unit)}"
        return record.amount(0 if mark.name == "model" and record.is_exact else mark.value)

    marks = [Mark(mark.name, mark.value, text(mark), names[mark.name]) for mark in scale.marks]
    return Scale("The typical miss; shorter is better", marks)


def _baseline_name(record: AuditRecord) -> str:
    column = record.settings.baseline
    return f"Today's practice ({column})" if column else "Always guessing the average"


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
        return f"The test flatters the model: in a fair one, its misses are about {size}."
    if found := shown.get("biased-errors"):
        return found.summary
    assert record.errors is not None
    low, high = record.errors.range_90
    if low < 0 < high:
        return f"Nine predictions in ten are between {record.amount(-low)} too high and {record.amount(high)} too low."
    return f"Half of the predictions are within {record.amount(record.errors.absolute.median)}."
