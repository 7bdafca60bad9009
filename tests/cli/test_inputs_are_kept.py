"""No output replaces a file that was read, however its path is spelled."""

import os
import pickle
from pathlib import Path

import pytest
from helpers import audit, linear_table
from sklearn.linear_model import Ridge

import heldout

AUDIT = ["audit", "in.csv", "--target", "y"]
COMPARE = ["compare", "in.csv", "--target", "y"]
SAVED = Path(__file__).parents[1] / "saved" / "format-1-audit.json"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("sp", "kept_package/inner", "cfg"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("in.csv", "sp/train.csv"):
        linear_table(60).write_csv(name)
    for name in ("kept.py", "kept_package/__init__.py", "kept_package/inner/code.py"):
        Path(name).write_text("open('imported', 'w')")
    for name in ("heldout.toml", "other.txt", "cfg/test.csv"):
        Path(name).write_text("seed = 1")
    Path("model.pkl").write_bytes(pickle.dumps(Ridge()))
    Path("r.json").write_bytes(SAVED.read_bytes())
    Path("soft.json").symlink_to("in.csv")
    Path("r.html").symlink_to("r.json")
    os.link("in.csv", "hard.json")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        *([*AUDIT, "--json", name] for name in ("nodir/../in.csv", "soft.json", "hard.json", "~/in.csv")),
        [*AUDIT, "--json", "nodir/../heldout.toml"],
        [*AUDIT, "--model", "~/model.pkl", "--trust-model", "--json", "model.pkl"],
        *([*AUDIT, f"--{name}", "kept:f", "--json", "kept.py"] for name in ("model", "metric", "rules")),
        [*AUDIT, "--model", "kept_package.inner.code:f", "--html", "kept_package/inner/code.py"],
        [*AUDIT, "--model", "kept_package.inner.code:f", "--html", "kept_package/__init__.py"],
        [*COMPARE, "--champion", "kept.py:f", "--challenger", "linear", "--json", "kept.py"],
        [*COMPARE, "--champion", "linear", "--challenger", "kept:f", "--json", "kept.py"],
        ["split", "sp/train.csv", "--out", "new/../sp"],
        ["split", "in.csv", "--config", "cfg/test.csv", "--out", "cfg"],
        ["show", "r.json", "--html", "r.json"],
        ["show", "r.json", "--json", "heldout.toml"],
        ["show", "r.json", "--config", "other.txt", "--json", "other.txt"],
        ["overlap", "in.csv", "other.txt", "--clean", "new/../other.txt"],
        ["gap", "in.csv", "--json", "new/../in.csv"],
        ["init", "in.csv", "--target", "y", "--out", "new/../in.csv"],
    ],
    ids=" ".join,
)
def test_an_output_that_is_an_input_is_refused_and_nothing_is_touched(cli, folder, arguments):
    before = contents(folder)
    result = cli(*arguments)
    assert result.code == 2
    assert ("exists already" if arguments[0] == "init" else "is an input") in result.err
    assert contents(folder) == before


def test_the_clean_items_and_the_report_need_a_file_each(cli, folder):
    assert "two outputs" in cli("overlap", "in.csv", "other.txt", "--clean", "o.json", "--json", "o.json").err


def test_save_guards_the_inputs_from_any_working_folder(folder, monkeypatch):
    report, before = audit("in.csv", config="other.txt"), contents(folder)
    monkeypatch.chdir("sp")
    for name in ("../soft.json", "new/../../hard.json", "~/other.txt"):
        with pytest.raises(heldout.HeldoutError, match="is an input"):
            report.save(name)
    assert contents(folder) == before


def test_a_loaded_report_replaces_its_file_only_as_json(folder):
    report = heldout.load("r.json", config="other.txt", fail_on="note")
    for name in ("r.html", "other.txt"):
        with pytest.raises(heldout.HeldoutError, match="is an input"):
            report.save(name)
    report.save("new/../r.json")
    assert heldout.load("r.json").settings.fail_on == "note"
    assert not Path("new").exists()
