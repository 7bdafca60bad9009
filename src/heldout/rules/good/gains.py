"""What a model's gain on its baselines comes to, on one set of test rows."""

from dataclasses import replace

from heldout.rules.evidence import surely_above, surely_below
from heldout.rules.ranking import is_by_probabilities, is_too_rare_to_gain, ranking_skill
from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.score import Baseline, BaselineGaps

# A gain that the test rows cannot rule out is worth waiting for only above this.
WORTH_WAITING_FOR = 0.05
TWICE_THE_ERROR = -1
GIVE_HISTORY = "Give the series' history as the data, and these rows as the `test`."
_NOISY = 1.1
_ALIKE = 0.02
# Choosing the rows of the baseline can make up a smaller gain than this with no mark on the model's errors.
_DESPITE_GAPS = 0.2
_LARGE_GAIN = 0.2


def against_all(m: Measurements, threshold: float) -> Outcome:
    assert m.baseline is not None
    outcome = _against(m, m.baseline, threshold)
    # A poor `baseline` column must not excuse a poor model.
    constant = next((each for each in m.baselines if each.kind == "constant"), m.flat_line)
    if outcome.status != "fail" and constant:
        if surely_below(constant.gain, TWICE_THE_ERROR):
            return _no_gain(m, constant, is_settled=True)
        if (
            constant.gain.value < threshold
            and m.baseline.kind == "column"
            and _rests_on_wild_misses(m.baseline)
        ):
            outcome = _no_gain(m, constant, is_settled=_is_settled(m, constant, WORTH_WAITING_FOR))
            cause = f"Most of its gain on {m.baseline.label} comes from wild misses of that column."
            return replace(outcome, summary=f"{outcome.summary} {cause}")
    for other in m.baselines if outcome.status == "pass" else ():
        if other.is_one_step_ahead and other.gain.value < threshold:
            return _one_step_behind(m, outcome, other)
        if other.kind != "flat" and surely_below(other.gain, threshold):
            return _no_gain(m, other, is_settled=False)
    return outcome


def _one_step_behind(m: Measurements, outcome: Outcome, previous: Baseline) -> Outcome:
    caveat = (
        f"But it is no better than repeating {previous.label}: {both_scores(m, previous)}. That matters only if "
        "each row's class is known before the next is predicted."
    )
    return replace(outcome, status="note", summary=f"{outcome.summary} {caveat}")


def _against(m: Measurements, baseline: Baseline, threshold: float) -> Outcome:
    gain = baseline.gain
    if gain.value < threshold:
        return _no_gain(m, baseline, is_settled=_is_settled(m, baseline, WORTH_WAITING_FOR))
    beats = f"{words.percent(gain.value)} less error than {baseline.label}: {both_scores(m, baseline)}"
    if (gaps := baseline.gaps) and baseline.kind == "column" and gaps.gain_if_exact.value < threshold:
        if gaps.model_is_worse_there or not surely_above(gain, max(threshold, _DESPITE_GAPS)):
            return _hidden_by_gaps(baseline, gaps, beats)
        return Outcome(
            "note", f"{beats}. Nothing shows whether it is better in the others.", observed=gain.value
        )
    if gaps and baseline.is_headline and gaps.model_is_worse_there and gaps.gain_if_exact.value < threshold:
        rows = words.count(gaps.rows, "test row")
        return Outcome(
            "warn",
            f"{beats}. But it does clearly worse in the {rows} whose earlier values the table lacks.",
            observed=gain.value,
            gist="it does clearly worse in the rows that have no baseline",
            remedy=GIVE_HISTORY,
        )
    if _is_mere_luck(m, baseline):
        return _no_gain(m, baseline, is_settled=False)
    if _may_be_guessing(m, baseline):
        return _unproven(m, baseline)
    if gain.low is not None and gain.low <= 0:
        doubt = f"but that could be luck: the gain may be anywhere from {words.span(gain, share=True)}"
        return Outcome("note", f"{beats}, {doubt}.", observed=gain.value)
    return Outcome("pass", f"{beats}.", observed=gain.value)


def _rests_on_wild_misses(baseline: Baseline) -> bool:
    """One stray code, such as 999999, lets any model beat the column that holds it."""
    gain, capped = baseline.gain.value, baseline.capped_gain
    return capped is not None and gain >= _LARGE_GAIN and capped.value < gain / 2


def _is_mere_luck(m: Measurements, baseline: Baseline) -> bool:
    """In a metric such as a correlation, noise gains a little half of the time. Its RMSE gives it away."""
    low, rmse = baseline.gain.low, m.rmse or 0
    return low is not None and low <= 0 and rmse > _NOISY * baseline.rmse


