"""Estimates against the labels that were hidden."""

import numpy as np
import pandas as pd
import pytest
from helpers import alarms, class_table, finding, status
from scipy.special import expit, logit
from sklearn import metrics
from watches import amounts, by_month, classes, monitor


def rmse(frame):
    return metrics.root_mean_squared_error(frame.y, frame.p)


def holds(found, truth, within):
    return found.low <= truth <= found.high and found.value == pytest.approx(truth, rel=within)


@pytest.mark.parametrize(("low", "high", "alarm"), [(0.5, 2, ["estimated-drop"]), (-2, 0, []), (-2, 2, [])])
def test_every_metric_and_the_cost_of_a_regression(low, high, alarm):
    reference, new = amounts(3000, seed=0), amounts(3000, low, high)
    report = monitor(new, reference, cost="abs(y - predicted) * kg", volume=10)
    found = report.outlook.estimates
    assert (report.estimate.metric, report.estimate.reference) == ("rmse", pytest.approx(rmse(reference)))
    assert holds(report.estimate, rmse(new), 0.07)
    assert holds(found["mae"], metrics.mean_absolute_error(new.y, new.p), 0.07)
    assert holds(found["r2"], metrics.r2_score(new.y, new.p), 0.07)
    assert holds(found["cost"], 10 * ((new.y - new.p).abs() * new.kg).mean(), 0.07)
    assert alarms(report) == alarm


def test_a_lean_in_one_kind_of_row_is_foreseen():
    reference, new = (
        each.assign(p=each.p - 3 * (each.region == "S")) for each in (amounts(2000, seed=0), amounts(4000))
    )
    new = new[(new.region == "S") | (new.index % 5 == 0)]
    report = monitor(new, reference)
    assert holds(report.estimate, rmse(new), 0.07)
    assert finding(report, "estimated-drop").columns == ("region",)


def test_overconfident_probabilities_are_recalibrated_first():
    reference, new = (
        each.assign(p=expit(3 * logit(each.p))) for each in (classes(3000, seed=0), classes(3000, 0, 2))
    )
    report = monitor(new, reference, miss_cost=5, false_alarm_cost=1)
    found, is_yes, is_called = report.outlook.estimates, new.y == "yes", new.p >= 0.5
    assert holds(report.estimate, metrics.brier_score_loss(is_yes, new.p), 0.1)
    assert holds(found["auc"], metrics.roc_auc_score(is_yes, new.p), 0.04)
    assert holds(found["recall"], metrics.recall_score(is_yes, is_called), 0.06)
    assert holds(found["cost"], (5 * (is_yes & ~is_called) + (is_called & ~is_yes)).mean(), 0.15)
    assert status(report, "estimated-drop") == "fail"


@pytest.mark.parametrize("form", ["labels", "scores"])
def test_labels_and_scores_serve_too(form):
    given = {"labels": lambda f: np.where(f.p >= 0.5, "yes", "no"), "scores": lambda f: logit(f.p)}[form]
    reference, new = classes(3000, seed=0), classes(3000, 0, 2)
    report = monitor(
        new.assign(p=given),
        reference.assign(p=given),
        metric="accuracy",
        cutoff=0 if form == "scores" else None,
    )
    assert holds(report.estimate, np.mean((new.y == "yes") == (new.p >= 0.5)), 0.05)


def test_three_classes():
    frame, shares = class_table(6000, list("pqr"))
    frame = frame.to_pandas().assign(**dict(zip("PQR", shares.T, strict=True)))
    new = frame[3000:].query("abs(a) < 0.7")
    report = monitor(new, frame[:3000], prediction=None, probability=dict(zip("pqr", "PQR", strict=True)))
    assert holds(
        report.estimate,
        ((pd.get_dummies(new.y).to_numpy() - new[[*"PQR"]].to_numpy()) ** 2).sum(axis=1).mean(),
        0.06,
    )


def test_weights_count():
    reference, new = (each.assign(w=np.exp(each.a)) for each in (amounts(3000, seed=0), amounts(3000)))
    assert holds(
        monitor(new, reference, weight="w").estimate,
        metrics.root_mean_squared_error(new.y, new.p, sample_weight=new.w),
        0.07,
    )


def test_a_move_that_does_not_matter_is_a_note_and_ranks_below_one_that_does():
    report = monitor(amounts().assign(junk=lambda f: f.junk + 4))
    assert (report.verdict, status(report, "drift")) == ("pass", "note")
    assert "does not matter" in finding(report, "drift").summary
    both = monitor(amounts(low=0).assign(junk=lambda f: f.junk + 4))
    assert (both.moves[0].column, both.moves[0].effect) == ("a", pytest.approx(both.outlook.rise, abs=0.08))


def test_rows_beyond_the_reference_widen_the_estimate_and_then_withhold_it():
    inside, some, most = (monitor(amounts(low=low, high=high)) for low, high in ((-2, 2), (-2, 2.9), (1, 5)))
    assert (status(inside, "extrapolation"), status(some, "extrapolation")) == ("pass", "warn")
    assert some.estimate.high / some.estimate.value > 1.2 * inside.estimate.high / inside.estimate.value
    assert (most.estimate.value, most.estimate.low, most.passed, most.verdict) == (None, None, True, "warn")
    assert finding(most, "estimated-drop").cause == "extrapolation"


