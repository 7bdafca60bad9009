"""A trace's verdict, gate and outputs, and the audit that it hands its model to."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, alarms, class_table, finding, linear_table, skipping
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

import heldout
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts import job

quickly = skipping(*REFITS, "leaks", "importance", "effects", "joint_importance", "shuffling", "slices")
LEAKY = """\
import sys
import polars as pl
from sklearn.tree import DecisionTreeRegressor
table = pl.read_csv(sys.argv[1])
x, y = table.drop("y"), table["y"]
model = DecisionTreeRegressor(random_state=0).fit(x, y)
print("R2", model.score(x[200:], y[200:]))
"""


def sarif_of(report, folder):
    report.save(folder / "r.sarif")
    return json.loads((folder / "r.sarif").read_text())["runs"][0]


def arrays(rows=200):
    table = linear_table(rows)
    return table.drop("y").to_numpy(), table["y"].to_numpy()


def test_the_command_runs_a_script_and_gives_every_form(cli):
    linear_table(300).write_csv("my table.csv")
    Path("train.py").write_text(LEAKY)
    outputs = ["--json", "r.json", "--sarif", "r.sarif", "--html", "r.html", "--junit", "r.xml"]
    result = cli("trace", "train.py", "--no-audit", *outputs, "--", "my table.csv")
    assert result.code == 1
    assert result.out.startswith("R2 1.0\n")
    table = linear_table(300)
    x, y = table.drop("y"), table["y"]
    honest = DecisionTreeRegressor(random_state=0).fit(x[:200], y[:200]).score(x[200:], y[200:])
    stored = json.loads(Path("r.json").read_text())
    assert (stored["score"]["reported"], stored["score"]["honest"]) == (1, pytest.approx(honest))
    assert [(f["rule"], f["line"]) for f in stored["findings"] if f["status"] == "fail"] == [
        ("trained-on-test", 6)
    ]
    assert any("--replay" in sentence for sentence in stored["not_checked"])
    (first, *_) = json.loads(Path("r.sarif").read_text())["runs"][0]["results"]
    where = {"artifactLocation": {"uri": "train.py"}, "region": {"startLine": 6}}
    assert (first["level"], first["locations"]) == ("error", [{"physicalLocation": where}])
    assert "my table.csv" in Path("r.html").read_text()
    assert cli("show", "r.json").code == 1
    assert cli("show", "r.json", "--accept", "trained-on-test=a demonstration").code == 0


@pytest.mark.parametrize("output", ["train.py", "table.csv", "settings.json", "beside_train.py"])
def test_no_output_replaces_a_file_that_the_script_reads(cli, monkeypatch, output):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "beside_train", raising=False)
    Path("table.csv").write_text("x\n1\n")
    Path("settings.json").write_text("{}")
    Path("beside_train.py").write_text("import polars")
    Path("train.py").write_text(
        "import beside_train\nbeside_train.polars.read_csv('table.csv')\nopen('settings.json').close()"
    )
    before = Path(output).read_bytes()
    result = cli("trace", "train.py", "--json", output)
    assert (result.code, "is an input" in result.err) == (2, True)
    assert Path(output).read_bytes() == before


def test_no_score_is_no_pass(tmp_path):
    with heldout.trace() as run:
        linear_table(50).describe()
    assert (run.report.verdict, run.report.passed, run.report.score) == ("warn", False, None)
    assert run.report.summary.startswith("Nothing was checked.")
    assert "Cannot tell" in run.report.to_html()
    assert sarif_of(run.report, tmp_path)["invocations"][0]["executionSuccessful"] is False


def test_a_block_that_fails_keeps_its_error_and_has_no_report():
    with pytest.raises(ZeroDivisionError), heldout.trace() as run:
        _ = 1 / 0
    with pytest.raises(heldout.HeldoutError, match="ends without an error"):
        _ = run.report
    with pytest.raises(heldout.HeldoutError, match="cannot be run again"), heldout.trace(replay=True):
        pass


@quickly
def test_the_audit_scores_the_scripts_model_on_its_rows_and_shares_its_gate(tmp_path):
    table = linear_table(300)
    x, y = table.drop("y").to_numpy(), np.exp(table["y"].to_numpy() / 10)
    with heldout.trace(limit={"mae": 1e-6}) as run:
        model = LinearRegression().fit(x[:200], np.log(y[:200]))
        reported = mean_absolute_error(y[200:], np.exp(model.predict(x[200:])))
    report = run.report
    assert not alarms(report)
    assert report.audit.settings.prediction_scale == "log"
    assert report.audit.metrics["mae"].value == pytest.approx(reported)
    assert (finding(report.audit, "over-limit").status, report.verdict, report.passed) == (
        "fail",
        "fail",
        False,
    )
    report.save(tmp_path / "r.json")
    assert heldout.load(tmp_path / "r.json", limit={"mae": 1}).passed


@quickly
def test_a_classifier_and_a_cross_validation_are_audited_too():
    table, _ = class_table(300, ("x", "y", "z"))
    x, y = table.drop("y").to_pandas(), table["y"].to_pandas()
    with heldout.trace() as run:
        reported = accuracy_score(y[200:], LogisticRegression().fit(x[:200], y[:200]).predict(x[200:]))
    assert run.report.audit.metrics["accuracy"].value == pytest.approx(reported)
    with heldout.trace() as run:
        scores = cross_val_score(LogisticRegression(), x, y, cv=KFold(3))
    assert run.report.score.reported == pytest.approx(scores.mean())
    assert run.report.audit.metrics["accuracy"].value == pytest.approx(scores.mean())


def test_a_limit_is_not_passed_without_the_audit():
    table = linear_table(100)
    x, y = table.drop("y"), table["y"]
    with heldout.trace(audit=False, limit={"mae": 100}) as run:
        LinearRegression().fit(x[:70], y[:70]).score(x[70:], y[70:])
    assert not run.report.passed
    assert "takes the audit" in run.report.reasons[0]


@quickly
def test_a_bad_blend_fails_against_the_training_rows_in_every_form(tmp_path):
    x, y = arrays()
    with heldout.trace() as run:
        models = [Ridge(alpha).fit(x[:140], y[:140]) for alpha in (1e6, 1e7)]
        reported = mean_absolute_error(y[140:], sum(model.predict(x[140:]) for model in models) * 0.6)
    report = run.report
    assert report.audit.metrics["mae"].value == pytest.approx(reported)
    assert report.audit.metrics["mae"].baseline == pytest.approx(np.abs(y[140:] - np.median(y[:140])).mean())
    assert (finding(report.audit, "no-better-than-baseline").status, report.passed) == ("fail", False)
    assert report.summary.index("baseline") < report.summary.index("no leak was found")
    report.save(tmp_path / "r.xml")
    assert '<failure message="no-better-than-baseline' in (tmp_path / "r.xml").read_text()


@quickly
def test_a_scaled_target_is_audited_as_it_was_read(tmp_path):
    linear_table(200).write_csv(tmp_path / "t.csv")
    with heldout.trace() as run:
        table = pl.read_csv(tmp_path / "t.csv")
        x, y = table.drop("y"), table["y"].to_numpy()
        model = LinearRegression().fit(x[:140], (y[:140] - 500) / 1000)
        reported = mean_absolute_error(y[140:], model.predict(x[140:]) * 1000 + 500)
    mae = run.report.audit.metrics["mae"]
    assert (mae.value, mae.baseline) == pytest.approx((reported, np.abs(y[140:] - np.median(y[:140])).mean()))


@quickly
def test_the_audit_takes_the_scripts_cutoff_and_its_side_of_a_probability():
    x, y = arrays()
    flag, label = (y > np.median(y)).astype(int), np.where(y > np.quantile(y, 0.3), "usual", "odd")
    with heldout.trace() as run:
        model = LogisticRegression().fit(x[:140], flag[:140])
        reported = f1_score(flag[140:], model.predict_proba(x[140:])[:, 1] > 0.9)
    assert reported != f1_score(flag[140:], model.predict(x[140:]))
    assert run.report.audit.metrics["f1"].value == pytest.approx(reported)
    with heldout.trace() as run:
        models = [LogisticRegression(C=c).fit(x[:140], label[:140]) for c in (0.01, 1)]
        reported = roc_auc_score(label[140:], sum(m.predict_proba(x[140:])[:, 1] for m in models) / 2)
    assert run.report.audit.metrics["auc"].value == pytest.approx(reported)


@quickly
@pytest.mark.parametrize("has_own_columns", [False, True])
def test_a_loop_over_folds_is_audited_whole_or_says_that_it_is_not(has_own_columns):
    (x, y), errors = arrays(150), []
    with heldout.trace() as run:
        for train, test in KFold(3).split(x):
            inputs = x - x[train].mean(axis=0) * has_own_columns
            model = LinearRegression().fit(inputs[train], y[train])
            errors.append(mean_absolute_error(y[test], model.predict(inputs[test])))
    expected = errors[-1] if has_own_columns else np.mean(errors)
    assert run.report.audit.metrics["mae"].value == pytest.approx(expected)
    assert ("last of the script's 3 folds" in run.report.to_markdown().replace("\\", "")) is has_own_columns


@skipping("importance", "effects", "joint_importance", "shuffling", "slices")
def test_a_leak_is_told_once_and_meets_no_limit(tmp_path):
    x, y = arrays()
    with heldout.trace(limit={"mae": 100}) as run:
        LinearRegression().fit(x, y).score(x[140:], y[140:])
    assert finding(run.report.audit, "trained-on-test").is_alarm
    assert "The audit of its model" not in repr(run.report)
    results = sarif_of(run.report, tmp_path)["results"]
    assert [result["ruleId"] for result in results if result["level"] == "error"] == ["trained-on-test"]
    leak, limit = run.report.reasons
    assert (leak.split()[0], "cannot meet a `limit`" in limit) == ("trained-on-test", True)


@quickly
def test_the_settings_file_tells_the_audit_which_rows_are_one_thing(tmp_path):
    linear_table(200).with_columns(ward=pl.int_range(200) % 40).write_csv(tmp_path / "t.csv")
    (tmp_path / "heldout.toml").write_text('same = "ward"\nmodel = "forest"')
    with heldout.trace(config=tmp_path / "heldout.toml") as run:
        table = pl.read_csv(tmp_path / "t.csv")
        x, y = table.drop("y", "ward"), table["y"]
        LinearRegression().fit(x[:140], y[:140]).score(x[140:], y[140:])
    assert (finding(run.report.audit, "twins-across-split").status, run.report.passed) == ("fail", False)


def test_an_audit_that_cannot_run_is_a_warning():
    x, y = arrays()
    both = np.column_stack([y, -y])
    with heldout.trace(fail_on="warn") as run:
        LinearRegression().fit(x[:140], both[:140]).score(x[140:], both[140:])
    assert (run.report.verdict, run.report.passed) == ("warn", False)
    assert run.report.summary.endswith("The model could not be audited.")


def test_a_replay_that_cannot_be_done_is_no_leak(cli, monkeypatch):
    def refuse(case):
        raise CannotMeasureError("It needs the network.")

    monkeypatch.setitem(job._MEASURES, "replay", refuse)
    linear_table(300).write_csv("t.csv")
    Path("train.py").write_text(LEAKY.replace("fit(x, y)", "fit(x[:200], y[:200])"))
    result = cli("trace", "train.py", "--replay", "--no-audit", "--fail-on", "warn", "--", "t.csv")
    told = " ".join(result.out.split())
    assert result.code == 1
    assert "no leak was found in the calls that were traced. The replay could not be done." in told
    assert "does not keep its test apart" not in told
    assert "WARN" in told
    assert "warn answer-in-inputs" not in told
