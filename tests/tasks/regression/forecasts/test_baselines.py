"""A forecast's steps, season, baselines and metrics, against pandas and utilsforecast."""

import numpy as np
import pandas as pd
import pytest
from helpers import alarms, audit, finding, status
from panels import FORECAST, forecast, only, shops
from utilsforecast import losses

from heldout import HeldoutError
from heldout.jobs.split import run_split
from heldout.schema.splitting import SplitSettings
from heldout.tables import read_cells


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def by_kind(report):
    return {baseline.kind: baseline for baseline in report.baselines}


def nixtla(frame):
    return frame.rename(columns={"shop": "unique_id", "day": "ds"})


@pytest.mark.parametrize(("horizon", "seasonal_lag"), [(1, 7), (3, 7), (7, 7), (8, 14)])
def test_the_baselines_are_the_values_that_were_known_a_horizon_before(horizon, seasonal_lag):
    frame = shops()
    report = forecast(frame.sample(frac=1, random_state=0), horizon=horizon, test_from="2023-04-01")
    y, test = frame.groupby("shop").y, frame.day >= "2023-04-01"
    found = by_kind(report)
    assert found["last"].score == pytest.approx(rmse((frame.y - y.shift(horizon))[test]))
    assert found["seasonal"].score == pytest.approx(rmse((frame.y - y.shift(seasonal_lag))[test]))
    average = y.transform(lambda series: series.expanding().mean().shift(horizon))
    assert found["average"].score == pytest.approx(rmse((frame.y - average)[test]))
    assert report.metrics["rmse"].baseline == pytest.approx(found["seasonal"].score)
    assert f"by {found['seasonal'].gain.value:.0%}" in report.summary


def test_the_last_value_leads_where_it_is_the_better():
    frame = shops().assign(y=lambda f: np.random.default_rng(0).normal(size=len(f)).cumsum())
    report = forecast(frame.assign(p=frame.y.shift(1)), horizon=1, season=7)
    assert [each.kind for each in report.baselines if each.is_headline] == ["last"]
    assert status(report, "no-better-than-baseline") == "fail"


def test_a_model_that_only_knows_each_series_size_is_no_better_than_its_past():
    frame = shops(steps=500)
    report = forecast(frame.assign(p=frame.groupby("shop").y.transform("mean")))
    assert by_kind(report)["constant"].gain.value > 0.5
    assert status(report, "no-better-than-baseline") == "fail"


def test_among_many_zeros_beating_the_last_value_is_not_enough():
    random = np.random.default_rng(0)
    frame = shops(40).assign(
        y=lambda f: random.poisson(0.2, len(f)), p=lambda f: random.uniform(0, 0.7, len(f))
    )
    report = forecast(frame)
    assert report.forecast.season == 1
    assert by_kind(report)["last"].gain.value > 0.1
    assert "no-better-than-baseline" in alarms(report)


def test_the_users_own_baseline_still_leads():
    report = forecast(shops().assign(today=lambda f: f.p * 1.3), baseline="today")
    assert report.metrics["rmse"].baseline == by_kind(report)["column"].score
    assert "seasonal" in by_kind(report)


@pytest.mark.parametrize(
    ("freq", "steps", "season", "step"),
    [
        ("D", 70, 7, "1 day"),
        ("B", 70, 5, "1 working day"),
        ("h", 150, 24, "1 hour"),
        ("30min", 250, 48, "30 minutes"),
        ("W", 160, 52, "1 week"),
        ("MS", 60, 12, "1 month"),
        ("ME", 60, 12, "1 month"),
        ("QS", 40, 4, "1 quarter"),
    ],
)
def test_the_step_and_the_season_are_found_and_told(freq, steps, season, step):
    report = forecast(shops(3, steps, freq, season), horizon=1)
    assert (report.forecast.step, report.forecast.season) == (step, season)
    assert f"steps of {step}, predicted 1 step ahead; a season of {season} steps was found" in " ".join(
        repr(report).split()
    )
    assert not [note for note in report.data.notes if "missing" in note]


@pytest.mark.parametrize("season", [4, 10, 30])
def test_a_season_is_found_in_plain_numbers(season):
    frame = shops(4, 200, season=season).assign(day=lambda f: 1990 + f.groupby("shop").cumcount() / 12)
    assert forecast(frame.round({"day": 3})).forecast.season == season


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_has_no_season(seed):
    frame = shops(2, 200).assign(y=np.random.default_rng(seed).normal(size=400).cumsum())
    assert forecast(frame).forecast.season == 1
    assert forecast(frame.assign(day=frame.groupby("shop").cumcount())).forecast.season == 1


def test_summer_time_leaves_a_day_one_step():
    frame = shops()
    zoned = forecast(frame.assign(day=frame.day.dt.tz_localize("Europe/Paris")))
    assert zoned.metrics["rmse"] == forecast(frame).metrics["rmse"]


def test_wape_and_mase_equal_those_of_utilsforecast_where_series_start_late_and_end_early():
    frame = shops().query(
        "not (shop == 'shop 1' and day < '2023-02-10' or shop == 'shop 2' and day > '2023-04-12')"
    )
    report = forecast(frame, test_from="2023-04-01")
    train, test = (nixtla(frame[side]) for side in (frame.day < "2023-04-01", frame.day >= "2023-04-01"))
    assert report.metrics["mase"].value == pytest.approx(losses.mase(test, ["p"], 7, train).p.mean())
    assert report.metrics["wape"].value == pytest.approx(losses.wape(test.assign(unique_id=0), ["p"]).p[0])


