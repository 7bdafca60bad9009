from functools import partial

from heldout.rules.honest.damage import (
    MATTERS,
    auc_sentence,
    describe_harmless,
    inflates,
    leak_columns,
    leaks_through,
    present_scheme,
    whole_honest_test,
    worst_first,
)
from heldout.rules.overrides import Overrides
from heldout.rules.rule import Outcome, Outcomes, rule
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
    rows is clearly higher than that on all periods, by 15% of itself. For classes the gap must also be 4% of
    the error of guessing, so a Brier score of 0.002 in place of 0.001 is no alarm. AUC is given beside it.

    Why: Some leaks are harmless and some are ruinous, and only refitting tells which. The honest figure is
    the one to plan with.

    Example: RMSE is 3.2 as split, and 12.8 on new patients.

    Remedy: Report the honest score, and choose between models on the honest split.
    """
    leaks = _leaks(m)
    if not leaks and any(leak.is_alarming(leak_threshold(m.settings)) for leak in m.leaks):
        return Outcome(
            "skipped", "The report was made with another threshold for `target-leak`. Run it again."
        )
    if not leaks:
        return Outcome("pass", "No leak is suspected, so there was nothing to refit.")
    first = next(iter(flattering(m)), leaks[0])
    return [_judge(m, leak, is_first=leak is first) for leak in leaks]


def harmful(m: Measurements) -> list[Inflation]:
    """Worst first."""
    return [leak for leak in _leaks(m) if inflates(m, leak)]


def flattering(m: Measurements) -> list[Inflation]:
    """The leaks that raise this alarm and that the user has not accepted, worst first."""
    accepted = partial(Overrides(m.settings).accepted, inflated_score.name)
    return [leak for leak in _leaks(m) if accepted(_judge(m, leak, is_first=False)).status == "warn"]


def _leaks(m: Measurements) -> list[Inflation]:
    return worst_first(
        m, [leak for leak in m.inflation if not leak.is_alternative and leak.kind != "category"]
    )


def _judge(m: Measurements, inflation: Inflation, *, is_first: bool) -> Outcome:
    hidden, columns = inflation.hidden, leak_columns(inflation)
    if not inflates(m, inflation):
        return Outcome("pass", describe_harmless(m, inflation), columns, hidden.value)
    test, is_leak, cause = whole_honest_test(inflation), leaks_through(m, inflation), inflation.cause
    summary = (
        _against_the_headline(m, inflation)
        if is_first
        else f"{m.metric_label} is {m.score_range(inflation.honest_estimate)} {test}."
        + auc_sentence(m, inflation)
    )
    why = "" if is_leak else " The latest rows are harder to predict, even with their neighbours in training."
    # Near-copies that were not found still flatter the honest score.
    or_worse = " or worse" if inflation.kind == "near" else ""
    return Outcome(
        "warn",
        summary + why,
        columns,
        hidden.value if is_leak or not inflation.harder else inflation.harder.value,
        remedy=f"Plan with the honest score, {m.score(inflation.honest)}{or_worse}, {test}.",
        because=[cause],
        measures=[cause],
    )


def _headline_auc(m: Measurements) -> float | None:
    return m.metrics["auc"].value if "auc" in m.metrics else None


def _against_the_headline(m: Measurements, inflation: Inflation) -> str:
    """The refit with the leak is told only where it differs from the headline, and then with the reason."""
    baseline = inflation.to_beat
    how = "against" if m.metric.is_worse(baseline, inflation.honest) else "no better than"
    honest = (
        f"{m.score_range(inflation.honest_estimate)} {whole_honest_test(inflation)}, "
        f"{how} the baseline's {m.score(baseline)}."
    )
    label, leaky, headline = (
        m.metric_label,
        m.score(inflation.reported),
        m.metric.value if m.metrics else None,
    )
    if inflation.stand_in or headline is None:
        opening = "" if headline is None else f"{label} is {m.score(headline)} as split. "
        refit = f"With {inflation.stand_in} standing in" if inflation.stand_in else "Refitted"
        honest += auc_sentence(m, inflation)
        return f"{opening}{refit}, {m.metric_name} is {leaky} {present_scheme(inflation)}, but {honest}"
    summary = f"{label} is {m.score(headline)} as split, but {honest}"
    agrees = abs(headline - inflation.reported) <= _AGREES * abs(inflation.honest - inflation.reported)
    if agrees or inflation.without:
        return summary + auc_sentence(m, inflation, _headline_auc(m))
    other_rows = f"That refit uses other rows than the split; with the leak left in, it gives {leaky}."
    return f"{summary} {other_rows}{auc_sentence(m, inflation)}"
