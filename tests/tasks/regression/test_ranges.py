"""Quantiles and ranges, whose truth is that of a normal distribution."""

import numpy as np
import polars as pl
import pytest
from helpers import alarms, audit, finding, status
from panels import backtest, forecast, only, shops
from scipy.stats import binomtest, norm
from sklearn.metrics import mean_pinball_loss

import heldout
from heldout import HeldoutError

RANGES = {"prediction": "p", "lower": "low", "upper": "high", "level": 0.9}


def table(rows=1000, covers=0.9, seed=0, uneven=False):
    """The noise grows with x if it is `uneven`. The ranges are true for a share of `covers`."""
    random = np.random.default_rng(seed)
    x, other = random.normal(size=(2, rows))
    spread = np.exp(x / 2) if uneven else np.ones(rows)
    half = norm.ppf(0.5 + covers / 2) * spread
    y = 3 * other + spread * random.normal(size=rows)
    columns = {
        "x": x,
        "other": other,
        "y": y,
        "p": 3 * other,
        "low": 3 * other - half,
        "high": 3 * other + half,
    }
    return pl.DataFrame(columns)


def ranged(frame, **settings):
    with only("ranges"):
        return audit(frame, **RANGES | settings)


def aimed(frame, **settings):
    with only("errors", "quantile_share"):
        return audit(frame, **{"prediction": "high", "quantile": 0.9, **settings})


def test_coverage_width_and_interval_score():
    frame = table(uneven=True)
    found, (y, low, high) = ranged(frame).ranges, frame["y", "low", "high"].to_numpy().T
    inside = (low <= y) & (y <= high)
    wilson = binomtest(int(inside.sum()), len(y)).proportion_ci(method="wilson")
    assert (found.level, found.coverage.value) == (0.9, pytest.approx(inside.mean()))
    assert (found.coverage.low, found.coverage.high) == pytest.approx(tuple(wilson), abs=0.002)
    assert found.width == pytest.approx((high - low).mean())
    pinballs = mean_pinball_loss(y, low, alpha=0.05) + mean_pinball_loss(y, high, alpha=0.95)
    assert found.score.value == pytest.approx(20 * pinballs)


@pytest.mark.parametrize("seed", range(5))
def test_true_ranges_are_quiet_and_narrow_ones_are_told_how_much_wider_to_be(seed):
    assert alarms(ranged(table(seed=seed, uneven=True))) == []
    report = ranged(table(covers=0.8, seed=seed))
    assert "missed-coverage" in alarms(report)
    assert report.ranges.widen == pytest.approx(norm.ppf(0.95) / norm.ppf(0.9), rel=0.08)
    assert f"{report.ranges.widen:.2f} times as wide" in finding(report, "missed-coverage").summary


def test_ranges_that_miss_half_fail_and_vast_ones_are_no_pass():
    assert status(ranged(table(covers=0.5)), "missed-coverage") == "fail"
    assert (
        finding(ranged(table().with_columns(low=-1e6, high=1e6)), "missed-coverage").gist
        == "its ranges are far too wide"
    )


def test_one_width_for_all_is_too_narrow_where_the_noise_is_large():
    frame = table(3000, uneven=True)
    half = float(np.quantile((frame["y"] - frame["p"]).abs(), 0.9))
    found = finding(
        ranged(frame.with_columns(low=pl.col("p") - half, high=pl.col("p") + half)), "missed-coverage"
    )
    assert (found.status, found.columns) == ("warn", ("x",))


def test_ranges_that_do_not_grow_with_the_horizon():
    frame = backtest(shops(60))
    ahead = (frame.day - frame.cutoff).dt.days
    frame["p"] = frame.y + np.random.default_rng(0).normal(size=len(frame)) * np.where(ahead == 7, 1.8, 0.85)
    frame = frame.assign(low=frame.p - 1.645, high=frame.p + 1.645)
    report = forecast(frame, "ranges", split=None, horizon=None, origin="cutoff", **RANGES)
    assert finding(report, "missed-coverage").gist == "its ranges are too narrow where the step ahead is 7"


def test_crossed_bounds_are_misses_and_swapped_columns_are_refused():
    frame, first = table(), pl.int_range(pl.len()) < 20
    crossed = frame.with_columns(
        low=pl.when(first).then("high").otherwise("low"), high=pl.when(first).then("low").otherwise("high")
    )
    report = ranged(crossed)
    assert report.ranges.coverage.value == pytest.approx(
        frame[20:].select(pl.col("y").is_between("low", "high")).sum().item() / 1000
    )
    assert "In 20 rows the bounds are crossed" in finding(report, "missed-coverage").summary
    with pytest.raises(HeldoutError, match="Swap `lower` and `upper`"):
        ranged(frame, lower="high", upper="low")