def _may_be_guessing(m: Measurements, baseline: Baseline) -> bool:
    """A random guess beats a constant in AUC half of the time, and a classifier's errors need not show it."""
    is_open_to_luck = bool(m.classes) and not is_by_probabilities(m)
    low = baseline.gain.low
    return is_open_to_luck and baseline.kind in {"constant", "flat"} and low is not None and low <= 0


def _unproven(m: Measurements, baseline: Baseline) -> Outcome:
    return Outcome(
        "warn",
        f"The model is not clearly better than {baseline.label}: {both_scores(m, baseline)}. The gain may be "
        f"anywhere from {words.span(baseline.gain, share=True)}.",
        observed=baseline.gain.value,
        gist="it may be no better than guessing",
        remedy="Test on more rows before you rely on it.",
    )


def _is_settled(m: Measurements, baseline: Baseline, level: float) -> bool:
    """Whether the gain is below `level`. Wild or missing predictions widen an interval, and must earn no doubt."""
    gain = baseline.gain
    is_below = any(
        each and each.high is not None and each.high < level for each in (gain, baseline.capped_gain)
    )
    has_gaps = bool(m.split.lost_rows or (baseline.gaps and baseline.kind == "column"))
    return gain.value < level and (is_below or has_gaps or gain.value <= TWICE_THE_ERROR)


def _hidden_by_gaps(baseline: Baseline, gaps: BaselineGaps, beats: str) -> Outcome:
    where = (
        "the model does worse there" if gaps.model_is_worse_there else "the gain is too slight to cover them"
    )
    return Outcome(
        "fail",
        f"{beats}. But {baseline.label} is empty in {words.count(gaps.rows, 'test row')}, and {where}.",
        observed=gaps.gain_if_exact.value,
        gist=f"gaps in {baseline.label} may hide that it is no better",
        remedy=f"Fill in {baseline.label} with what is done today in those rows.",
    )


def _no_gain(m: Measurements, baseline: Baseline, *, is_settled: bool) -> Outcome:
    gain = baseline.gain
    how = "worse" if gain.high is not None and gain.high < 0 else "no better"
    summary = f"The model is {how} than {baseline.label}: {both_scores(m, baseline)}."
    remedy = (
        f"Do not ship this model: {baseline.label} does {'better' if gain.value < -_ALIKE else 'as well'}."
    )
    if skill := ranking_skill(m, baseline):
        if is_too_rare_to_gain(baseline):
            why = f"But it ranks the rows usefully ({skill}), and so rare a class leaves little to gain."
            return Outcome("note", f"{summary} {why}", observed=gain.value)
        return Outcome(
            "fail" if is_settled else "warn",
            f"{summary} It does rank the rows usefully ({skill}), so it is the probabilities that are off.",
            observed=gain.value,
            gist=f"its probabilities are off, though it ranks the rows usefully ({skill})",
            remedy="Recalibrate the probabilities, or fit without class weights or resampling. "
            "If only the order matters, judge by --metric auc.",
            because=["miscalibrated"],
        )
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


def without_baseline(m: Measurements) -> Outcome:
    """The flat line is the best constant in hindsight. Failing to beat it is telling all the same."""
    flat, r2 = m.flat_line, m.metrics["r2"].value if "r2" in m.metrics else None
    if flat and (flat.rmse > 0 if m.classes else r2 is not None):  # or else the target never varies
        if flat.gain.value <= 0 or _is_mere_luck(m, flat):
            return _no_gain(m, flat, is_settled=_is_settled(m, flat, -WORTH_WAITING_FOR))
        if _may_be_guessing(m, flat):
            return _unproven(m, flat)
    if flat is None and r2 is not None and r2 <= 0:
        return Outcome(
            "fail" if r2 <= TWICE_THE_ERROR else "warn",
            f"{m.metric_label} has no value for a constant. In RMSE the model is no better than a flat line.",
            gist="it is no better than a flat line",
        )
    if m.split.train_rows:
        return Outcome("skipped", f"{m.metric_label} is undefined for the baseline on these rows.")
    return Outcome(
        "skipped", "No training rows were given to learn a baseline from, and no `baseline` column."
    )


def both_scores(m: Measurements, baseline: Baseline) -> str:
    gaps = baseline.gaps
    value = gaps.model_score if gaps else m.metric.value or 0
    where = f" in the {m.split.test_rows - gaps.rows:,} test rows that have it" if gaps else ""
    if by := baseline.ranked_by:
        scores = f"{by.in_sentence} {by.shown(by.value or 0)} against {by.shown(by.baseline or 0)}{where}"
        return f"{scores} (since {m.settings.metric} alone can be gamed)"
    return f"{m.metric_name} {m.score(value)} against {m.score(baseline.score)}{where}"
