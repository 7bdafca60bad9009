import numpy as np
import pytest
from scipy import stats
from simulated import intervals

from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.stats.intervals import Resampler
from heldout.tasks.regression.metrics import METRICS


@pytest.mark.parametrize(
    "case", [intervals.normal, intervals.heavy_tailed, intervals.grouped, intervals.autocorrelated]
)
def test_intervals_hold_the_truth(case):
    assert all(0.89 <= share <= 0.99 for share in intervals.coverage(case, rows=400, runs=150).values())


def test_pooling_many_rows_keeps_the_width():
    values = np.random.default_rng(0).normal(size=200_000)
    _, low, high = Resampler(np.arange(len(values))).mean(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert high - low == pytest.approx(expected.high - expected.low, rel=0.12)


@pytest.mark.parametrize("name", ["rmse", "mae", "medae", "r2", "mape"])
def test_a_paired_interval_is_as_wide_as_scipys_bootstrap(name):
    random, metric = np.random.default_rng(0), METRICS[name]
    actual = random.uniform(10, 20, 800)
    first = actual + random.normal(size=800)
    second = first + 0.7 * random.normal(size=800)
    _, low, high = metric.difference(actual, first, second, Resampler(np.arange(800)))
    expected = stats.bootstrap(
        (actual, first, second),
        lambda y, a, b: metric.value(y, a) - metric.value(y, b),
        paired=True,
        vectorized=False,
        n_resamples=500,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert (low, high) == pytest.approx(tuple(expected), abs=0.2 * (high - low))


@pytest.mark.parametrize("wild", [20, 250, 1e6])
@pytest.mark.parametrize("rows", [8, 60])
def test_one_wild_prediction_leaves_intervals_within_what_is_possible(wild, rows):
    random, resampler = np.random.default_rng(0), Resampler(np.arange(rows))
    actual = random.normal(50, 10, rows)
    sound = actual + random.normal(0, 2, rows)
    broken = sound + wild * (np.arange(rows) == 0)
    for name in ("rmse", "mae", "mse", "mape"):
        value, low, _ = METRICS[name].interval(actual, broken, resampler)
        assert value / 41 < low < value
        assert rows < 12 or low > METRICS[name].value(actual, sound) / 3
        assert METRICS[name].gain(actual, sound, broken, resampler).high < 1
    assert METRICS["r2"].interval(actual, broken, resampler).high < 1


@pytest.mark.parametrize(
    ("low", "high", "share", "shown"),
    [
        (5.1, 148, False, "5 to 150"),
        (-62, 0.84, False, "-62 to 0.8"),
        (0.46, 0.9962, True, "46% to 99.6%"),
        (0.46, 1, True, "46% to 100%"),
    ],
)
def test_rounding_takes_no_interval_to_zero_or_to_perfection(low, high, share, shown):
    assert words.span(Estimate(value=low, low=low, high=high), share=share) == shown