def test_usual_values_in_unseen_combinations():
    def paired(frame, shuffled):
        twin = frame.a + 0.05 * frame.junk
        twin = twin.sample(frac=1, random_state=0).to_numpy() if shuffled else twin
        return frame.assign(b=twin, p=frame.p + 5 * (twin - frame.a))

    reference = paired(amounts(2000, seed=0), False)
    assert status(monitor(paired(amounts(), False), reference), "extrapolation") == "pass"
    assert "combine" in finding(monitor(paired(amounts(), True), reference), "extrapolation").summary


def test_by_period_a_late_drop_is_told_once_with_its_start():
    report = monitor(by_month(amounts(2740), amounts(910, low=0.3, seed=2)), time="day")
    assert len(report.outlook_by_period) == 12
    assert finding(report, "estimated-drop").gist.endswith("from 2025-10-01 to 2025-12-31")
    assert "estimate-over-time" in report.charts()


@pytest.mark.parametrize("seed", range(3))
def test_twelve_quiet_periods_with_their_labels(seed):
    report = monitor(by_month(amounts(2400, seed=10 + seed)), labelled=True, time="day")
    assert alarms(report) == []


def test_labels_that_have_come_bear_the_estimate_out_or_show_a_changed_relation():
    new = amounts(low=0).assign(y=lambda f: f.y.where(f.index < 400))
    report = monitor(new, labelled=True)
    assert report.outlook.labelled.measured.value == pytest.approx(rmse(new[:400]))
    assert "The estimate is borne out" in finding(report, "changed-relation").summary
    changed = monitor(
        amounts().assign(y=lambda f: (f.y + 2).where(f.index < 400)), labelled=True, limit={"rmse": 2}
    )
    assert alarms(changed) == ["changed-relation", "over-limit"]
    assert "the relation itself has changed" in finding(changed, "changed-relation").summary
    assert "is measured at" in changed.summary


def test_limits_apply_to_the_estimate_overall_and_by_slice():
    new = amounts(low=0.5)
    assert status(monitor(new, limit={"rmse": 1.5}), "over-limit") == "fail"
    assert status(monitor(new, limit={"rmse": 2.5, "mae where region": 2.5}), "over-limit") == "pass"
    assert status(monitor(amounts(), limit={"mae where a > 1": 1.1}), "over-limit") == "fail"
    assert status(monitor(amounts(low=1, high=5), limit={"rmse": 100}), "over-limit") == "fail"


def test_labels_decide_a_limit_in_any_metric_once_they_show_it_missed_or_have_all_come():
    new = amounts().assign(y=lambda f: f.y + f.junk / 2)
    limit = {"mae": metrics.mean_absolute_error(new.y, new.p) - 0.01}
    assert status(monitor(new, limit=limit), "over-limit") != "fail"
    assert (
        finding(monitor(new, labelled=True, limit=limit), "over-limit").gist
        == "it misses a limit that you set"
    )
    some = new.assign(y=(new.y + 2).where(new.index < 100))
    assert status(monitor(some, labelled=True, limit=limit), "over-limit") == "fail"


def test_a_handful_of_labels_that_are_far_off_is_enough():
    new = amounts(500)
    for off, alarm in ((100, ["changed-relation"]), (0, [])):
        assert alarms(monitor(new.assign(y=(new.y + off).where(new.index < 6)), labelled=True)) == alarm


def test_labels_that_have_all_come_overrule_an_estimated_drop():
    new = amounts(low=0.5).assign(y=lambda f: f.p + f.junk)
    assert (alarms(monitor(new)), alarms(monitor(new, labelled=True))) == (["estimated-drop"], [])


def test_labels_of_one_class_are_no_pass_where_the_metric_needs_two():
    new, reference = classes(500), classes(600, seed=0)
    assert alarms(monitor(new.assign(y="no"), reference, labelled=True, metric="auc")) == ["changed-relation"]
    few = new.assign(y=pd.Series(["no"] * 4))
    assert alarms(monitor(few, reference, labelled=True, metric="auc")) == []


def test_predictions_far_beyond_any_target_fail_though_there_is_no_estimate():
    report = monitor(amounts(100, low=30, high=40))
    assert (status(report, "estimated-drop"), report.estimate.value) == ("fail", None)


def test_a_cost_that_rises_while_the_score_holds_and_one_that_has_lost_its_column():
    new, cost = amounts(6000), "abs(y - predicted) * exp(junk)"
    assert "estimated to cost" in finding(monitor(new[new.junk > 1], cost=cost), "estimated-drop").gist
    assert finding(
        monitor(new[:500].drop(columns="junk"), cost=cost, drop=["junk"]), "changed-inputs"
    ).columns == ("junk",)


@pytest.mark.parametrize("come", [0, 400])
def test_labels_that_were_filled_with_the_predictions_give_no_pass(come):
    new = amounts(low=0.5).assign(y=lambda f: f.y.where(f.index < come, f.p))
    assert alarms(monitor(new, labelled=True)) == ["changed-relation"]
    called = classes().assign(y=lambda f: f.y.where(f.index < come, np.where(f.p >= 0.5, "yes", "no")))
    assert alarms(monitor(called, classes(1000, seed=0), labelled=True)) == ["changed-relation"]
