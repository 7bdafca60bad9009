import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_column
from heldout.measure.wrong.conditions import label_of, meets, menu_of, round_cuts
from heldout.measure.wrong.slice_space import worse_slices
from heldout.schema.settings import Settings
from heldout.stats.slice_search import ranks
from heldout.tasks.regression.measure.slices import SLICES


def study_of(columns, errors, **settings):
    frame = pl.DataFrame({**columns, "p": np.zeros(len(errors)), "y": errors})
    study = split_study(
        *load(frame, NOTHING, Settings(target="y", prediction="p", **settings)), has_predictions=True
    )
    return with_column(study, "p")[0]


def inputs(random, rows=1000):
    return dict(zip("abcd", random.normal(size=(4, rows)), strict=True))


def test_ranks_match_scipy_within_strata():
    random = np.random.default_rng(0)
    values, strata = random.integers(9, size=200).astype(float), random.choice([0, 1, 4], 200)
    assert ranks(values) == pytest.approx((rankdata(values) - 0.5) / 200 - 0.5)
    for rows in (strata == stratum for stratum in (0, 1, 4)):
        assert ranks(values, strata)[rows] == pytest.approx((rankdata(values[rows]) - 0.5) / rows.sum() - 0.5)


def test_cuts_are_round_and_even():
    assert round_cuts(np.linspace(0.3, 99.7, 1000), 10) == [10, 20, 30, 40, 50, 60, 70, 80, 90]
    assert round_cuts(np.linspace(-0.0397, 0.0003, 1000), 4) == [-0.03, -0.02, -0.01]


@pytest.mark.parametrize("name", ["number", "few", "word", "day", "moment"])
def test_a_saved_condition_selects_the_rows_that_were_searched(name):
    random = np.random.default_rng(0)
    columns = {
        "number": random.normal(size=400),
        "few": random.integers(5, size=400),
        "word": random.choice(["x", "y", "z", "rare"], 400, p=[0.4, 0.3, 0.29, 0.01]),
        "day": np.datetime64("2020-01-01") + random.integers(900, size=400),
        "moment": np.datetime64("2020-01-01", "us") + random.integers(10**11, size=400),
    }
    gappy = {key: pl.Series(values).scatter(np.arange(30), None) for key, values in columns.items()}
    table, rows = study_of(gappy, random.normal(size=400)).table, np.arange(400)
    menu = menu_of(table, name, rows)
    conditions = [menu.condition(position) for position in range(len(menu.options))]
    for condition, members in zip(conditions, menu.binned.members, strict=True):
        assert (meets([condition], table, rows) == members[menu.binned.codes]).all()
    labels = {label_of([condition], table) for condition in conditions}
    assert len(labels) == len(conditions)
    assert f"{name} is missing" in labels


def test_a_noisy_tenth_is_found_and_even_noise_is_left_alone():
    found = false = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        columns, errors = inputs(random), random.standard_t(5, 1000)
        false += bool(SLICES.measure(study_of(columns, errors)))
        slices = SLICES.measure(study_of(columns, errors * np.where(columns["c"] > 1.28, 3, 1)))
        found += bool(slices) and "c" in slices[0].columns
    assert found >= 29
    assert false == 0


def test_the_luck_of_a_few_groups_is_no_slice():
    declared = undeclared = 0
    for seed in range(10):
        random, group = np.random.default_rng(seed), np.arange(1000) // 25
        columns = {name: values[group] for name, values in inputs(random).items()} | {"group": group}
        errors = random.normal(size=1000)[group] + random.normal(size=1000)
        declared += bool(SLICES.measure(study_of(columns, errors, same=["group"])))
        undeclared += bool(SLICES.measure(study_of(columns, errors)))
    assert (declared, undeclared) == (0, 10)


def test_a_large_test_is_searched_on_a_sample_and_totalled_on_every_row():
    random = np.random.default_rng(0)
    columns = inputs(random, 50_000)
    errors = random.normal(size=50_000) * np.where(columns["a"] >= 1, 3, 1)
    study = study_of(columns, errors)
    (found,) = SLICES.measure(study)
    assert (found.label, found.rows) == ("a ≥ 1", (columns["a"] >= 1).sum())
    assert [sample.of for sample in study.sampler.samples if sample.purpose == "slice search"] == [50_000]


def test_a_challenger_is_worse_only_where_it_is():
    random = np.random.default_rng(0)
    columns = inputs(random, 3000) | {"shop": random.choice(list("uvwxyz"), 3000)}
    noise, there = random.normal(size=3000), columns["shop"] == "w"
    champion = noise + random.normal(size=3000)
    study = study_of(columns, champion)

    def worse(challenger):
        return worse_slices(study, challenger**2 - champion**2, study.scored.resampler)

    challenger = noise + there * 3 * random.normal(size=3000)
    (found,) = worse(challenger)
    assert found.label == "shop is w"
    assert found.difference.value == pytest.approx((challenger**2 - champion**2)[there].mean())
    assert not worse(noise + there * random.normal(size=3000))  # better elsewhere, and as good there
    assert not worse(noise + random.normal(size=3000))
