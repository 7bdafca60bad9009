from dataclasses import replace

from heldout.rules.good.gains import (
    GIVE_HISTORY,
    TWICE_THE_ERROR,
    WORTH_WAITING_FOR,
    against_all,
    both_scores,
    without_baseline,
)
from heldout.rules.on_folds import confirmed, folds_view, the_folds, with_figures
from heldout.rules.other_class import blaming_other_class
from heldout.rules.rule import Outcome, rule
from heldout.schema.audit import Measurements

_MOST = 0.6


@rule(
    "good",
    needs=["baselines"],
    reads=["metrics", "calibration", "confirmation"],
    quantity="share of the baseline's error removed",
    threshold=0.01,
)
def no_better_than_baseline(m: Measurements, threshold: float) -> Outcome:
    """The model does no better than a guess that needs no model.

    What: The model and the baseline are scored on the same test rows, with a paired interval on the gain.
    The baseline is your `baseline` column, or else the best constant from the training rows. No gain is a
    `fail` when the interval also rules out a gain of 5%, and a `warn` when it does not. Losing to the last
    known value under a time split is a `warn`. With no baseline, being clearly worse than a flat line is a
    `fail`, and so are twice the error of a constant, whatever the baseline, and a metric that has no value.
    Where the `baseline` column has gaps, the gain must hold had it been right in them, or else be surely over 20%
    with the model no worse there. Where most of a gain of 20% or more comes from wild misses of that column, the model
    must beat a constant too. On a small table, repeated folds are heard as well. A gain of 5% there makes the alarm a
    `note`, unless the error was twice the baseline's. No gain there is an alarm even if the one split shows a gain.
    For classes, the error of a metric such as AUC is its shortfall from 1, and a gain in it on a constant that could
    be luck is a `warn`. Recall is judged by balanced accuracy and precision by MCC, since either alone can be gamed.
    A model that ranks well but loses in Brier score or log loss is told to recalibrate. If it only draws, on a
    class under 5%, that is a `note`. So is losing to a previous label that is known only one step ahead.
    A forecast's baseline is the better of its last and its seasonal value, and having none for most rows is a `warn`.
    Predictions with an AUC of 0.4 or less, and surely under 0.5, are suspected of being for the other class.

    Why: A score means nothing alone. An error of 5.6 is good if guessing gives 12.4, and worthless if
    guessing gives 5.7.

    Example: A sales model has an RMSE of 410. Always predicting the training mean gives 405.

    Remedy: Look for columns that bear on the target, or keep the simpler practice.
    """
    if m.metric.value is None:
        return Outcome(
            "fail",
            f"{m.metric_label} has no value, so the model cannot be judged by it. {m.metric.reason or ''}".strip(),
            remedy="Choose another `metric`, or mend the values that it cannot take.",
        )
    outcome = blaming_other_class(m, _judged(m, threshold))
    if outcome.status not in {"warn", "fail"} and _lacks_history(m):
        return Outcome(
            "warn",
            "For most test rows the table lacks the earlier values of their series, so nothing shows that the model "
            "beats the last value or the seasonal one.",
            gist="it could not be set against each series' own past",
            remedy=GIVE_HISTORY,
        )
    return outcome


def _lacks_history(m: Measurements) -> bool:
    if m.forecast is None or m.settings.baseline:
        return False
    naive = next((each for each in m.baselines if each.is_headline), None)
    return naive is None or bool(naive.gaps and naive.gaps.rows > _MOST * m.split.test_rows)


def _judged(m: Measurements, threshold: float) -> Outcome:
    if m.baseline is None:
        return without_baseline(m)
    outcome, folds = against_all(m, threshold), folds_view(m)
    if folds is None or folds.baseline is None or m.baseline.gaps or folds.baseline.gaps:
        return outcome
    return _after_folds(m, outcome, folds, threshold)


def _after_folds(m: Measurements, first: Outcome, folds: Measurements, threshold: float) -> Outcome:
    assert folds.baseline is not None
    again, gain = against_all(folds, threshold), folds.baseline.gain.value
    figures = f"it has {both_scores(folds, folds.baseline)}"
    was_alarm, is_alarm = (each.status in {"warn", "fail"} for each in (first, again))
    if is_alarm and not was_alarm:
        summary = f"{first.summary} But {the_folds(m)} show otherwise. {again.summary}"
        return replace(again, summary=summary, gist=f"on {the_folds(m)} {again.gist or 'it does not'}")
    if is_alarm:
        return with_figures(m, replace(first, status="fail") if again.status == "fail" else first, figures)
    if first.status == "pass" or (first.observed or 0) <= TWICE_THE_ERROR:
        return first  # A fit that has broken down is not excused by others that did not.
    if was_alarm and gain < WORTH_WAITING_FOR:
        return with_figures(
            m, replace(first, status="warn"), f"{figures}: too slight a gain to set that aside"
        )
    return confirmed(m, first, figures, holds=False)
