import numpy as np
import pytest
from helpers import audit, class_table, finding, skipping, status
from sklearn.metrics import brier_score_loss, confusion_matrix

from heldout import HeldoutError
from heldout.tasks.classification.stages import STAGES

OTHERS = {stage.field for stage in STAGES} - {
    "metrics",
    "baselines",
    "ledger",
    "cost",
    "slices",
    "named_slices",
}
ROWS = 800
TABLE, SHARES = class_table(ROWS, strength=3)
CHANCE, IS_YES = SHARES[:, 1], TABLE["y"].to_numpy() == "yes"
SHOP = np.random.default_rng(5).choice(list("abcdef"), ROWS)
WEIGHTS = 1.0 + np.arange(ROWS) % 3
THERE, DICE = SHOP == "c", np.random.default_rng(6).random(ROWS)


def report_of(is_yes=IS_YES, predicted=CHANCE, **settings):
    table = TABLE.with_columns(shop=SHOP, p=predicted, y=np.where(is_yes, "yes", "no"), w=WEIGHTS)
    with skipping(*OTHERS):
        return audit(table, prediction="p", **settings)


def labels(is_yes):
    return np.where(is_yes, "yes", "no")


def test_a_class_that_is_commoner_than_predicted_warns_with_the_right_figures():
    is_yes, weights = IS_YES | (THERE & (DICE < 0.8)), WEIGHTS
    report = report_of(is_yes, weight="w")
    (found,) = report.slices
    said, seen = (np.average(each[THERE], weights=weights[THERE]) for each in (CHANCE, is_yes))
    assert (found.label, found.weak_by, found.claim.of_class) == ("shop is c", "bias", "yes")
    assert (found.claim.claimed, found.claim.found.value, found.bias) == pytest.approx(
        (said, seen, seen - said)
    )
    brier = brier_score_loss(is_yes[THERE], CHANCE[THERE], sample_weight=weights[THERE])
    assert found.rmse**2 == pytest.approx(brier) == found.metrics["brier"]
    assert status(report, "weak-slice") == "warn"
    assert f"chance of class yes at {said:.0%}, but the true share is {seen:.0%}" in str(report.findings)


def test_flipped_labels_are_confidently_wrong():
    report = report_of(IS_YES ^ THERE)
    (found,) = report.slices
    assert (found.label, found.weak_by) == ("shop is c", "error")
    assert found.claim.claimed == pytest.approx(np.minimum(CHANCE, 1 - CHANCE)[THERE].mean())
    assert finding(report, "weak-slice").gist == "it is confidently wrong where shop is c"
    assert "by its own probabilities" in report.to_html()


@pytest.mark.parametrize(
    ("is_yes", "predicted"),
    [
        (np.where(THERE, DICE < 0.5, IS_YES), np.where(THERE, 0.5, CHANCE)),  # rightly unsure
        (IS_YES, CHANCE**0.2),  # wrong everywhere, which is no slice
    ],
)
def test_hard_rows_and_general_miscalibration_are_no_weak_slice(is_yes, predicted):
    assert status(report_of(is_yes, predicted), "weak-slice") == "pass"


def test_labels_warn_only_where_they_are_worse_than_chance():
    called = labels(CHANCE > 0.5)
    assert status(report_of(IS_YES ^ THERE, called), "weak-slice") == "warn"
    assert status(report_of(np.where(THERE, DICE < 0.5, IS_YES), called), "weak-slice") == "note"


def test_one_of_many_classes_is_named():
    table, shares = class_table(ROWS, ("x", "y", "z"))
    table = table.with_columns(
        shop=SHOP,
        y=np.where(THERE & (DICE < 0.8), "z", table["y"]),
        px=shares[:, 0],
        py=shares[:, 1],
        pz=shares[:, 2],
    )
    with skipping(*OTHERS):
        report = audit(table, probability={name: f"p{name}" for name in "xyz"})
    assert [(each.label, each.claim.of_class) for each in report.slices] == [("shop is c", "z")]
    assert status(report, "weak-slice") == "warn"


def test_named_slices_have_error_rates_at_the_cutoff_even_with_one_class():
    report = report_of(
        cutoff=0.3, slice=["shop = 'c'", "actual = 'no'"], miss_cost="4 * w", false_alarm_cost=1
    )
    shop, negatives = report.named_slices
    (right, false_alarms), (missed, found) = confusion_matrix(IS_YES[THERE], CHANCE[THERE] >= 0.3)
    assert (shop.rates.missed, shop.rates.false_alarms, shop.rates.wrong) == pytest.approx(
        (
            missed / (missed + found),
            false_alarms / (false_alarms + right),
            (missed + false_alarms) / THERE.sum(),
        )
    )
    assert (negatives.rates.positive, negatives.rates.missed, negatives.metrics["auc"]) == (0, None, None)
    costs = np.where(IS_YES, 4 * WEIGHTS * (CHANCE < 0.3), CHANCE >= 0.3)
    assert (report.cost.gross, shop.cost_gross) == pytest.approx((costs.mean(), costs[THERE].mean()))
    assert (report.cost.baseline_class, report.cost.baseline_gross) == (
        "yes",
        pytest.approx(1 - IS_YES.mean()),
    )
    assert "False alarms" in report.to_html()


def test_a_cost_formula_reads_labels():
    report = report_of(cost="if(actual = predicted, 0, if(actual = 'yes', 5, 1))")
    assert report.cost.gross == pytest.approx(np.where(IS_YES, 5 * (CHANCE < 0.5), CHANCE >= 0.5).mean())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cost": "if(actual = 'Yes', 1, 0)"}, "compares the class with 'Yes', which is none"),
        ({"slice": "predicted in ('no', 'maybe')"}, "compares the class with 'maybe'"),
        ({"miss_cost": "a", "false_alarm_cost": 1}, "`miss_cost` is negative in"),
        ({"miss_cost": 1, "false_alarm_cost": "if(a > 0, 1, null)"}, "`false_alarm_cost` has no value in"),
    ],
)
def test_bad_prices_and_classes_are_refused(settings, message):
    with pytest.raises(HeldoutError, match=message):
        report_of(**settings)


def test_withholding_the_hard_rows_gains_nothing_in_any_metric():
    prices = {"miss_cost": 5, "false_alarm_cost": 1}
    whole = report_of(**prices)
    shy = report_of(predicted=np.where((CHANCE > 0.5) == IS_YES, CHANCE, np.nan), **prices)
    for name, score in whole.metrics.items():
        assert score.is_worse(score.value, shy.metrics[name].value)
        assert not score.is_worse(score.value, shy.ledger.at_worst[name])
    assert shy.ledger.at_worst["cost"] == pytest.approx(whole.cost.gross)