def test_leaving_out_the_ranges_that_miss_does_not_help():
    frame = table(covers=0.6)
    is_kept = pl.col("y").is_between("low", "high") | (pl.int_range(pl.len()) % 6 == 0)
    assert status(ranged(frame.with_columns(low=pl.when(is_kept).then("low"))), "missed-coverage") == "fail"


def test_ranges_alone_and_as_arrays_and_in_partitions_give_the_same(tmp_path, monkeypatch):
    frame = table()
    whole = ranged(frame).ranges
    assert ranged(frame.drop("p"), prediction=None, level="90%").ranges.coverage == whole.coverage
    assert (
        ranged(frame.drop("low", "high"), lower=frame["low"], upper=frame["high"].to_numpy()).ranges == whole
    )
    for at, part in enumerate(frame.iter_slices(250)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    monkeypatch.setattr("heldout.jobs.partitions.plan.IN_MEMORY_CELLS", 10)
    monkeypatch.setattr("heldout.jobs.partitions.audit.SAMPLE_CELLS", 4000)
    parted = audit(tmp_path, **RANGES)
    assert parted.sampled.rows < 500
    assert (parted.ranges.coverage.value, parted.ranges.width) == pytest.approx(
        (whole.coverage.value, whole.width)
    )


def test_a_quantile_is_judged_by_its_pinball_loss_against_the_training_quantile():
    frame = table(covers=0.8, uneven=True)
    report, (train, test) = aimed(frame[:600], test=frame[600:]), (frame[:600], frame[600:])
    score, constant = report.metrics["pinball"], np.quantile(train["y"], 0.9, method="averaged_inverted_cdf")
    assert report.settings.metric == "pinball"
    assert score.value == pytest.approx(mean_pinball_loss(test["y"], test["high"], alpha=0.9))
    assert score.baseline == pytest.approx(mean_pinball_loss(test["y"], np.full(400, constant), alpha=0.9))


def test_a_true_quantile_raises_no_alarm_and_a_mean_aims_too_low():
    frame = table(2000, covers=0.8, uneven=True).drop("low")
    assert alarms(audit(frame.drop("p"), prediction="high", quantile=0.9, split="random")) == []
    assert finding(aimed(frame, prediction="p"), "biased-errors").gist == "it aims too low for its quantile"
    assert finding(aimed(frame, quantile=0.7), "biased-errors").gist == "it aims too high for its quantile"


def test_a_true_quantile_of_counts_is_not_too_high_for_covering_more():
    y = np.random.default_rng(0).poisson(0.7, 2000)  # 84% are at most 1, and 97% at most 2
    assert status(aimed(pl.DataFrame({"y": y, "high": 2})), "biased-errors") == "pass"


@pytest.mark.parametrize("model", ["linear", "boosting", "forest"])
def test_the_built_in_models_aim_at_the_quantile(model):
    frame = table(2500, seed=1).select("x", "other", "y")
    report = aimed(frame, prediction=None, model=model)
    assert report.quantile_share.coverage.value == pytest.approx(0.9, abs=0.05)
    assert (frame["y"].to_numpy() < report.fitted.predict(frame)).mean() > 0.85


def test_a_forecasts_baseline_is_moved_to_the_quantile():
    frame = shops(steps=300)
    frame["p"] = frame.groupby("shop").y.shift(7) * 1.15
    assert forecast(frame, quantile=0.9).baselines[2].gain.value < 0.1


def test_a_saved_report_can_be_judged_by_another_threshold(tmp_path):
    ranged(table(covers=0.82)).save(tmp_path / "report.json")
    assert status(heldout.load(tmp_path / "report.json"), "missed-coverage") == "warn"
    assert (
        status(heldout.load(tmp_path / "report.json", threshold={"missed-coverage": 3}), "missed-coverage")
        == "pass"
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"level": None}, "`level` is not given"),
        ({"level": 1}, "`level` cannot be 1"),
        ({"metric": "pinball"}, "needs the `quantile`"),
        ({"lower": "y"}, "both the lower column and the target"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(HeldoutError, match=message):
        ranged(table(), **settings)


def test_ranges_that_meet_their_level_by_being_vast_in_nine_rows_of_ten():
    frame = table()
    half = np.where(np.arange(len(frame)) % 10, 100, 0.001)
    report = ranged(frame.with_columns(low=frame["p"] - half, high=frame["p"] + half))
    assert report.ranges.coverage.value == pytest.approx(0.9, abs=0.002)
    assert report.ranges.score_if_even == pytest.approx(ranged(frame).ranges.score.value, rel=0.02)
    assert status(report, "missed-coverage") == "warn"