def test_whole_weights_count_as_repeats_within_a_series():
    frame = shops().assign(w=lambda f: 1 + f.index % 3)
    report, test = forecast(frame, weight="w", test_from="2023-04-01"), frame.query("day >= '2023-04-01'")
    repeated, train = nixtla(test.loc[test.index.repeat(test.w)]), nixtla(frame.query("day < '2023-04-01'"))
    assert report.metrics["mase"].value == pytest.approx(losses.mase(repeated, ["p"], 7, train).p.mean())


@pytest.mark.parametrize("metric", ["mase", "wape"])
def test_either_can_be_the_verdicts_metric_and_have_a_limit(metric):
    frame = shops(4, 90).assign(lag=lambda f: f.groupby("shop").y.shift(7), copy=lambda f: f.y)
    report = audit(
        frame, **FORECAST, drop="p", metric=metric, limit={f"{metric} where shop": 1e-20}, repeats=1
    )
    assert report.trust.honest.score.value > 10 * report.metrics[metric].value
    assert len(report.named_slices) == 4


def test_a_flat_history_has_no_mase():
    frame = shops()
    frame.loc[(frame.shop == "shop 0") & (frame.day < "2023-04-01"), "y"] = 5
    mase, without = (
        forecast(rows, test_from="2023-04-01").metrics["mase"]
        for rows in (frame, frame.query("shop != 'shop 0'"))
    )
    assert (mase.value, mase.rows_left_out) == (pytest.approx(without.value), 31)
    alone = forecast(frame.query("shop == 'shop 0'"), test_from="2023-04-01").metrics["mase"]
    assert alone.value is None
    assert "never changes" in alone.reason


def test_a_missing_step_is_not_taken_for_the_next_row():
    frame = shops(1, 40).assign(y=np.arange(40.0) ** 2).drop(index=[26, 33])
    report = forecast(frame, test_from="2023-02-10", horizon=6, season=13)  # the last row alone, at step 39
    assert by_kind(report)["last"].score == 39**2 - 32**2
    assert by_kind(report)["seasonal"].score == 39**2 - 13**2
    assert any("2 steps are missing" in note for note in report.data.notes)


def test_a_new_series_is_scored_and_compared_once_it_has_a_past():
    frame = shops().query("shop != 'shop 3' or day >= '2023-04-05'")
    report = forecast(frame, test_from="2023-04-01")
    assert report.split.test_rows == (frame.day >= "2023-04-01").sum()
    assert by_kind(report)["seasonal"].gaps.rows == 7
    assert any("1 series is new" in note for note in report.data.notes)
    assert status(report, "no-better-than-baseline") == "pass"


def test_a_few_repeated_times_are_told_and_many_refused():
    frame = shops()
    assert any("1 row repeats" in note for note in forecast(pd.concat([frame, frame[5:6]])).data.notes)
    with pytest.raises(HeldoutError, match=r"600 rows repeat a step of 'day'.*`series`"):
        forecast(frame, series=None)


def test_each_rolling_origin_leaves_the_horizon_out():
    frame = shops()
    report = forecast(frame, "folds", "backtest", prediction=None, drop="p", folds=3)
    assert [(fold.train_rows // 6, fold.test_rows // 6) for fold in report.folds] == [
        (24, 30),
        (54, 30),
        (84, 30),
    ]
    assert [part.score for part in report.backtest.by_fold] == [fold.score for fold in report.folds]


def test_the_split_command_leaves_it_out_too():
    frame, settings = shops(), SplitSettings(**FORECAST)
    train, test, _ = run_split(frame, read_cells(frame, settings, time="day"), settings)
    assert (test["day"].min() - train["day"].max()).days == 7


def test_series_are_no_twins_and_are_proposed_where_nobody_declared_them():
    frame = shops(10).assign(lag=lambda f: f.groupby("shop").y.shift(7))
    with only("twins", "other_twins", "chronology", "panel"):
        declared, plain = audit(frame, **FORECAST, drop="p"), audit(frame, time="day", drop="p")
    assert status(declared, "twins-across-split") == "pass"
    assert status(plain, "twins-across-split") == "note"
    assert "--series shop --horizon" in finding(plain, "twins-across-split").summary
    assert "seasonal value from 7 days before" in finding(plain, "twins-across-split").summary


def test_a_busy_series_is_no_weak_slice_but_a_badly_forecast_one_is():
    frame = shops(8, 300)
    assert status(forecast(frame, "slices", "error_growth"), "weak-slice") == "pass"
    frame.loc[frame.shop == "shop 6", "p"] *= 0.7
    found = finding(forecast(frame, "slices", "error_growth"), "weak-slice")
    assert (found.status, found.columns) == ("warn", ("shop",))
    assert "shop 6" in found.summary


def test_the_true_mean_passes_every_check_and_a_peek_at_the_answer_does_not():
    frame = shops(8, 200)
    settings = {**FORECAST, "prediction": "p", "split": "time"}
    assert alarms(audit(frame.assign(lag=frame.groupby("shop").y.shift(7)), **settings)) == []
    assert alarms(audit(frame.assign(p=0.8 * frame.y + 0.2 * frame.p), **settings)) == ["trained-on-test"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time": None, "split": None}, "`series` needs `time`"),
        ({"horizon": 0}, "`horizon` cannot be 0"),
        ({"horizon": 500}, "leaves no training rows"),
        ({"task": "classification"}, "`series` is for predicting a number"),
        ({"series": None, "horizon": None, "metric": "mase"}, "mase needs a forecast"),
        ({"series": "y"}, "both the series column and the target"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(HeldoutError, match=message):
        forecast(shops(), **settings)
