"""A trace's verdict, gate and outputs, and the audit that it hands its model to."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import REFITS, alarms, class_table, finding, linear_table, skipping
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, mean_absolute_error
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

import heldout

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


@pytest.mark.parametrize("output", ["train.py", "table.csv"])
def test_no_output_replaces_the_script_or_its_data(cli, output):
    linear_table(300).write_csv("table.csv")
    Path("train.py").write_text(LEAKY)
    before = Path(output).read_bytes()
    assert cli("trace", "train.py", "--no-audit", "--json", output, "--", "table.csv").code == 2
    assert Path(output).read_bytes() == before


def test_no_score_is_no_pass():
    with heldout.trace() as run:
        linear_table(50).describe()
    assert (run.report.verdict, run.report.passed, run.report.score) == ("warn", False, None)
    assert run.report.summary.startswith("Nothing was checked.")
    assert "Cannot tell" in run.report.to_html()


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
