"""Leaks of the class, and the easy problems that are none."""

import numpy as np
import pandas as pd
import pytest
from helpers import audit, audit_classes, class_table, finding, skipping
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

from heldout.tasks.classification.stages import STAGES

ROWS = 400
random = np.random.default_rng(7)
u, v, w = random.lognormal(0, 0.5, (3, ROWS))
luck, key = random.random(ROWS), random.integers(ROWS // 6, size=ROWS)
i, j = random.integers(3, size=(2, ROWS))
TWO = class_table(ROWS)[0].to_pandas()
THREE = class_table(ROWS, ("p", "q", "r"), strength=0.8)[0].to_pandas()
yes, code = (TWO.y == "yes").to_numpy(), pd.factorize(THREE.y, sort=True)[0]
share, size = (pd.Series(yes * 1.0).groupby(key).transform(how) for how in ("mean", "size"))


@pytest.fixture(autouse=True)
def only_the_search():
    with skipping(*{stage.field for stage in STAGES} - {"metrics", "baselines", "leaks"}):
        yield


def leak(table, **settings):
    return finding(audit(table, task="classification", **settings), "target-leak")


def bands(values):
    return pd.qcut(values, 3, labels=["low", "middle", "high"]).astype(str)


LEAKS = {
    "recoded": (THREE.assign(z=7 * code), "fail", "z", "The value of z tells y in every row"),
    "noisy": (TWO.assign(z=yes ^ (luck < 0.05)), "warn", "z", f"in {np.mean(luck >= 0.05):.0%} of rows"),
    "one class": (THREE.assign(z=code == 1), "warn", "z", "whether y is q in every row"),
    "cut": (THREE.assign(z=u, y=bands(u)), "fail", "z", "The range in which z lies"),
    "gap": (TWO.assign(z=np.where(yes & (luck < 0.4), u, np.nan)), "warn", "z", "all of them y is yes"),
    "zero": (TWO.assign(z=u * (yes & (luck < 0.4))), "warn", "z", f"not 0 in {sum(yes & (luck < 0.4))} rows"),
    "difference": (TWO.assign(u=u, v=v, y=u > v), "fail", "uv", "−"),
    "two formulas": (
        TWO.assign(u=np.exp(TWO.a), v=np.exp(TWO.b), y=TWO.a > TWO.b),
        "fail",
        "abuv",
        "A threshold",
    ),
    "ratio": (THREE.assign(u=u, v=v, y=bands(u / v)), "fail", "uv", " / "),
    "sum of three": (TWO.assign(u=u, v=v, w=w, y=u + v + w > 3), "warn", "uvw", "A threshold on"),
    "pair of codes": (THREE.assign(i=i, z=(code + i) % 3), "warn", "iz", "i and z together tell y"),
    "three codes": (TWO.assign(i=i, j=j, z=(yes + i + j) % 2), "warn", "ijz", "together tell y"),
    "mean": (TWO.assign(z=share), "fail", "z", "the mean of y over each group"),
    "smoothed mean": (
        TWO.assign(z=(share * size + 5 * yes.mean()) / (size + 5)),
        "fail",
        "z",
        "the mean of y",
    ),
    "two that mask each other": (
        TWO.assign(u=u * yes * (luck > 0.03), v=v + 9 * yes * (luck < 0.97)),
        "warn",
        "uv",
        "?",
    ),
}


@pytest.mark.parametrize(("table", "status", "columns", "said"), LEAKS.values(), ids=LEAKS)
def test_a_planted_leak_is_named_and_no_other_column(table, status, columns, said):
    found = leak(table)
    assert (found.status, sorted(found.columns)) == (status, list(columns))
    assert said in found.summary


runs = np.cumsum(luck < 0.04) % 2
iris, species = load_iris(return_X_y=True, as_frame=True)
SOUND = {
    "clusters": TWO.assign(a=TWO.a + 9 * yes, b=TWO.b + 7 * yes),
    "two species far apart": iris.assign(y=species)[:100],
    "petals alone": iris.iloc[:, 2:].assign(y=species),
    "one species of three is larger": THREE[["a", "y"]].assign(size=np.log(u) + 2.3 * (code == 0)),
    "many levels": TWO.assign(
        **{f"h{n}": random.integers(ROWS // n, size=ROWS).astype(str) for n in (2, 3, 6)}
    ),
    "wide and small": pd.DataFrame(random.normal(size=(30, 80)).round()).add_prefix("x").assign(y=yes[:30]),
    "the last row's class": TWO.assign(y=runs, z=np.roll(runs, 1)),
    "a patient's diagnosis": TWO.assign(y=yes[:80].repeat(5), z=np.arange(80).repeat(5).astype(str) + "p"),
}


@pytest.mark.parametrize("table", SOUND.values(), ids=SOUND)
def test_an_easy_or_awkward_table_raises_no_alarm(table):
    assert leak(table).status in {"pass", "note"}


def test_a_mean_of_the_training_rows_alone_is_no_leak():
    train = luck < 0.7
    table = TWO.assign(z=pd.Series(key).map(pd.Series(yes)[train].groupby(key[train]).mean()).fillna(0.5))
    assert not leak(table[train], test=table[~train]).is_alarm


def test_a_mark_of_a_rare_class_is_counted_on_every_row_of_a_large_table():
    draws = np.random.default_rng(1).random((3, 30_000))
    rare, flagged = draws[0] < 0.004, draws[1] < 0.4
    table = pd.DataFrame({"a": draws[2], "y": rare, "z": rare & flagged})
    assert f"in {sum(rare & flagged)} rows, and in all of them" in leak(table).summary
    # With the common class thinned out, this one would look as pure.
    assert not leak(table.assign(z=table.z | (draws[1] > 0.996))).is_alarm


def test_a_strong_column_is_a_note_with_the_scores_that_scikit_learn_gets_without_it():
    table = class_table(1500, strength=2.5)[0].to_pandas()
    report = audit(table)
    found, (brier, auc) = finding(report, "target-leak"), report.leaks[0].clue.losses
    assert (found.status, found.columns) == ("note", ("a",))
    assert "Is it known at the time of prediction?" in found.summary
    y = table.y == "yes"
    for columns, field in ((["a", "b", "c"], "with_it"), (["b", "c"], "without")):
        shares = cross_val_predict(LogisticRegression(), table[columns], y, method="predict_proba")[:, 1]
        assert getattr(brier, field) == pytest.approx(brier_score_loss(y, shares), rel=0.04)
        assert getattr(auc, field) == pytest.approx(roc_auc_score(y, shares), abs=0.015)


def test_perfect_labels_are_a_copy_on_a_hard_table_and_may_be_honest_on_an_easy_one():
    assert leak(TWO.assign(p=TWO.y), prediction="p").status == "fail"
    assert leak(iris.assign(y=species, p=species), prediction="p").status == "note"
    assert leak(TWO[["y"]].assign(p=TWO.y), prediction="p").status == "warn"


def test_a_marking_value_is_a_cell_and_stays_out_of_a_report_without_examples():
    table = TWO.assign(z=np.where(~yes & (luck < 0.3), "secret", "other"))[yes | (luck < 0.7)]
    assert "z is secret in" in leak(table).summary
    report = audit(table, examples=False)
    assert finding(report, "target-leak").columns == ("z",)
    assert "secret" not in report.leaks[0].model_dump_json()


def test_a_threshold_of_zero_leaves_only_exact_leaks():
    assert not leak(LEAKS["noisy"][0], threshold={"target-leak": 0}).is_alarm


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("titanic", "boat body"),
        ("credit", "expenditure share"),
        ("smarket", "Today"),
        ("wisconsin", ""),
        ("wdbc", ""),
    ],
)
def test_public_tables(public_data, name, columns):
    found = finding(audit_classes(public_data, name), "target-leak")
    assert sorted(found.columns if found.is_alarm else ()) == columns.split()
