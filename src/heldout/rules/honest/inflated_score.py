from heldout.rules.honest.damage import (
    MATTERS,
    cause_of,
    describe_harmless,
    honest_scheme,
    honest_test,
    inflates,
    leak_columns,
    leaks_through,
    present_scheme,
    refitted,
    worst_first,
)
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.honesty import Inflation
from heldout.schema.leaks import leak_threshold

_AGREES = 0.3  # of the gap between the two refits


@rule(
    "honest",
    needs=["inflation"],
    reads=["metrics", "leaks"],
    quantity="share of the honest error that a leak hides",
    threshold=MATTERS,
)
def inflated_score(m: Measurements, threshold: float) -> Outcomes:
    """A leak makes the score better than it will be in use.

    What: For each suspected leak the model is refitted with it and without it: with things kept on one side,
    with the test later in time, or without the columns. Both fits get as many training rows and face the
    same test rows. It is a `warn` when the leak clearly hides at least 5% of the honest error, and not
    merely through a few outliers. Under a random split it is also a `warn` when the typical error on later
    rows is clearly higher than that on all periods, by 15% of itself.

    Why: Some leaks are harmless and some are ruinous, and only refitting tells which. The honest figure is
    the one to plan with.

    Example: RMSE is 3.2 as split, and 12.8 on new patients.

    Remedy: Report the honest score, and choose between models on the honest split.
    """
    leaks = [found for found in m.inflation if not found.is_alternative and found.kind != "category"]
    if not leaks and any(leak.is_alarming(leak_threshold(m.settings)) for leak in m.leaks):
        return Outcome(
            "skipped", "The report was made with another threshold for `target-leak`. Run it again."
        )
    if not leaks:
        return Outcome("pass", "No leak is suspected, so there was nothing to refit.")
    leaks = worst_first(m, leaks)
    return [_judge(m, leak, sum(inflates(m, i) for i in leaks) > 1, leak is leaks[0]) for leak in leaks]


def _judge(m: Measurements, inflation: Inflation, are_several: bool, is_first: bool) -> Outcome:
    hidden = inflation.hidden
    columns = leak_columns(inflation)
    if not inflates(m, inflation):
        return Outcome("pass", describe_harmless(m, inflation), columns, hidden.value)
    sign = -1 if m.metric.higher_is_better else 1
    beats = sign * inflation.honest < sign * inflation.baseline
    baseline = f"{'against' if beats else 'no better than'} the baseline's {m.score(inflation.baseline)}"
    # Near-copies that were not found still flatter the honest score.
    or_worse = " or worse" if inflation.kind == "near" else ""
    where = f", {honest_test(inflation)}" if are_several or inflation.kind == "space" else ""
    is_leak = leaks_through(m, inflation)
    why = "" if is_leak else " The latest rows are harder to predict, even with their neighbours in training."
    where += f" and without {words.listing(inflation.without)}" if where and inflation.without else ""
    cause = cause_of(inflation)
    return Outcome(
        "warn",
        f"{_against_the_headline(m, inflation, is_first)}, {baseline}.{why}",
        columns,
        hidden.value if is_leak or not inflation.harder else inflation.harder.value,
        remedy=f"Plan with the honest score, {m.score(inflation.honest)}{or_worse}{where}.",
        because=[cause],
        measures=[cause],
    )


def _against_the_headline(m: Measurements, inflation: Inflation, is_first: bool) -> str:
    """Refits test other rows than the headline score does, so their own figure is told too where it differs."""
    honest, label = m.score_range(inflation.honest_estimate), m.metric_label
    reported, present = (
        inflation.reported,
        f"{m.score_range(inflation.reported_estimate)} {present_scheme(inflation)}",
    )
    refits = f"{present}, but {honest} {honest_scheme(inflation)}"
    if inflation.overall is not None:
        reported = inflation.overall
        if abs(inflation.honest - reported) > abs(inflation.honest - inflation.reported) / 2:
            refits = f"{m.score(reported)} in random folds, but {honest} {honest_test(inflation)}"
    headline = m.metric.value if m.metrics and is_first else None
    if headline is None:
        return f"{refitted(inflation)}, {label} is {refits}"
    is_same_model = not (inflation.stand_in or inflation.without)
    if is_same_model and abs(headline - reported) <= _AGREES * abs(inflation.honest - reported):
        return f"{label} is {m.score(headline)} as split, but {honest} {honest_test(inflation)}"
    return f"{label} is {m.score(headline)} as split. {refitted(inflation)}, it is {refits}"
