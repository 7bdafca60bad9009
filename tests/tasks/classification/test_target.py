"""Which task it is, what the classes are, and how they are split."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import audit, class_table, skipping
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, train_test_split

import heldout
from heldout.tasks import TASKS

TABLE, _ = class_table(200)
NUMBERS = TABLE.with_columns(y=(pl.col("y") == "yes").cast(int))
OTHER_STAGES = {stage.field for task in TASKS.values() for stage in task().stages} - {"metrics"}


def scored(data, **settings):
    with skipping(*OTHER_STAGES):
        return audit(data, **settings)


def labelled(*labels):
    return TABLE.with_columns(y=pl.Series(np.resize(np.array(labels, dtype=object), len(TABLE)).tolist()))


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "classification"},
        {"model": LogisticRegression()},
        {"positive": 1},
        {"cutoff": 0.3},
        {"miss_cost": 5, "false_alarm_cost": 1},
        {"metric": "brier"},
        {"limit": {"brier": 0.2}},
    ],
)
def test_numbers_are_classes_when_something_says_so(settings):
    report = scored(NUMBERS, **settings)
    assert (report.task, report.classes, report.positive) == ("classification", ("0", "1"), "1")


def test_two_numbers_stay_a_regression_whose_first_lines_name_the_flag():
    def brier(actual, predicted):
        return np.mean((actual - predicted) ** 2)

    report = scored(NUMBERS, metric=brier)
    assert report.task == "regression"
    assert "--task classification" in " ".join(" ".join(repr(report).splitlines()[:4]).split())
    assert "--task classification" not in repr(scored(NUMBERS, task="regression"))
    assert "--task classification" not in repr(scored(NUMBERS.with_columns(y=pl.col("y") + pl.col("a"))))


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (("Yes", "Yes", "No"), "Yes"),
        ((True, True, False), "True"),
        (("ham", "ham", "spam"), "spam"),
        (("ham", "spam", "spam"), "ham"),
        (("1. Low", "1. Low", "2. High"), "2. High"),
        (("'1'", "'1'", "'-1'"), "1"),
    ],
)
def test_the_positive_class_is_the_conventional_or_the_rarer_one_and_is_stated(labels, positive):
    report = scored(labelled(*labels))
    assert report.positive == positive
    assert f"positive class: {positive}" in repr(report).splitlines()[0]


def test_the_other_positive_class_gives_the_same_brier_score():
    first, other = scored(TABLE), scored(TABLE, positive=" NO")
    assert (first.positive, other.positive) == ("yes", "no")
    assert other.metrics["brier"].value == pytest.approx(first.metrics["brier"].value, rel=1e-6)


def test_labels_that_differ_in_case_or_spacing_are_one_class():
    row = pl.int_range(pl.len())
    messy = pl.when(row % 5 == 0).then(pl.col("y").str.to_uppercase() + " ").otherwise(pl.col("y"))
    report = scored(TABLE.with_columns(y=messy))
    assert report.classes == ("no", "yes")
    assert report.metrics["brier"] == scored(TABLE).metrics["brier"]
    assert any("'yes' and 'YES' are taken for one class" in note for note in report.data.notes)


@pytest.mark.parametrize("labels", [("1", "2", "3+"), ("<=50K", ">50K"), ("1st", "2nd"), ("None", "Some")])
def test_labels_that_look_like_numbers_are_kept_and_na_is_no_class(labels, tmp_path):
    labelled(*labels, *labels, "NA").write_csv(path := tmp_path / "table.csv")
    report = scored(path, task="classification")
    assert report.classes == labels
    assert any(note.startswith("Dropped") for note in report.data.notes)


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (labelled("yes", "Yes"), {}, "has a single class"),
        (labelled(*map("id{}".format, range(150))), {}, "too many classes"),
        (TABLE, {"target": "a", "task": "classification"}, "If it is an amount"),
        (TABLE, {"positive": "yse"}, "Did you mean 'yes'"),
        (TABLE, {"task": "regression"}, "suit the `task` classification"),
        (TABLE, {"metric": "rmse"}, "cannot be 'rmse' in a classification"),
        (TABLE, {"miss_cost": 5}, "Give both"),
        (NUMBERS, {"task": "regression", "cutoff": 0.2}, "`cutoff` is for classification"),
        (labelled("a", "b", "c"), {"cutoff": 0.2}, "`cutoff` is for two classes"),
    ],
)
def test_what_cannot_be_classified_is_refused_with_its_cause(table, settings, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        heldout.audit(table, **{"target": "y", **settings})


@pytest.mark.parametrize("classes", [("no", "yes"), ("b", "c", "a")])
def test_random_splits_are_those_of_scikit_learn_with_strata(classes):
    table, _ = class_table(200, classes)
    rows, y = np.arange(200), table["y"].to_numpy()
    _, test = train_test_split(rows, test_size=0.2, random_state=42, stratify=y)
    assert scored(table).rows()["row"].to_list() == sorted(test)
    folds = scored(table, folds=3).rows()
    for number, (_, test) in enumerate(StratifiedKFold(3, shuffle=True, random_state=42).split(rows, y)):
        assert folds.filter(fold=number)["row"].to_list() == test.tolist()


def test_split_writes_the_rows_that_an_audit_tests_on(cli):
    TABLE.with_row_index().write_csv("table.csv")
    assert "same share on both sides" in cli("split", "table.csv", "--target", "y", "--out", ".").out
    assert pl.read_csv("test.csv")["index"].to_list() == scored(TABLE).rows()["row"].to_list()


def test_init_proposes_the_classes_and_only_offers_them_for_numbers(cli):
    for name, table in (("labels", TABLE), ("numbers", NUMBERS)):
        table.write_csv(f"{name}.csv")
        assert cli("init", f"{name}.csv", "--out", f"{name}.toml").code == 0
    drafts = {name: Path(f"{name}.toml").read_text() for name in ("labels", "numbers")}
    assert tomllib.loads(drafts["labels"]) == {"target": "y", "task": "classification", "positive": "yes"}
    assert tomllib.loads(drafts["numbers"]) == {"target": "y"}
    assert '# task = "classification"' in drafts["numbers"]
