"""Leaks through the split, for classes."""

import numpy as np
import pandas as pd
import pytest
from helpers import class_table, finding, status
from simulated import class_audits as cases
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import heldout
from benchmarks.stages import only_stages_of
from heldout.rules.honest.damage import inflates
from heldout.stats import layout
from heldout.stats.series import come_in_runs

RULES = ("twins-across-split", "future-in-train", "neighbours-across-split", "inflated-score")


class OnlyLabels(DecisionTreeClassifier):
    predict_proba = property()


def audit(table, also=(), **settings):
    with only_stages_of(*RULES, also=also):
        report = heldout.audit(table, target="y", repeats=1, **settings)
    assert not report.broken
    return report


def alarms(report):
    return {f.rule for f in report.findings if f.rule in RULES and f.is_alarm}


def patients(classes=("ill", "well"), seed=0):
    """40 patients, numbered diagnosis by diagnosis, with five close measurements each."""
    random, patient = np.random.default_rng(seed), np.arange(200) // 5
    traits = random.normal(size=(3, 40))[:, patient] + 0.1 * random.normal(size=(3, 200))
    y = np.array(classes)[patient * len(classes) // 40]
    return pd.DataFrame(cases.inputs(traits) | {"x3": patient, "y": y})


@pytest.fixture(scope="module")
def recalled():
    return audit(patients(), model=KNeighborsClassifier(3), drop="x3")


def test_patients_numbered_by_diagnosis_are_things_and_no_time(recalled):
    assert alarms(recalled) == {"twins-across-split", "inflated-score"}
    assert finding(recalled, "twins-across-split").columns == ("x3",)
    assert recalled.chronology is None


def test_the_leaky_figures_are_those_of_stratified_folds_and_the_advice_gives_the_honest_ones(recalled):
    table, (leak,) = patients(), recalled.inflation
    folds = StratifiedKFold(5, shuffle=True, random_state=recalled.settings.seed)
    x, is_well = table[["x0", "x1", "x2"]], table["y"] == "well"
    leaky = cross_val_predict(KNeighborsClassifier(3), x, is_well, cv=folds, method="predict_proba")[:, 1]
    assert leak.reported == pytest.approx(brier_score_loss(is_well, leaky))
    assert leak.auc.reported == pytest.approx(roc_auc_score(is_well, leaky))
    assert finding(recalled, "twins-across-split").remedy.endswith("--same x3 --folds 5.")
    advised = audit(table, model=KNeighborsClassifier(3), drop="x3", same="x3", folds=5)
    assert advised.metrics["brier"].value == pytest.approx(leak.honest)
    assert advised.metrics["auc"].value == pytest.approx(leak.auc.honest)
    assert f"to {leak.auc.honest:.3f}." in finding(recalled, "inflated-score").summary


def test_twice_next_to_nothing_is_no_harm(recalled):
    (leak,) = recalled.inflation
    assert inflates(recalled._record, leak)
    assert not inflates(recalled._record, leak.model_copy(update={"remaining": 0.002 / 0.25}))


@pytest.mark.parametrize("classes", [("a", "b", "c", "d"), ("c", "a", "d", "b")])
def test_things_are_found_among_many_classes_from_labels_alone(classes):
    report = audit(patients(classes), model=OnlyLabels(random_state=0), drop="x3")
    assert report.form == "labels"
    assert alarms(report) == {"twins-across-split", "inflated-score"}
    assert report.inflation[0].auc is None


def test_the_damage_to_scores_is_in_auc():
    report = audit(patients(), model=RidgeClassifier(), same="x3", split="random", drop="x3")
    (leak,) = report.inflation
    assert (leak.reported, leak.honest) == (leak.auc.reported, leak.auc.honest)
    assert leak.baseline == pytest.approx(0.5)


def test_speakers_who_say_every_word_are_things():
    table, _, columns, *_ = cases.faulty("speakers", 1, seed=0)
    report = audit(table, model=KNeighborsClassifier(3), drop="x5")
    assert finding(report, "twins-across-split").is_alarm
    assert finding(report, "twins-across-split").columns == columns


@pytest.mark.parametrize(("copies", "expected"), [(600, "warn"), (60, "note")])
def test_a_test_of_copies_is_an_alarm_even_for_a_model_that_cannot_recall(copies, expected):
    table = class_table(400)[0].to_pandas()
    report = audit(pd.concat([table, table.sample(copies, replace=True, random_state=0)]))
    assert status(report, "inflated-score") == "pass"
    assert status(report, "twins-across-split") == expected
    assert ("a random forest" in finding(report, "twins-across-split").summary) == (expected == "warn")


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c", "d", "e")])
def test_a_table_sorted_by_class_has_no_time_and_no_things(classes):
    report = audit(class_table(300, classes)[0].sort("y").with_row_index("number"), drop="number")
    assert (report.chronology, report.twins.source, report.inflation) == (None, "none", ())


def test_runs_of_a_class_in_the_order_of_the_rows_are_a_time():
    table = cases.taken(cases.faulty("runs in row order", 5, seed=0).table, np.arange(800))
    report = audit(table, model=KNeighborsClassifier(5))
    assert finding(report, "future-in-train").columns == ("(row order)",)
    assert finding(report, "future-in-train").is_alarm


def test_a_past_with_a_single_class_can_be_refitted():
    table = pd.DataFrame({"day": cases.days(200), "x": np.random.default_rng(0).normal(size=200)})
    table["y"] = np.where((table.index >= 160) & (table.index % 2 == 0), "yes", "no")
    (leak,) = audit(table, model=LogisticRegression(), drop="day", time="day", split="random").inflation
    assert leak.honest == pytest.approx(0.5)  # It is sure of no, and half of the latest rows are yes.


def test_runs_are_told_from_sorting():
    random = np.random.default_rng(0)
    lasting = np.repeat(random.integers(3, size=60), random.integers(5, 30, size=60))
    assert come_in_runs(lasting)
    assert not come_in_runs(np.sort(lasting))
    assert not come_in_runs(random.permutation(lasting))
    for noise in (0.02, 0.3, 2):  # sorted by a column that predicts the class
        assert not come_in_runs((np.linspace(-1, 1, 1000) > random.normal(0, noise, 1000)).astype(int))


def test_what_a_key_says_of_the_classes_does_not_depend_on_their_order():
    random = np.random.default_rng(0)
    key = random.integers(30, size=600)
    classes = np.eye(4)[np.where(random.random(600) < 0.7, key // 8, random.integers(4, size=600))]
    within = pd.DataFrame(classes).groupby(key).transform(lambda values: values - values.mean())
    expected = 1 - (within**2).to_numpy().sum() / (600 - 30) / classes.var(axis=0).sum()
    assert layout.explained(key, classes) == pytest.approx(expected)
    for measure in (layout.explained, layout.roughness, layout.slopes):
        assert measure(key, classes) == pytest.approx(measure(key, classes[:, [2, 0, 3, 1]]))


def test_the_code_of_a_class_is_no_placeholder():
    table = class_table(300, (1, 2, 3, 999))[0].to_pandas()
    assert not audit(table, also=["spikes"], task="classification").spikes
    assert [spike.column for spike in audit(table, also=["spikes"]).spikes] == ["y"]
