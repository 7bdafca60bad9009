"""Models, files, partitions, the command and saved reports."""

import json
import shlex

import polars as pl
import pytest
from helpers import finding, status
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from watches import amounts, by_month, monitor

import heldout
from heldout import HeldoutError

INPUTS = ["a", "kg"]


@pytest.fixture(scope="module")
def line():
    train = amounts(seed=5)
    return LinearRegression().fit(train[INPUTS], train.y)


def test_a_model_gives_what_its_predictions_give(line):
    reference, new = (each[[*INPUTS, "y"]] for each in (amounts(1000, seed=0), amounts(low=0)))
    by_model = monitor(new, reference, prediction=None, model=line)
    by_column = monitor(*(each.assign(p=line.predict(each[INPUTS])) for each in (new, reference)))
    assert by_model.estimate.value == pytest.approx(by_column.estimate.value, rel=0.01)


def test_a_model_that_cannot_read_the_new_rows_fails(line):
    report = monitor(
        amounts().assign(kg=float("nan")), amounts(300, seed=0).drop(columns="p"), prediction=None, model=line
    )
    assert [change.kind for change in report.changes] == ["emptied", "model"]
    assert not report.passed


def test_a_reference_that_the_model_was_trained_on_is_no_pass(line):
    reference = amounts(600, seed=0)[[*INPUTS, "y"]]
    forest = RandomForestRegressor(20, random_state=0).fit(reference[INPUTS], reference.y)
    seen, unseen = (
        heldout.monitor(reference, amounts(200)[INPUTS], target="y", model=each) for each in (forest, line)
    )
    assert (status(seen, "trained-on-test"), status(unseen, "trained-on-test")) == ("warn", "pass")


@pytest.mark.parametrize("engine", ["parquet", "dask"])
def test_partitions_are_sampled_and_their_few_labels_all_kept(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("heldout.monitoring.reading._MOST_ROWS", 1500)
    new = amounts(6000, low=0).assign(y=lambda f: f.y.where(f.index % 20 == 0))
    if engine == "dask":
        source = pytest.importorskip("dask.dataframe").from_pandas(new, npartitions=4)
    else:
        pl.from_pandas(new).write_parquet(source := tmp_path / "new", partition_by="region")
    report, whole = monitor(source), monitor(new, labelled=True)
    assert (report.new.rows, report.new.examined, report.new.labelled) == (6000, 1500, 300)
    assert report.outlook.labelled.measured.value == pytest.approx(whole.outlook.labelled.measured.value)
    assert report.estimate.value == pytest.approx(whole.estimate.value, rel=0.04)


def test_a_column_that_later_files_lack_is_a_finding(tmp_path):
    new = by_month(amounts(1200)).drop(columns="y")
    new[:900].to_parquet(tmp_path / "1.parquet", index=False)
    new[900:].drop(columns="kg").to_parquet(tmp_path / "2.parquet", index=False)
    assert finding(monitor(tmp_path, time="day"), "changed-inputs").gist == "the column kg has gone empty"


def test_the_command_writes_every_form_and_each_says_what_cannot_be_seen(cli, tmp_path):
    amounts(600, seed=0).to_csv("reference.csv", index=False)
    amounts(600, low=1).drop(columns="y").rename(columns=str.upper).to_csv(
        "new.csv", index=False, sep=";", decimal=","
    )
    (tmp_path / "heldout.toml").write_text('target = "y"\nprediction = "p"\nsplit = "random"\nrepeats = 3\n')
    files = {"json": "r.json", "html": "r.html", "markdown": "r.md", "junit": "r.xml"}
    done = cli(
        "monitor",
        "reference.csv",
        "new.csv",
        *(part for form, name in files.items() for part in (f"--{form}", name)),
    )
    assert done.code == 1
    for text in (done.out, *((tmp_path / name).read_text() for name in files.values())):
        assert "cannot be seen without labels" in " ".join(text.split())
    stored = json.loads((tmp_path / "r.json").read_text())
    assert {"metric", "reference", "value", "low", "high"} <= set(stored["estimate"])
    assert [f["rule"] for f in stored["findings"] if f["status"] in {"warn", "fail"}] == ["estimated-drop"]
    assert cli("show", "r.json", "--threshold", "estimated-drop=5").code == 0
    (code,) = (
        part for part in heldout.load("r.json")._page().sections[-1].parts if type(part).__name__ == "Code"
    )
    assert cli(*shlex.split(code.text.replace("\\\n", ""))[1:]).out == done.out
    assert cli("monitor", "reference.csv", "new.csv", "--json", "new.csv").code == 2


def test_an_audit_of_rows_with_no_target_points_here():
    with pytest.raises(HeldoutError, match="heldout monitor"):
        heldout.audit(amounts(100), test=amounts(100).drop(columns="y"), target="y")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prediction": None}, "Give the fitted `model`"),
        ({"prediction": None, "model": "linear"}, "already fitted"),
        ({"prediction": None, "model": LinearRegression()}, "already fitted"),
        ({"split": "random"}, "`split` has no part"),
        ({"time": "day"}, "names the column 'day'"),
        ({"reference": amounts(20)}, "at least 50"),
    ],
)
def test_what_cannot_be_monitored_is_refused(settings, message):
    with pytest.raises(HeldoutError, match=message):
        monitor(amounts(100), **settings)


def test_a_few_days_dates_are_read_as_the_references_were(tmp_path):
    reference, new = by_month(amounts(400, seed=0)), amounts(300).drop(columns="y")
    new["day"] = ["01/02/2026"] * 150 + ["01/03/2026"] * 150
    reference.to_csv(tmp_path / "reference.csv", index=False, date_format="%d/%m/%Y")
    new.to_csv(tmp_path / "new.csv", index=False)
    report = monitor(tmp_path / "new.csv", tmp_path / "reference.csv", time="day")
    assert [each.label for each in report.outlook_by_period] == ["2026-02-01", "2026-03-01"]


def test_the_time_may_be_the_index_of_a_dask_frame():
    new = pytest.importorskip("dask.dataframe").from_pandas(
        by_month(amounts(600)).set_index("day"), npartitions=2
    )
    assert len(monitor(new, time="day").outlook_by_period) == 12
