"""Long tables in which one time has a prediction from each origin."""

import numpy as np
import pytest
from helpers import alarms, audit, finding
from panels import backtest, forecast, shops
from utilsforecast import losses

import heldout
from heldout import HeldoutError

NAMES = {"id_col": "shop", "time_col": "day"}
BY_ORIGIN = {"time": "day", "series": "shop", "origin": "cutoff"}


@pytest.fixture(scope="module")
def history():
    return shops().drop(columns=["p", "price"])


@pytest.fixture(scope="module")
def windows():
    frame = backtest(shops()).drop(columns="price")
    ahead = (frame.day - frame.cutoff).dt.days
    return frame.assign(old=frame.p * (1 + 0.04 * ahead * np.random.default_rng(1).normal(size=len(frame))))


@pytest.fixture(scope="module")
def report(history, windows):
    return audit(history, test=windows, prediction="p", **BY_ORIGIN)


def test_a_sound_backtest_passes_though_the_history_covers_it(report):
    assert alarms(report) == []
    assert (report.split.folds, report.split.test_rows, report.forecast.horizon) == (4, 168, 7)


def test_the_baselines_know_only_what_each_origin_knew(report, history, windows):
    known = windows.merge(history.rename(columns={"day": "cutoff", "y": "last"}), on=["shop", "cutoff"])
    (last,) = (each for each in report.baselines if each.kind == "last")
    assert last.score == pytest.approx(((known.y - known["last"]) ** 2).mean() ** 0.5)


def test_scores_by_origin_step_and_series_equal_those_of_utilsforecast(report, history, windows):
    mase = losses.mase(windows, ["p"], 7, history, **NAMES)
    assert report.metrics["mase"].value == pytest.approx(mase.p.mean())
    assert [part.mase for part in report.backtest.by_fold] == pytest.approx(
        mase.groupby("cutoff").p.mean().tolist()
    )
    by_series = mase.groupby("shop").p.mean().sort_values(ascending=False)
    assert {part.label: part.mase for part in report.backtest.by_series} == pytest.approx(by_series.to_dict())
    assert [part.label for part in report.backtest.by_series] == list(by_series.index)
    by_step = ((windows.y - windows.p) ** 2).groupby((windows.day - windows.cutoff).dt.days).mean() ** 0.5
    assert report.tables()["by_step"]["score"].to_list() == pytest.approx(by_step.tolist())


def test_the_total_counts_each_time_once(report, windows):
    totals = windows.drop_duplicates(["shop", "day"]).groupby("day").y.sum()
    assert list(report.backtest.total.actual) == pytest.approx(totals.tolist())
    assert {"forecast-total", "forecast-worst-series", "error-by-step"} <= set(report.charts())


def test_without_a_history_the_first_origin_has_no_baseline(windows):
    report = forecast(windows, "backtest", split=None, horizon=None, origin="cutoff")
    assert [part.rival_rows for part in report.backtest.by_fold] == [
        0,
        42,
        42,
        0,
    ]  # No window holds the last origin.
    assert "In 84 test rows the table lacks the series' earlier values" in " ".join(repr(report).split())
    assert "in the 84 test rows that have one" in report.summary


def test_a_bad_first_window_does_not_hide_behind_the_lack_of_a_baseline(windows):
    spoilt = windows.assign(p=windows.p * np.where(windows.cutoff == windows.cutoff.min(), 1.6, 1))
    assert "no-better-than-baseline" in alarms(forecast(spoilt, split=None, horizon=None, origin="cutoff"))


def test_windows_far_apart_lend_each_other_no_stale_baseline():
    report = forecast(backtest(shops(), (-88, -48, -8)), split=None, horizon=None, origin="cutoff")
    assert report.forecast.baseline is None
    assert "lacks the earlier values" in finding(report, "no-better-than-baseline").summary


def test_rows_between_your_own_two_tables_are_not_made_up_for():
    frame = shops()
    train, test = frame.query("day < '2023-03-26'"), frame.query("day >= '2023-04-01'")
    (seasonal,) = (each for each in forecast(train, test=test, split=None).baselines if each.is_headline)
    errors = (frame.y - frame.groupby("shop").y.shift(7))[
        (frame.day == "2023-04-01") | (frame.day >= "2023-04-08")
    ]
    assert (seasonal.gaps.rows, seasonal.score) == (36, pytest.approx((errors**2).mean() ** 0.5))


def test_rows_before_the_first_prediction_are_the_history():
    frame = shops()
    report = forecast(frame.assign(p=frame.p.where(frame.day >= "2023-04-01")), split=None)
    assert (report.split.lost_rows, report.split.test_rows) == (0, 6 * 31)
    assert report.metrics["mase"].value == forecast(frame, test_from="2023-04-01").metrics["mase"].value


def test_a_comparison_sets_the_two_side_by_side(history, windows):
    report = heldout.compare(
        history, test=windows, target="y", champion="old", challenger="p", metric="mase", **BY_ORIGIN
    )
    mase = losses.mase(windows, ["old", "p"], 7, history, **NAMES)
    assert report.decision == "promote"
    assert report.difference.value == pytest.approx((mase.p - mase.old).mean())
    assert report.backtest.by_step[-1].rival > 2 * report.backtest.by_step[0].rival
    assert "Steps ahead" in report.to_html()


def test_private_data_keeps_its_series_names_and_values(history, windows):
    report = audit(history, test=windows, prediction="old", examples=False, **BY_ORIGIN)
    assert "shop 5" not in report.to_json()
    assert (len(report.backtest.by_series), report.backtest.total) == (6, None)


def test_an_origin_must_come_first_and_be_a_time(windows):
    settings = {"split": None, "horizon": None, "origin": "cutoff"}
    with pytest.raises(HeldoutError, match="move it back one step"):
        forecast(windows.assign(cutoff=windows.groupby("cutoff").day.transform("min")), **settings)
    with pytest.raises(HeldoutError, match="Write both in the same way"):
        forecast(windows.assign(cutoff=1), **settings)
    with pytest.raises(HeldoutError, match="or `origin` if one time was predicted several times"):
        forecast(windows)
