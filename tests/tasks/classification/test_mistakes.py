"""The confusion matrix, the curves, calibration, cutoffs, rare classes and doubtful labels."""

from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from helpers import class_table, finding, status
from scipy.special import expit, logit
from sklearn import metrics

import heldout
from heldout.stats.cutoffs import Stakes, choose_cutoff, round_cutoffs
from heldout.stats.intervals import Resampler
from heldout.stats.recalibration import recalibrated
from heldout.tasks.classification import stages

OWN = {"metrics", "baselines", "doubtful_labels", "confusion", "curves", "reliability", "cutoff"}
COSTS = {"miss_cost": 5, "false_alarm_cost": 1}


@pytest.fixture(autouse=True)
def only_own_stages():
    with patch.object(stages, "STAGES", [stage for stage in stages.STAGES if stage.field in OWN]):
        yield


def judged(actual, predicted, columns=(), **settings):
    table = pl.DataFrame({"y": actual, "p": predicted, "x": np.arange(len(actual)) % 7, **dict(columns)})
    report = heldout.audit(table, target="y", prediction="p", task="classification", **settings)
    assert not report.broken
    return report


def drawn(rows, shift=-1.0, strength=1.5, seed=0):
    random = np.random.default_rng(seed)
    truth = expit(shift + strength * random.normal(size=rows))
    return (random.random(rows) < truth).astype(int), truth


def test_counts_and_curves_equal_scikit_learns_with_weights_and_ties():
    actual, truth = drawn(500)
    predicted, weights = truth.round(1), np.arange(500) % 4
    report = judged(actual, predicted, {"w": weights + 0.5}, weight="w", cutoff=0.3)
    called, by = predicted >= 0.3, {"sample_weight": weights + 0.5}
    assert np.array_equal(report.confusion.counts, metrics.confusion_matrix(actual, called))
    (curve,), positive = report.curves, report.confusion.by_class[1]
    assert curve.auc == pytest.approx(metrics.roc_auc_score(actual, predicted, **by))
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(actual, predicted, **by))
    for each in (positive, curve.in_use):
        assert each.recall == pytest.approx(metrics.recall_score(actual, called, **by))
        assert each.precision == pytest.approx(metrics.precision_score(actual, called, **by))


def test_many_classes_are_told_by_their_weakest_and_their_mix_ups():
    actual = np.repeat([f"c{at:02}" for at in range(30)], 20)
    predicted = actual.copy()
    predicted[140:155] = "c21"
    report = judged(actual, predicted)
    assert dict(report.confusion.mix_ups[0]) == {"actual": "c07", "predicted": "c21", "rows": 15}
    assert "does worst where y is c07: it finds 5 of 20" in " ".join(str(report).split())
    assert "needs scores" in report.skipped["curves"]
    assert status(report, "miscalibrated") == "skipped"


@pytest.mark.parametrize(
    ("bend", "expected"), [(lambda z: z, "pass"), (lambda z: z + 1.5, "warn"), (lambda z: 5 * z, "warn")]
)
def test_miscalibrated_gains_what_the_true_probabilities_would(bend, expected):
    actual, truth = drawn(3000)
    report = judged(actual, expit(bend(logit(truth))))
    assert status(report, "miscalibrated") == expected
    assert report.reliability.recalibrated == pytest.approx(metrics.brier_score_loss(actual, truth), rel=0.02)


def test_many_classes_are_recalibrated_too():
    table, truth = class_table(1500, ("a", "b", "c", "d"), strength=0.8)
    actual, by = table["y"].to_dummies().to_numpy().astype(float), Resampler(np.arange(1500))
    tilted = truth**2 * [6, 1, 1, 1]
    better = recalibrated(actual, tilted / tilted.sum(axis=1, keepdims=True), by)
    assert better.chance < 1e-9 < 0.001 < recalibrated(actual, truth, by).chance
    assert np.abs(better.predicted - truth).mean() < 0.03


