"""Long sums, near copies, means of the target and clumps; and what the remedy drops."""

import numpy as np
import polars as pl
import pytest
from helpers import finding
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict, train_test_split

import heldout
from benchmarks.real_tables.cases import load as real_table
from benchmarks.stages import only_stages_of
from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study
from heldout.measure.honest.leaks import drop_choices, measure_leaks
from heldout.schema.leaks import UNEXPLAINED
from heldout.schema.settings import Settings

ROWS = 400
random = np.random.default_rng(0)
a, b, c, e, blur = random.normal(size=(5, ROWS))
y = 10 + 1.4 * a - b + 0.8 * c + e
PLAIN = {"a": a, "b": b, "c": c, "y": y}
key = random.integers(ROWS // 4, size=ROWS)
walk = np.cumsum(random.normal(size=ROWS + 7))


def study(table, target="y", **settings):
    return split_study(*load(table, NOTHING, Settings(target=target, **settings)), has_predictions=False)


def alarms(table, target="y", **settings):
    found = measure_leaks(study(table, target, **settings))
    return [leak for leak in found if leak.is_alarming(UNEXPLAINED)]


def audit(table, **settings):
    with only_stages_of("target-leak", "inflated-score"):
        return heldout.audit(table, target="y", **settings)


def refit(table, *columns):
    x, actual = np.column_stack([table[name] for name in columns]), table["y"]
    folds = KFold(5, shuffle=True, random_state=0)
    return np.mean((actual - cross_val_predict(LinearRegression(), x, actual, cv=folds)) ** 2) ** 0.5


def group_mean(target, *, prior_rows=0, own=1, counted=slice(None)):
    totals, counts = (
        np.bincount(key[counted], w[counted], key.max() + 1)[key] for w in (target, np.ones(ROWS))
    )
    totals += prior_rows * target.mean() - (1 - own) * target
    counts += prior_rows - (1 - own)
    return np.where(counts > 0, totals / np.maximum(counts, 1), target[counted].mean())


def test_a_long_sum_among_other_columns_with_corrupt_rows():
    parts = {f"part{at}": part for at, part in enumerate(np.random.default_rng(1).lognormal(size=(9, ROWS)))}
    total = sum(parts.values())
    total[::50] += 40
    (found,) = alarms(PLAIN | parts | {"y": total})
    assert (found.formula, found.gives_answer(UNEXPLAINED)) == (" + ".join(parts), True)
    assert found.exact_share == pytest.approx(0.98)


def test_a_blurred_copy_is_a_question_with_the_refitted_figure():
    table = PLAIN | {"copy": 3 * (y + 0.2 * blur)}
    report = audit(table)
    found = finding(report, "target-leak")
    assert (found.status, found.columns) == ("warn", ("copy",))
    assert found.summary.endswith("Is it known at the time of prediction?")
    assert report.inflation[0].honest == pytest.approx(refit(table, *"abc"), rel=0.03)


def test_a_blurred_copy_in_a_file_that_is_sorted_by_the_target_within_groups():
    table = pl.DataFrame(PLAIN | {"copy": y + 0.3 * blur, "heat": key % 3}).sort("heat", "y")
    assert [leak.columns for leak in alarms(table)] == [("copy",)]


def test_a_blurred_copy_of_a_slow_series():
    table = PLAIN | {"copy": walk[7:] + 0.12 * walk.std() * blur, "y": walk[7:]}
    assert [leak.columns for leak in alarms(table)] == [("copy",)]


@pytest.mark.parametrize(
    "past",
    [walk[6:-1], walk[:-7], np.convolve(walk, np.ones(3) / 3)[6 : ROWS + 6], 2 * walk[6:-1] + 1],
    ids=["yesterday", "last week", "rolling mean", "in another unit"],
)
def test_the_past_of_a_series_is_no_copy(past):
    assert alarms(PLAIN | {"past": past, "y": walk[7:]}) == []


def test_a_lag_is_known_for_one_in_shuffled_rows():
    rising = walk + np.arange(len(walk))
    table = pl.DataFrame(PLAIN | {"past": rising[6:-1], "y": rising[7:]})
    assert alarms(table.sample(fraction=1, shuffle=True, seed=0)) == []


@pytest.mark.parametrize(
    ("target", "how", "kind"),
    [
        (y, {}, "mean"),
        (y, {"prior_rows": 10}, "mean"),
        (y.round(), {"prior_rows": 10}, "mean"),
        (y, {"own": 0}, "mean of others"),
    ],
)
def test_a_mean_of_the_target_without_its_key(target, how, kind):
    (found,) = alarms(PLAIN | {"rate": group_mean(target, **how), "y": target})
    assert (found.columns, found.kind) == (("rate",), kind)


@pytest.mark.parametrize(
    ("more", "status"),
    [({}, "fail"), ({"shop": [f"s{code}" for code in key]}, "warn")],
    ids=["alone", "beside its key, which takes its place in a linear model"],
)
def test_a_mean_fails_if_the_model_gains_by_it(more, status):
    report = audit({"a": a, "y": y, "rate": group_mean(y).round(4), **more})
    found = finding(report, "target-leak")
    assert (found.status, found.columns) == (status, ("rate",))
    assert f"A typical group seems to have {np.median(np.bincount(key)[key]):.0f} rows." in found.summary


@pytest.mark.parametrize("own", [0, 1])
def test_means_are_found_in_a_sample_of_a_large_table(own):
    table = pl.DataFrame({"y": np.random.default_rng(1).normal(size=80_000), "shop": np.arange(80_000) // 5})
    rate = (pl.col("y").sum().over("shop") - (1 - own) * pl.col("y")) / (4 + own)
    (found,) = alarms(table.select("y", rate=rate))
    assert (found.columns, found.group_rows) == (("rate",), 5)


def test_means_of_training_rows_or_of_other_data_are_honest():
    effect = random.normal(size=ROWS)[key]
    train, _ = train_test_split(np.arange(ROWS), test_size=0.2, random_state=3)
    means = {
        "plain": group_mean(y + effect, counted=train),
        "smoothed": group_mean(y + effect, counted=train, prior_rows=5),
        "last_year": group_mean(y - e + blur + effect),
    }
    assert alarms(PLAIN | means | {"y": y + effect}, seed=3) == []


def test_the_lines_of_a_grid_are_no_means():
    assert alarms({"north": np.arange(ROWS) // 20 + 0.5, "y": np.arange(ROWS) % 20, "a": a}) == []


@pytest.mark.parametrize("apart", [5, 8, 100])
def test_clumps_are_no_cut(apart):
    line = a > 0.3
    table = {"line": np.where(line, "large", "small"), "b": b, "only_large": np.where(line, c, np.nan)}
    assert alarms(table | {"y": 50 + apart * line + e}) == []


def test_two_leaks_have_one_figure_which_names_both():
    table = PLAIN | {"cube": y**3, "high": y > 11}
    report = audit(table)
    (inflation,) = report.inflation
    assert set(inflation.columns) == {"cube", "high"}
    assert "without cube and high" in finding(report, "inflated-score").summary
    assert inflation.honest == pytest.approx(refit(table, *"abc"), rel=0.03)


def test_a_product_is_broken_by_one_column_and_the_remedy_gives_the_figure():
    size, rate = np.exp(0.3 * a).round(1), np.exp(0.3 * e)
    table = {"size": size, "rate": rate, "b": b, "y": size * rate}
    report = audit(table)
    figures = {each.columns: each.honest for each in report.inflation}
    assert figures == pytest.approx(
        {
            ("rate",): refit(table, "size", "b"),
            ("size",): refit(table, "rate", "b"),
            ("size", "rate"): refit(table, "b"),
        },
        rel=0.03,
    )
    assert ": --drop rate --folds 5." in finding(report, "target-leak").remedy
    assert audit(table, drop="rate", folds=5).metrics["rmse"].value == pytest.approx(figures["rate",])


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("Ecdat/BudgetUK", {"wfuel", "wcloth", "walc", "wtrans", "wother"}),
        ("mosaicData/TenMileRace", {"time"}),
        ("Stat2Data/Diamonds", {"PricePerCt"}),
        ("ISLR/Credit", set()),
        ("datasets/EuStockMarkets", set()),
    ],
)
def test_real_tables_with_their_names_hidden(name, dropped):
    table = real_table(name, hidden=True)
    choices = drop_choices(study(table.frame, table.target))
    assert {table.names[column] for column in next(iter(choices), ())} == dropped
