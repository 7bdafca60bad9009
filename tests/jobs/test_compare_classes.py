import numpy as np
import pytest
from helpers import class_table, finding, skipping, status
from scipy.special import logit
from sklearn import metrics

import heldout
from heldout import HeldoutError

ROWS = 800
TABLE, SHARES = class_table(ROWS, strength=3)
GOOD, IS_YES = SHARES[:, 1], TABLE["y"].to_numpy() == "yes"
NOISE = np.random.default_rng(7).random(ROWS)
POOR = 0.4 * GOOD + 0.6 * NOISE
_SLOW = ("twins", "other_twins", "leaks", "inflation", "exposure", "champion_exposure", "spikes")


def compare(champion, challenger, table=TABLE, **settings):
    with skipping(*_SLOW):
        report = heldout.compare(table, target="y", champion=champion, challenger=challenger, **settings)
    assert not report.broken
    assert not [each for each in report.findings if each.broken]
    return report


def labels(chances):
    return np.where(chances >= 0.5, "yes", "no")


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("brier", metrics.brier_score_loss),
        ("auc", metrics.roc_auc_score),
        ("f1", lambda actual, chances: metrics.f1_score(actual, chances >= 0.5)),
    ],
)
def test_the_better_classifier_is_promoted(metric, reference):
    report = compare(POOR, GOOD, metric=metric)
    assert report.difference.value == pytest.approx(reference(IS_YES, GOOD) - reference(IS_YES, POOR))
    assert report.decision == "promote"


def test_probabilities_do_not_beat_their_own_labels():
    report = compare(labels(GOOD), GOOD)
    assert (report.settings.metric, report.difference.value, report.decision) == (
        "balanced_accuracy",
        0,
        "keep",
    )
    assert "The champion gives labels" in report.to_html()
    with pytest.raises(HeldoutError, match="cannot be compared in brier"):
        compare(labels(GOOD), GOOD, metric="brier")


def test_each_side_has_its_own_cutoff():
    report = compare(labels(GOOD), GOOD, cutoff=0.2, miss_cost=4, false_alarm_cost=1, decide_by="cost")
    for side, cutoff in ((report.standing.champion, 0.5), (report.standing.challenger, 0.2)):
        assert side.value == pytest.approx(np.where(IS_YES, 4 * (cutoff > GOOD), cutoff <= GOOD).mean())


def test_scores_are_compared_by_their_order():
    report = compare(logit(GOOD), GOOD)
    assert (report.settings.metric, report.difference.value) == ("auc", pytest.approx(0))


def test_recall_that_is_bought_with_precision_warns():
    assert status(compare(GOOD, GOOD**0.2, metric="recall"), "unproven-gain") == "warn"
    assert status(compare(POOR, GOOD, metric="recall"), "unproven-gain") == "pass"


def test_withholding_mistakes_wins_nothing():
    shy = np.where((POOR >= 0.5) == IS_YES, POOR, np.nan)
    report = compare(labels(0.6 * GOOD + 0.4 * NOISE), shy, metric="accuracy")
    assert report.retrials[0].standing.challenger.value == pytest.approx(
        metrics.accuracy_score(IS_YES, POOR >= 0.5)
    )
    assert (status(report, "unproven-gain"), report.decision) == ("fail", "keep")


def test_a_slice_where_the_challenger_is_worse_among_many_classes():
    table, shares = class_table(ROWS, ("x", "y", "z"))
    spoilt = np.where(table["c"].to_numpy()[:, None] > 1, np.roll(shares, 1, axis=1), shares)
    report = compare(shares, spoilt, table)
    assert report.standing.challenger.value == pytest.approx(metrics.brier_score_loss(table["y"], spoilt))
    assert finding(report, "worse-slice").columns == ("c",)
    assert report.rows()["champion"].to_list() == list(np.array(["x", "y", "z"])[shares.argmax(axis=1)])


def test_a_negative_cost_is_a_gain():
    report = compare(
        POOR, GOOD, cost="if(predicted = 'yes', if(actual = 'yes', -10, 4), 0)", decide_by="cost"
    )
    earned = np.mean((GOOD >= 0.5) * np.where(IS_YES, -10, 4))
    assert report.standing.challenger.low < report.cost.gross == pytest.approx(earned)
    assert report.decision == "promote"
