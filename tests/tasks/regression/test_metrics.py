import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from heldout.stats.intervals import Resampler
from heldout.tasks.regression.metrics import METRICS


def median_of_repeated_rows(actual, predicted, sample_weight):
    """With weights, scikit-learn 1.6 takes the lower of two middle errors, unlike its own plain median."""
    times = 1 if sample_weight is None else sample_weight.astype(int)
    return metrics.median_absolute_error(np.repeat(actual, times), np.repeat(predicted, times))


REFERENCE = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "medae": median_of_repeated_rows,
    "mse": metrics.mean_squared_error,
    "max_error": lambda actual, predicted, sample_weight: metrics.max_error(actual, predicted),
    "r2": metrics.r2_score,
    "msle": metrics.mean_squared_log_error,
    "mape": metrics.mean_absolute_percentage_error,
}
every_metric = pytest.mark.parametrize("name", METRICS)


@st.composite
def scored_rows(draw):
    value = st.floats(0.01, 1e6)
    rows = draw(st.lists(st.tuples(value, value, st.integers(1, 5)), min_size=2, max_size=40))
    actual, predicted, weights = np.array(rows, dtype=float).T
    actual[0] = 2 * actual[1]  # R² needs a target that varies.
    return actual, predicted, weights


@every_metric
@given(rows=scored_rows(), weighted=st.booleans())
def test_agrees_with_scikit_learn(name, rows, weighted):
    actual, predicted, weights = rows
    weights = weights if weighted else None
    expected = REFERENCE[name](actual, predicted, sample_weight=weights)
    assert METRICS[name].value(actual, predicted, weights) == pytest.approx(expected, rel=1e-9)


@every_metric
@given(rows=scored_rows())
def test_whole_weights_are_repeated_rows_and_equal_weights_are_none(name, rows):
    actual, predicted, weights = rows
    value, times = METRICS[name].value, weights.astype(int)
    repeated = value(actual.repeat(times), predicted.repeat(times))
    assert value(actual, predicted, weights) == pytest.approx(repeated, rel=1e-9)
    assert value(actual, predicted, np.full(len(actual), 0.1)) == pytest.approx(
        value(actual, predicted), rel=1e-9
    )


@every_metric
@given(rows=scored_rows())
def test_interval_holds_the_value(name, rows):
    actual, predicted, weights = rows
    metric = METRICS[name]
    value, low, high = metric.interval(actual, predicted, Resampler(np.arange(len(actual)), weights))
    assert value == pytest.approx(metric.value(actual, predicted, weights), rel=1e-9)
    if name == "max_error":
        assert low is None
    else:
        assert low - 1e-9 * abs(value) <= value <= high + 1e-9 * abs(value)


@pytest.mark.parametrize("name", ["rmse", "mae", "mse", "r2", "msle", "mape"])
def test_no_constant_beats_the_best_constant(name):
    actual = np.random.default_rng(0).lognormal(size=101)
    metric, sign = METRICS[name], -1 if name == "r2" else 1

    def error(constant):
        return sign * metric.value(actual, np.full(101, constant))

    assert error(metric.constant.best(actual, None)) <= min(map(error, np.linspace(0, 5, 501))) + 1e-12
