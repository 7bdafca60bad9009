from heldout.rules.evidence import surely_above, surely_below
from heldout.rules.on_folds import confirmed
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate
from heldout.tasks.regression.rules.quantile_bias import quantile_bias

_AIMS_AT_THE_MEAN = {"rmse", "mse", "r2"}
# Under a metric that aims at the middle, errors this evenly divided are what was asked for.
_LOPSIDED = 0.6
# Chance seldom makes a bias this large, so its size is part of the evidence and the 95% interval is enough.
_GLARING = 0.3


@rule(
    "wrong",
    needs=["errors"],
    reads=["baselines", "calibration", "confirmation", "quantile_share"],
    quantity="share of the squared error that is bias",
    threshold=0.1,
    withheld_by=FLATTERED_TEST,
)
def biased_errors(m: Measurements, threshold: float) -> Outcomes:
    """The model aims too high or too low on average.

    What: The mean error, actual minus predicted, is clearly away from zero and makes up at least a tenth of
    the squared error. A smaller bias that is beyond doubt is a `note` from a fiftieth. So is the bias of a
    model that is judged by a metric of the middle, such as MAE, while its errors fall evenly on both sides,
    and on a small table a bias that is less than a tenth on repeated folds.
    With a `quantile`, bias is the wrong share of actual values under the predictions. That is a `warn` when it is
    beyond doubt and a shift would remove 2% of the pinball loss. So is a slice of a twentieth of the rows or more
    in which the odds of lying beyond the quantile are twice what they should be.

    Why: Errors in both directions cancel in a total. A bias adds up: every budget, order or forecast that
    sums the predictions is off by it.

    Example: 74% of predictions are too low, by 3.3 mpg on average over all rows.

    Remedy: Find what changed since training and retrain on recent rows, or shift the predictions.
    """
    errors = m.errors
    assert errors is not None
    if m.is_exact:
        return Outcome("pass", "The predictions are exact, but for rounding.")
    if m.settings.quantile:
        assert m.quantile_share is not None
        return quantile_bias(m, m.quantile_share, threshold)
    bias, share = _with_training_luck(m, errors.bias_estimate), errors.bias_share
    if not _is_clear(bias, share) or share < threshold / 5:
        interval = f" ({span})" if (span := words.span(errors.bias_estimate)) else ""
        summary = f"No clear bias that matters: the mean error is {m.amount(errors.bias)}{interval}."
        return Outcome("pass", summary, observed=share)
    side, on_that_side = ("low", errors.under_share) if errors.bias > 0 else ("high", errors.over_share)
    size = m.amount(abs(errors.bias))
    summary = (
        f"{words.percent(on_that_side)} of predictions are too {side}, by {size} on average over all rows."
        if on_that_side > 0.5
        else f"Predictions are {size} too {side} on average, owing to a minority of large misses."
    )
    as_asked = m.settings.metric not in _AIMS_AT_THE_MEAN and on_that_side < _LOPSIDED
    outcome = Outcome(
        "note" if share < threshold or as_asked else "warn",
        summary,
        observed=share,
        gist=f"it aims too {side}",
        remedy=f"Retrain on rows like the test rows, or correct the predictions by {size}.",
        because=["no-better-than-baseline" if m.calibration and m.calibration.likely_scale else "drift"],
    )
    if (again := m.confirmation) and again.bias:
        holds = again.bias.value * errors.bias > 0 and again.bias_share >= threshold
        figures = (
            f"they are {m.amount(abs(again.bias.value))} too {'low' if again.bias.value > 0 else 'high'}"
        )
        return confirmed(m, outcome, figures, holds=holds)
    return outcome


def _is_clear(bias: Estimate, share: float) -> bool:
    if share >= _GLARING and bias.low is not None and bias.high is not None:
        return not bias.low <= 0 <= bias.high
    return surely_above(bias, 0) or surely_below(bias, 0)


def _with_training_luck(m: Measurements, bias: Estimate) -> Estimate:
    """Even the right model inherits the chance error of its training mean, so allow for that too."""
    if bias.low is None or bias.high is None or not m.split.train_rows or m.split.folds > 1:
        return bias
    widen = (1 + m.split.test_rows / m.split.train_rows) ** 0.5
    low, high = (bias.value + widen * (end - bias.value) for end in (bias.low, bias.high))
    return Estimate(value=bias.value, low=low, high=high)
