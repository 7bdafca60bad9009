import numpy as np
import polars as pl
from helpers import audit, finding, linear_table, status

TABLE = linear_table(1000)
TRUTH = 3 * pl.col("a") - 2 * pl.col("b")


def test_a_sound_model_passes_both():
    report = audit(TABLE)
    assert status(report, "no-better-than-baseline") == status(report, "biased-errors") == "pass"


def test_a_model_of_noise_fails_the_baseline():
    assert status(audit(TABLE, drop=["a", "b"]), "no-better-than-baseline") == "fail"


def test_todays_practice_is_the_baseline_when_given():
    report = audit(TABLE.with_columns(today=TRUTH), baseline="today", drop="b")
    assert "worse than today" in finding(report, "no-better-than-baseline").summary
    assert 0.9 < report.metrics["rmse"].baseline < 1.1


def test_losing_to_each_things_last_value_is_a_warning():
    random = np.random.default_rng(0)
    level = random.normal(size=50).repeat(20)
    hint = level + 0.5 * random.normal(size=50).repeat(20)
    shops = [f"shop {index}" for index in np.arange(50).repeat(20)]
    table = pl.DataFrame({"shop": shops, "week": np.tile(np.arange(20), 50), "hint": hint})
    table = table.with_columns(y=level + 0.05 * random.normal(size=1000))
    found = finding(audit(table, time="week", same="shop", drop="shop"), "no-better-than-baseline")
    assert found.status == "warn"
    assert "last known value" in found.summary


def test_a_shift_is_a_bias():
    found = finding(audit(TABLE.with_columns(p=TRUTH + 1), prediction="p"), "biased-errors")
    assert found.status == "warn"
    assert "too high" in found.summary


def test_aiming_at_the_median_is_no_alarm_under_mae():
    noise = np.random.default_rng(1).uniform(-1, 1, 1000)
    noise[noise > 0] *= 10
    table = TABLE.with_columns(y=TRUTH + noise, p=TRUTH + np.median(noise))
    assert status(audit(table, prediction="p"), "biased-errors") == "warn"
    assert status(audit(table, prediction="p", metric="mae"), "biased-errors") == "note"
