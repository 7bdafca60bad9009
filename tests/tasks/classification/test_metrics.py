import operator
import warnings
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from simulated.class_intervals import classifier, held_as, reference

from heldout.stats.intervals import POOLS, Resampler
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import ByPool, ByRow


def rows_of(count, rows=60, seed=0):
    labels, *models = classifier(np.random.default_rng(seed), rows, np.full(count, 1 / count), 1.5)
    return *held_as(labels, models[0]), held_as(labels, models[1])[2]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([2, 2, 3, 5]), st.integers(2, 30), st.booleans())
def test_values_equal_scikit_learns_with_weights_ties_and_absent_classes(seed, count, rows, is_weighted):
    random = np.random.default_rng(seed)
    labels = random.choice(count, rows, p=random.dirichlet(np.ones(count)))
    chances = random.multinomial(4, random.dirichlet(np.ones(count)), rows) / 4
    weights, cutoff = random.uniform(0.1, 3, rows) if is_weighted else None, random.choice([0.25, 0.5])
    metrics, actual, predicted = held_as(labels, chances, cutoff)
    undefined = {"auc", "average_precision", "mcc"} if len(set(labels)) == 1 else set()
    if count == 2:
        has = {"precision": (predicted >= cutoff).any(), "recall": labels.any()}
        undefined |= {name for name, holds in (has | {"f1": any(has.values())}).items() if not holds}
    for name, metric in metrics.items():
        if name in undefined:
            with pytest.raises(UndefinedError):
                metric.value(actual, predicted, weights)
            continue
        with warnings.catch_warnings(action="ignore"):
            expected = reference(name, labels, chances, weights, cutoff)
        assert metric.value(actual, predicted, weights) == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize("count", [2, 4])
def test_a_rows_share_is_how_the_value_moves_with_its_weight(count):
    metrics, actual, predicted, _ = rows_of(count, 25)
    predicted, weights = predicted.round(1), np.linspace(0.5, 2, 25)
    for name, metric in metrics.items():
        score = metric.score(actual, predicted, ByRow(weights))
        moved = np.array([metric.value(actual, predicted, weights + 1e-6 * one) for one in np.eye(25)])
        slopes = (moved - score.value) / 1e-6 * weights.sum()
        assert score.shares - score.value == pytest.approx(slopes, abs=1e-4), name


@pytest.mark.parametrize("count", [2, 3])
def test_partitions_add_up_to_the_whole(count):
    metrics, actual, predicted, _ = rows_of(count, 300)
    weights, pools = np.linspace(0.5, 2, 300), np.arange(300) % 40 * (POOLS // 40)
    parts = np.array_split(np.argsort(actual.reshape(300, -1)[:, 0]), 4)  # so that some lack a class
    for name, metric in metrics.items():
        scores = [metric.summarise(actual[at], predicted[at], ByPool(pools[at], weights[at])) for at in parts]
        if name in {"auc", "average_precision"}:
            assert scores == [None] * 4
            continue
        whole = metric.interval(actual, predicted, Resampler(pools, weights))
        assert reduce(operator.add, scores).interval() == pytest.approx(whole, abs=1e-9), name
        stand_ins = zip(*(metric.constant.stand_ins(actual[at], weights[at]) for at in parts), strict=True)
        best = metric.constant.best(*map(np.concatenate, stand_ins))
        assert best == pytest.approx(metric.constant.best(actual, weights))


@pytest.mark.parametrize("count", [2, 3])
def test_a_perfect_score_on_few_rows_is_not_taken_for_certain(count):
    metrics, actual, _, rival = rows_of(count, 30)
    each, by_five = Resampler(np.arange(30)), Resampler(np.arange(30) // 5)
    for name, metric in metrics.items():
        _, low, high = metric.interval(actual, actual, each)
        _, grouped_low, grouped_high = metric.interval(actual, actual, by_five)
        assert 0 <= low < high - 0.02 < 1, name
        assert grouped_high - grouped_low > high - low, name
        gain = metric.gain(actual, actual, rival, each)
        assert gain.low < 0.95 < gain.value <= gain.high <= 1, name


@pytest.mark.parametrize("right", [200, 140])
def test_accuracy_has_about_wilsons_interval(right):
    actual = np.arange(200) % 2.0
    predicted = np.where(np.arange(200) < right, actual, 1 - actual)
    found = rows_of(2)[0]["accuracy"].interval(actual, predicted, Resampler(np.arange(200)))
    assert found[1:] == pytest.approx(binomtest(right, 200).proportion_ci(method="wilson"), abs=0.001)


def test_a_single_mistake_leaves_the_interval_near_wilsons():
    actual = np.arange(84) % 2.0
    predicted = np.where(np.arange(84) < 83, actual, 1 - actual)
    accuracy, resampler = rows_of(2)[0]["accuracy"], Resampler(np.arange(84))
    wilson = binomtest(83, 84).proportion_ci(method="wilson")
    assert 0.9 < accuracy.interval(actual, predicted, resampler).low <= wilson.low
    assert accuracy.gain(actual, predicted, np.zeros(84), resampler).low > 0.7


def test_the_gain_is_the_share_of_the_shortfall_that_is_removed():
    metrics, actual, ours, theirs = rows_of(2, 2000)
    for name in ("auc", "f1", "mcc"):
        metric, resampler = metrics[name], Resampler(np.arange(2000))
        first, second = metric.value(actual, ours), metric.value(actual, theirs)
        gain = metric.gain(actual, ours, theirs, resampler)
        assert 0 < gain.low < gain.value == pytest.approx((first - second) / (1 - second))
        assert 0 < metric.difference(actual, ours, theirs, resampler).low < first - second
