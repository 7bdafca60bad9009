from heldout.rules.evidence import surely_below
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.score import Baseline

# A gain that the test rows cannot rule out is worth waiting for only above this.
_WORTH_WAITING_FOR = 0.05


@rule(
    "good",
    needs=["baselines"],
    reads=["metrics", "calibration"],
    quantity="share of the baseline's error removed",
    threshold=0.01,
)
def no_better_than_baseline(m: Measurements, threshold: float) -> Outcome:
    """The model does no better than a guess that needs no model.

    What: The model and the baseline are scored on the same test rows, with a paired interval on the gain.
    The baseline is your `baseline` column, or else the best constant from the training rows. No gain is a
    `fail` when the interval also rules out a gain of 5%, and a `warn` when it does not. Losing to the last
    known value under a time split is a `warn`.

    Why: A score means nothing alone. An error of 5.6 is good if guessing gives 12.4, and worthless if
    guessing gives 5.7.

    Example: A sales model has an RMSE of 410. Always predicting the training mean gives 405.

    Remedy: Look for columns that bear on the target, or keep the simpler practice.
    """
    if m.baseline is None:
        return _without_baseline(m)
    outcome = _against(m, m.baseline, threshold)
    for other in m.baselines:
        if outcome.status == "pass" and other.kind != "flat" and surely_below(other.gain, threshold):
            return _no_gain(m, other, is_settled=False)
    return outcome


def _against(m: Measurements, baseline: Baseline, threshold: float) -> Outcome:
    gain = baseline.gain
    if gain.value < threshold:
        return _no_gain(m, baseline, is_settled=gain.high is not None and gain.high < _WORTH_WAITING_FOR)
    beats = f"{words.percent(gain.value)} less error than {baseline.label}: {_scores(m, baseline)}"
    if gain.low is not None and gain.low <= 0:
        doubt = f"but that could be luck: the gain may be anywhere from {words.span(gain, share=True)}"
        return Outcome("note", f"{beats}, {doubt}.", observed=gain.value)
    return Outcome("pass", f"{beats}.", observed=gain.value)


def _no_gain(m: Measurements, baseline: Baseline, *, is_settled: bool) -> Outcome:
    gain = baseline.gain
    how = "worse" if gain.high is not None and gain.high < 0 else "no better"
    summary = f"The model is {how} than {baseline.label}: {_scores(m, baseline)}."
    remedy = f"Do not ship this model: {baseline.label} does as well."
    if scale := m.calibration and m.calibration.likely_scale:
        summary += f" The predictions look as if they were left on a {scale} scale."
        remedy = f"Convert the predictions back before scoring: --prediction-scale {scale}."
    return Outcome(
        "fail" if is_settled else "warn",
        summary,
        observed=gain.value,
        gist=None if baseline is m.baseline else f"it is {how} than {baseline.label}",
        remedy=remedy,
    )


def _without_baseline(m: Measurements) -> Outcome:
    """The flat line is the best constant in hindsight. Failing to beat it is telling all the same."""
    flat = m.flat_line
    if flat and flat.gain.value <= 0 and m.metrics["r2"].value is not None and not m.split.train_rows:
        return _no_gain(m, flat, is_settled=False)
    if m.split.train_rows:
        return Outcome(
            "skipped", f"{m.metric_label} is undefined for the model or its baseline on these rows."
        )
    return Outcome(
        "skipped", "No training rows were given to learn a baseline from, and no `baseline` column."
    )


def _scores(m: Measurements, baseline: Baseline) -> str:
    value = m.metrics[m.settings.metric].value
    return "" if value is None else f"{m.metric_label} {m.score(value)} against {m.score(baseline.score)}"
