"""What the command promises about code, half-written files and optional libraries."""

import errno
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import CAR_NAMES, linear_table
from sklearn.linear_model import Ridge

import heldout
from heldout.tasks.regression import stages as job


@pytest.fixture
def table(tmp_path):
    linear_table(100).write_csv(tmp_path / "table.csv")
    return ["audit", "table.csv", "--target", "y"]


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("bike-hour.csv", "cnt"),
        ("winequality-red.csv", "quality"),
        ("Concrete_Data.xls", "Concrete compressive strength(MPa, megapascals)"),
        ("SeoulBikeData.csv", "Rented Bike Count"),
        ("student-mat.csv", "G3"),
        ("Longley.dat", "y"),
        ("auto-mpg.data", "mpg"),
    ],
)
def test_public_tables_audit_as_they_stand(cli, public_data, file, target):
    """The other public tables are audited by the tests of the page, and by those of their own rules."""
    names = ["--names", CAR_NAMES] if target == "mpg" else []
    result = cli(
        "audit", public_data / file, "--target", target, *names, "--json", "report.json", "--repeats", 2
    )
    assert result.code == (1 if target == "cnt" else 0)
    assert heldout.load("report.json").broken == {}


def test_a_settings_file_never_loads_code_by_itself(cli, table, tmp_path):
    (tmp_path / "own_model.py").write_text("open('imported', 'w')\ndef predict(rows): return rows['a']")
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(Ridge()))
    for line in [
        'model = "own_model:predict"',
        'model = "model.pkl"',
        'model = "model.pkl"\ntrust_model = true',
    ]:
        (tmp_path / "heldout.toml").write_text(line)
        result = cli(*table)
        assert (result.code, "trust" in result.err) == (2, True)
    assert not (tmp_path / "imported").exists()
    (tmp_path / "heldout.toml").write_text('model = "model.pkl"')
    assert cli(*table, "--trust-model").code == 0


@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_earlier_outputs_as_they_were(cli, table, tmp_path, monkeypatch, trouble):
    (tmp_path / "report.json").write_text("earlier")
    write, written = Path.write_text, []

    def write_until_trouble(path, text, **options):
        written.append(write(path, text[:50] if written else text, **options))
        if len(written) == 2:
            raise trouble

    monkeypatch.setattr(Path, "write_text", write_until_trouble)
    assert cli(*table, "--json", "report.json", "--markdown", "report.md").code not in (0, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.json", "table.csv"]
    assert (tmp_path / "report.json").read_text() == "earlier"


def test_a_broken_check_is_reported_shuts_the_gate_and_loses_nothing_else(cli, table, monkeypatch):
    stages = [
        stage._replace(measure=lambda study: 1 / 0) if stage.field == "leaks" else stage
        for stage in job.STAGES
    ]
    monkeypatch.setattr(job, "STAGES", stages)
    result = cli(*table, "--json", "report.json")
    report = heldout.load("report.json")
    assert (result.code, report.verdict, list(report.broken)) == (1, "warn", ["leaks"])
    assert "target-leak: This check broke" in " ".join(result.out.split())
    assert report.importance


def test_the_demo_needs_neither_pandas_nor_pyarrow(tmp_path):
    code = """
import sys
class Absent:
    def find_spec(name, path=None, target=None):
        if name.partition(".")[0] in ("pandas", "pyarrow"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
from heldout.cli import main
main()
"""
    command = [sys.executable, "-c", code, "demo", "--html", tmp_path / "demo.html"]
    assert "Beats the baseline by 55%" in subprocess.check_output(command, encoding="utf-8")
