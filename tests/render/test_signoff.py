"""The record for sign-off: the title, the hash, the model, and a way to repeat the run."""

import html
import re
import runpy
import shlex
from datetime import date

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, linear_table, skipping
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import heldout
from heldout.jobs.as_code import Writer
from heldout.schema.reading import Reading
from heldout.tables import read_table
from heldout.tables.digest import digest

TABLE = linear_table(120)


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with skipping(*REFITS, "leaks", "importance", "effects"):
        yield


def recipe(report):
    return html.unescape(re.search(r"<pre>(.*?)</pre>", report.to_html(), re.S)[1])


def run(program, tmp_path, **given):
    (tmp_path / "again.py").write_text(program, encoding="utf-8")
    return runpy.run_path(str(tmp_path / "again.py"), given)


def test_a_search_is_written_out_as_python_that_gives_the_same_report(tmp_path):
    TABLE.write_csv("my table.csv")
    steps = make_pipeline(ColumnTransformer([("scale", StandardScaler(), ["a", "b"])]), Ridge())
    model = GridSearchCV(steps, {"ridge__alpha": np.array([0.5, 50])}, cv=2)
    report = audit("my table.csv", model=model, split=RepeatedKFold(n_splits=2, n_repeats=1, random_state=3))
    assert report.model.class_name == "sklearn.model_selection.GridSearchCV"
    assert report.model.parameters["param_grid"] == "{'ridge__alpha': [0.5, 50.0]}"
    assert report.model.parameters["estimator__ridge"] == "sklearn.linear_model.Ridge"
    assert run(recipe(report), tmp_path)["report"].to_json() == report.to_json()


def test_what_cannot_be_written_out_is_asked_for_by_name(tmp_path):
    fitted = Ridge().fit(TABLE.select("a").to_pandas(), -TABLE["y"])
    report = audit(
        TABLE, model=fitted, refit=False, metric=lambda actual, predicted: np.abs(actual - predicted).mean()
    )
    program = recipe(report)
    assert re.findall(r"^# (\w+):", program, re.M) == ["data", "model", "metric"]
    again = run(program, tmp_path, data=TABLE, model=fitted, metric=lambda a, p: np.abs(a - p).mean())
    assert again["report"].to_json() == report.to_json()


def test_the_command_gives_the_same_report(cli, tmp_path):
    (tmp_path / "in").mkdir()
    TABLE.with_columns(p=3 * pl.col("a")).write_csv("in/it's.csv")
    settings = [
        "--prediction",
        "p",
        "--test-size",
        "0.2",
        "--title",
        "Q3 <b>",
        "--metric",
        "sklearn.metrics:median_absolute_error",
    ]
    cli("audit", "in/it's.csv", "--target", "y", *settings, "--json", "1.json")
    first = heldout.load("1.json")
    cli(*shlex.split(recipe(first).replace("\\\n", ""))[1:], "--json", "2.json")
    again = heldout.load("2.json")
    assert (again.metrics, again.split, again.settings.title) == (first.metrics, first.split, "Q3 <b>")


def test_the_title_is_in_every_form_and_the_date_on_the_page_alone():
    report, today = audit(TABLE, title="Prices <v2>"), date.today().isoformat()
    assert "<title>" in (page := report.to_html())
    assert page.count("Prices &lt;v2&gt;") >= 2
    assert str(report).startswith("Prices <v2>\n")
    assert report.to_markdown().startswith("## Prices \\<v2\\>")
    assert today in page
    assert today not in report.to_json()
    assert report.data.hash in page


def test_the_hash_follows_the_values_and_not_the_file():
    table = pl.DataFrame({"x": [1.5, None, 0.0], "name": ["a", "b", None], "day": [date(2024, 1, 13)] * 3})
    table.write_csv("t.csv", separator=";")
    table.write_parquet("t.parquet")

    def hashed(source):
        return digest(read_table(source, Reading()))

    assert hashed("t.csv") == hashed("t.parquet") == hashed(table)
    changed = [
        table.with_columns(x=pl.Series([1.5, 0.0, None])),
        table.with_columns(name=pl.Series(["ab", None, None])),
        table.with_columns(day=pl.lit(date(2024, 1, 14))),
        table.rename({"x": "z"}),
        table.reverse(),
    ]
    assert len({hashed(table), *map(hashed, changed)}) == len(changed) + 1


def test_values_from_the_data_stay_out_of_a_private_report():
    table = TABLE.with_columns(who=pl.Series(["ann@x.org", "bob@x.org"] * 60))
    encoder = ColumnTransformer([("who", OneHotEncoder(categories=[["ann@x.org", "bob@x.org"]]), ["who"])])
    assert "ann@" in audit(table, model=make_pipeline(encoder, Ridge())).recipe.code["model"]
    assert "ann@" not in audit(table, model=make_pipeline(encoder, Ridge()), examples=False).to_json()


@pytest.mark.parametrize(
    ("library", "name"),
    [("lightgbm", "LGBMRegressor"), ("xgboost", "XGBRegressor"), ("catboost", "CatBoostRegressor")],
)
def test_a_booster_is_written_with_its_own_parameters_alone(tmp_path, library, name):
    booster = getattr(pytest.importorskip(library), name)(n_estimators=7, learning_rate=0.3)
    writer = Writer(lambda text: True)
    code = writer.code(TransformedTargetRegressor(booster, func=np.log1p, inverse_func=np.expm1))
    imports = "".join(f"from {module} import {each}\n" for each, module in writer.imports.items())
    made = run(f"{imports}model = {code}", tmp_path)["model"]
    assert (repr(made.regressor.get_params()), made.func) == (repr(booster.get_params()), np.log1p)
    assert len(code) < 160


def test_the_models_library_is_among_the_versions():
    lightgbm = pytest.importorskip("lightgbm")
    report = audit(TABLE, model=make_pipeline(lightgbm.LGBMRegressor(n_estimators=2, verbose=-1)))
    assert report.versions["lightgbm"] == lightgbm.__version__
