from heldout.monitoring import phrases
from heldout.monitoring.record import Monitored, Outlook
from heldout.monitoring.rules.periods_told import worth_telling
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.base import Estimate

_GRAVE = 2.5  # times the threshold


@rule(
    "good",
    needs=["outlook", "outlook_by_period"],
    reads=["outlook_of_latest", "metrics"],
    quantity="share by which the measured error exceeds the estimated one",
    threshold=0.1,
)
def changed_relation(m: Monitored, threshold: float) -> Outcomes:
    """The labels that have come do not bear the estimate out.

    What: In `heldout monitor`, the new rows that have a label are scored, and set against the estimate for those same
    rows, overall and in each period. It is a `warn` when the measured error is surely higher, and by 10%. At 25% it
    is a `fail`. Surely lower is a `note`, or a `warn` if the labels mostly just repeat the predictions. Where the
    estimate is withheld, or too vague to show a drop that the labels do show, the reference's score takes its place.

    Why: The estimate allows for every change in the inputs that the reference can speak for. What is left is a change
    in how the target follows from them, and only labels can show that.

    Example: On 400 labelled rows RMSE is 5.6, where 3.3 (2.9 to 3.8) was estimated.

    Remedy: Go by the measured score, and retrain on recent rows. Check too that the first labels to come are not
    just those of the hard cases.
    """
    whole = m.outlook
    assert whole is not None
    if whole.unscored:
        return Outcome(
            "warn",
            f"{whole.unscored} So {m.metric_name} cannot be measured on them.",
            gist="the labels that have come are all the same",
            remedy="Check the feed of the labels, and leave those that are still to come empty.",
        )
    if whole.labelled is None:
        few = (
            "The labels that have come are too few to score, or too much alike"
            if m.new.labelled
            else "No new row has a label"
        )
        return Outcome("skipped", f"{few}, and a change in the relation cannot be seen without labels.")
    if worse := worth_telling(m, lambda each: _is_worse(each, threshold), _excess, 2 * threshold):
        return [_worse(m, each, threshold) for each in worse]
    found = whole.labelled
    if found.is_sure and found.gap <= -threshold and found.repeats_predictions:
        return Outcome(
            "warn",
            f"{_figures(m, whole)} Far too many of them are exactly what was predicted.",
            observed=found.gap,
            gist="the labels that have come seem to be copies of the predictions",
            remedy="Check the feed of the labels, and leave those that are still to come empty.",
        )
    if found.is_sure and found.gap <= -threshold:
        return Outcome(
            "note", f"{_figures(m, whole)} That is better, so something has changed.", observed=found.gap
        )
    if found.gap >= threshold:
        return Outcome(
            "note", f"{_figures(m, whole)} That is worse, but could be chance.", observed=found.gap
        )
    is_borne_out = found.estimated is not None and _overlap(found.measured, found.estimated)
    return Outcome(
        "pass", _figures(m, whole) + " The estimate is borne out." * is_borne_out, observed=found.gap
    )


def _overlap(first: Estimate, second: Estimate) -> bool:
    lows, highs = zip(
        *((each.low or each.value, each.high or each.value) for each in (first, second)), strict=True
    )
    return bool(max(lows) <= min(highs))


def _is_worse(outlook: Outlook, threshold: float) -> bool:
    """Than the estimate, or else than the reference where no drop was foreseen."""
    found = outlook.labelled
    was_foreseen = outlook.is_sure and (outlook.rise or 0) >= threshold
    return (
        found is not None
        and _excess(outlook) >= threshold
        and (found.is_sure or (found.has_risen and not was_foreseen))
    )


def _excess(outlook: Outlook) -> float:
    found = outlook.labelled
    return 0 if found is None else found.gap if found.is_sure else found.rise


def _figures(m: Monitored, outlook: Outlook) -> str:
    found, metric = outlook.labelled, m.settings.metric
    assert found is not None
    hoped = (
        f"an estimate of {phrases.with_span(m, metric, found.estimated)} for them"
        if found.estimated
        else phrases.measured_before(m)
    )
    when = f" {phrases.where(m, outlook)}" * bool(outlook.columns)
    return (
        f"On the {words.count(found.rows, 'labelled row')}{when}, {m.metric_name} is measured at "
        f"{phrases.with_span(m, metric, found.measured)}, against {hoped}."
    )


def _worse(m: Monitored, outlook: Outlook, threshold: float) -> Outcome:
    found = outlook.labelled
    assert found is not None
    why = (
        " The estimate is not borne out, so the relation itself has changed: "
        f"{m.target} no longer follows from the inputs as it did."
    )
    if not found.is_sure:
        why = f" That is surely worse than the {phrases.measured_before(m)}."
    return Outcome(
        "fail" if _excess(outlook) >= _GRAVE * threshold else "warn",
        _figures(m, outlook) + why * bool(found.estimated),
        observed=_excess(outlook),
        gist=f"the labels that have come show {words.percent(_excess(outlook))} more error than was expected",
        remedy="Go by the measured score, and retrain on recent rows.",
        because=["changed-inputs"],
    )
