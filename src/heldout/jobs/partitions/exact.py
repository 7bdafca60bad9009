"""Finish: put figures from every row in place of the sample's."""

from typing import Any, TypeVar

from heldout.jobs.partitions.scores import Questions, Scores
from heldout.jobs.partitions.totals import Totals
from heldout.measure.study import estimate
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Record
from heldout.schema.cost import Cost
from heldout.schema.errors import Errors
from heldout.schema.metrics import METRICS, MetricName, as_error
from heldout.schema.score import Baseline, MetricScore
from heldout.schema.slices import Slice
from heldout.stats.intervals import Interval

R = TypeVar("R", bound=Record)


def exact_fields(sampled: Measurements, scores: Scores, questions: Questions) -> dict[str, Any]:
    """Medians and quantiles cannot be summed, so they stay the sample's."""
    totals, volume = scores.overall, sampled.settings.volume
    slices = [
        _slice(piece, own, totals, volume) for piece, own in zip(questions.slices, scores.slices, strict=True)
    ]
    earlier, tied, later = scores.order
    return {
        "metrics": {name: _metric(name, score, totals) for name, score in sampled.metrics.items()},
        "baselines": tuple(_baseline(sampled, baseline, totals, questions) for baseline in sampled.baselines),
        "errors": sampled.errors and _errors(sampled.errors, scores),
        "cost": sampled.cost and _cost(totals, volume),
        "slices": tuple(slices[: len(sampled.slices)]),
        "named_slices": tuple(slices[len(sampled.slices) :]),
        "chronology": sampled.chronology
        and _with(sampled.chronology, earlier=earlier, tied=tied, later=later),
    }


def _with(record: R, **changes: Any) -> R:
    return record.model_validate(dict(record) | changes)


def _ends(name: str, interval: Interval) -> dict[str, float | None]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def _metric(name: MetricName, sampled: MetricScore, totals: Totals) -> MetricScore:
    if name == "medae":
        return sampled
    if (score := totals.score(name)) is None:
        return MetricScore(value=None, reason=sampled.reason or "It is undefined for some of the test rows.")
    baseline = totals.score(name, "baseline ") if totals.has("baseline mse") else None
    zeros = round(totals.total("zeros")) if name == "mape" else 0
    reason = f"Leaves out {words.count(zeros, 'row')} whose actual value is 0." if zeros else None
    return MetricScore(
        **score._asdict(), baseline=baseline and baseline.value, reason=reason, rows_left_out=zeros
    )


def _baseline(sampled: Measurements, baseline: Baseline, totals: Totals, questions: Questions) -> Baseline:
    metric = sampled.settings.metric
    is_squared = as_error(metric) in {"rmse", "mse"}
    if baseline.kind == "flat":
        variance = totals.flat.sum() / totals.total("weight")
        baseline = _with(baseline, constant=questions.centre + totals.mean("centred"), rmse=variance**0.5)
        if not is_squared:
            return baseline
        score = {"rmse": variance**0.5, "mse": variance}.get(metric, 0.0)
        return _with(baseline, score=score, gain=estimate(totals.gain(as_error(metric), "flat ")))
    theirs, ours = (
        totals.score(metric, "baseline ") if baseline == sampled.baseline else None,
        totals.score(metric),
    )
    if theirs is None or ours is None:
        return baseline
    gain = (
        Interval(1 - ours.value / theirs.value if theirs.value else 0.0)
        if metric == "max_error"
        else totals.gain(as_error(metric), "baseline ")
    )
    rmse = totals.mean("baseline mse") ** 0.5 if is_squared or baseline.kind == "column" else baseline.rmse
    constant = questions.constants[metric] if baseline.kind == "constant" else None
    return _with(baseline, score=theirs.value, gain=estimate(gain), rmse=rmse, constant=constant)


def _errors(sampled: Errors, scores: Scores) -> Errors:
    totals, highest = scores.overall, scores.overall.highest
    return _with(
        sampled,
        **_ends("bias", totals.interval("error")),
        bias_share=totals.mean("error") ** 2 / totals.mean("mse") if totals.mean("mse") else 0.0,
        under_share=totals.mean("under"),
        over_share=totals.mean("over"),
        absolute=_with(sampled.absolute, max=highest["max_error"]),
        signed=_with(sampled.signed, min=-highest["-error"], max=highest["error"]),
        relative=sampled.relative
        and _with(sampled.relative, min=-highest["-relative"], max=highest["relative"]),
        worst=scores.worst,
    )


def _cost(totals: Totals, volume: float) -> Cost:
    figures: dict[str, Any] = {}
    for name in ("net", "gross"):
        figures |= _ends(name, totals.interval(name).scaled(volume))
        figures[f"baseline_{name}"] = (
            volume * totals.mean(f"baseline {name}") if totals.has("baseline net") else None
        )
    if totals.has("baseline net"):
        figures["saving"] = estimate(totals.interval("baseline gross", minus="gross").scaled(volume))
    return Cost(**figures)


def _slice(sampled: Slice, own: Totals, overall: Totals, volume: float) -> Slice:
    rmse = own.score("rmse") if own.rows else None
    if rmse is None:
        return sampled
    metrics = {name: (score := own.score(name)) and score.value for name in METRICS}
    figures: dict[str, Any] = {"rows": own.rows, "metrics": metrics | {"medae": sampled.metrics.get("medae")}}
    figures |= _ends("rmse", rmse) | _ends("bias", own.interval("error"))
    weight, squares, errors = (overall.total(term) - own.total(term) for term in ("weight", "mse", "error"))
    figures["row_share"] = own.total("weight") / overall.total("weight")
    figures["error_share"] = own.total("mse") / overall.total("mse") if own.total("mse") else 0.0
    if own.rows < overall.rows:
        figures |= {"other_rmse": (max(squares, 0) / weight) ** 0.5, "other_bias": errors / weight}
    if own.has("net"):
        figures |= {"cost_net": volume * own.mean("net"), "cost_gross": volume * own.mean("gross")}
    return _with(sampled, **figures)
