"""`room-to-improve`, `overfit` and `conflicting-twins` on classifiers."""

import numpy as np
import polars as pl
from few_stages import audit_only
from helpers import class_table, finding, status
from sklearn.tree import DecisionTreeClassifier


def judged(table, also=(), **settings):
    return audit_only(["challenge", "generalisation", "conflicts", *also], table, **settings)


def test_a_line_through_rings_is_beaten_on_stratified_folds_too():
    table = class_table(300)[0]
    rings = np.digitize(np.hypot(table["a"], table["b"]), [0.8, 1.5])
    table = table.with_columns(y=np.array(["inner", "middle", "outer"])[rings])
    report = judged(table, also=["confirmation"], repeats=1)
    assert status(report, "room-to-improve") == "warn"
    assert report.confirmation.challenge.best.gain.value > 0.5
    assert report.confirmation.bias is None


def test_most_of_next_to_nothing_is_no_alarm():
    table = class_table(7000)[0].with_columns(y=pl.col("a") + pl.col("b") + pl.col("c") > 0)
    table = table.filter((pl.col("a") + pl.col("b") + pl.col("c")).abs() > 1.5).head(2300)
    table = table.with_columns(p=0.1 + 0.8 * pl.col("y"), side=np.repeat(["train", "test"], [300, 2000]))
    report = judged(table, prediction="p", split="column:side")
    assert report.challenge.best.gain.low > 0.5
    assert status(report, "room-to-improve") == "note"


def test_a_grown_tree_overfits_and_a_forest_does_not():
    table = class_table(600)[0]
    assert status(judged(table, model=DecisionTreeClassifier(random_state=0)), "overfit") == "warn"
    forest = judged(table, model="forest", metric="auc")
    assert forest.generalisation.train > 0.999
    assert status(forest, "overfit") == "pass"


def test_records_entered_again_with_another_class_are_named():
    table = class_table(200)[0]
    again = table.head(80).with_columns(pl.col("y").replace({"no": "yes", "yes": "no"}))
    found = finding(judged(pl.concat([table, again])), "conflicting-twins")
    assert found.status == "warn"
    assert "Brier score over all rows below 0.143" in found.summary  # 160 of 280 rows lose a quarter