def test_copies_of_a_row_are_no_evidence_of_miscalibration():
    actual, truth = (np.repeat(each, 40) for each in drawn(60))
    alone, together = (
        recalibrated(actual.astype(float), truth, Resampler(np.arange(2400) // size)) for size in (1, 40)
    )
    assert alone.chance < 0.001 < together.chance


def test_a_costly_cutoff_is_priced_as_by_hand_and_its_remedy_works():
    actual, truth = drawn(1500)
    report = judged(actual, truth, **COSTS)

    def by_hand(cutoff):
        return np.where(actual, 5 * (truth < cutoff), truth >= cutoff).mean()

    found, told = report.cutoff, finding(report, "costly-cutoff")
    assert (found.used, found.best) == (0.5, 0.167)
    assert (found.cost_at_used, found.cost_at_best) == pytest.approx((by_hand(0.5), by_hand(0.167)))
    assert told.status == "warn"
    assert "more than acting on everyone" in told.summary
    assert "--cutoff 0.167" in told.remedy
    assert status(judged(actual, truth, cutoff=0.167, **COSTS), "costly-cutoff") == "pass"


def test_the_cutoff_of_scores_is_on_their_own_scale():
    actual, truth = drawn(4000)
    found = judged(actual, 600 + 50 * logit(truth), cutoff=600, **COSTS).cutoff
    assert found.used == 600
    assert found.best == pytest.approx(600 + 50 * logit(1 / 6), abs=15)


def test_the_cutoff_follows_miscalibrated_probabilities():
    actual, truth = drawn(3000)
    predicted = expit(logit(truth) + 2)
    stakes = Stakes(actual == 1, predicted, np.where(actual, 5.0, 1), np.ones(3000), np.arange(3000) % 500)
    best = choose_cutoff(stakes, round_cutoffs(predicted), are_probabilities=True)
    assert best.cutoff == pytest.approx(expit(logit(1 / 6) + 2), abs=0.07)


def test_labels_are_priced_beside_the_blanket_policies():
    actual, truth = drawn(1500)
    report = judged(actual, (truth > 0.7).astype(int), **COSTS)
    assert report.cutoff.best is None
    assert report.cutoff.on_test.no_one.value == pytest.approx(5 * actual.mean())
    assert finding(report, "costly-cutoff").gist == "it costs more than acting on everyone"


@pytest.mark.parametrize(
    ("rows", "shift", "settings", "expected", "said"),
    [
        (400, -1, {}, "pass", "The rarest class"),
        (2000, -4, {}, "note", "Accuracy flatters"),
        (2000, -4, {"metric": "accuracy"}, "warn", "Accuracy flatters"),
        (150, -4, {}, "warn", "too few to judge"),
    ],
)
def test_rare_class(rows, shift, settings, expected, said):
    told = finding(judged(*drawn(rows, shift), **settings), "rare-class")
    assert told.status == expected
    assert said in told.summary


def test_classes_that_one_side_lacks_are_named():
    table, _ = class_table(300, ("a", "b", "c"))
    report = heldout.audit(
        table.filter(pl.col("y") != "c"), test=table.filter(pl.col("y") == "c"), target="y"
    )
    assert status(report, "rare-class") == "fail"
    report = heldout.audit(
        table[:200].filter(pl.col("y") != "c"), test=table[200:].filter(pl.col("y") != "a"), target="y"
    )
    assert "In no training row is y c" in finding(report, "rare-class").summary
    assert "In no test row is y a" in finding(report, "rare-class").summary


def test_doubtful_labels_are_the_planted_flips():
    actual, truth = drawn(1500, 0, 4)
    is_flipped = np.arange(1500) % 16 == 0
    noisy, marks = np.where(is_flipped, 1 - actual, actual), {"flipped": is_flipped.astype(int)}
    report = judged(noisy, truth, marks)
    assert status(report, "doubtful-labels") == "note"
    assert sum(row.values["flipped"] == "1" for row in report.doubtful_labels.worst) >= 9
    assert judged(noisy, truth, examples=False).doubtful_labels.worst == ()


@pytest.mark.parametrize("boldness", [1, 3])
def test_neither_true_nor_overconfident_probabilities_cast_doubt_on_labels(boldness):
    actual, truth = drawn(2000)
    assert status(judged(actual, expit(boldness * logit(truth))), "doubtful-labels") == "pass"


def test_the_matrix_of_partitioned_data_counts_every_row(tmp_path):
    actual, truth = drawn(3000)
    table = pl.DataFrame({"y": actual, "p": truth, "x": np.arange(3000) % 7})
    for at, part in enumerate(table.iter_slices(1000)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    dask_frames = pytest.importorskip("dask.dataframe")
    with patch("heldout.jobs.partitions.audit.SAMPLE_CELLS", 5000):
        report = heldout.audit(dask_frames.read_parquet(tmp_path), target="y", prediction="p", positive="1")
    assert report.sampled.rows < 1000
    assert np.array_equal(report.confusion.counts, metrics.confusion_matrix(actual, truth >= 0.5))
