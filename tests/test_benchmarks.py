"""The arithmetic behind the figures of docs/calibration.md."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import class_table
from simulated.audits import EVERY_FAULT, faulty
from sklearn.linear_model import LinearRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks import fault_sizes
from benchmarks.real_tables import figures, trials
from benchmarks.real_tables.cases import CASES, Case, Loaded
from benchmarks.real_tables.refits import Refits, estimator, on_the_last_fifth
from benchmarks.real_tables.trials import Alarm, Trial


def case(truth, *columns, also=()):
    return Case("some/table", "tried", truth, "y", columns, also, (), "", "")


def trial(case, *alarms, **figures):
    return Trial(case, "pipeline", True, 0, alarms, **figures)


def twins(*columns, status="warn"):
    return Alarm("twins-across-split", status, columns)


def cells(trials):
    rows = (line.strip("| ").split(" | ") for line in figures.markdown(trials).splitlines() if "% (" in line)
    return {label.strip("*"): cell for label, cell in rows}


def test_a_leak_counts_by_the_refits_size_and_needs_the_right_column_and_a_close_figure():
    state = case("entity", "state")
    found = cells(
        [
            trial(state, twins("state"), inflation=2, honest=11.9, refit=10),
            trial(state, twins("state"), inflation=2, honest=7.9, refit=10),
            trial(state, twins("population"), inflation=2, honest=10, refit=10),
            trial(state, twins("state", status="broken"), inflation=2, refit=10),
            trial(state, inflation=0.25, refit=10),
            trial(state, inflation=0.24, refit=10),
        ]
    )
    assert found["Leaks of 25% or more: an alarm on the right column"] == "40.0% (2 of 5)"
    assert found["The same leaks: an honest figure within 20% of the refit"] == "20.0% (1 of 5)"
    assert found["Leaks under 25%: an alarm on the right column"] == "0.0% (0 of 1)"


def test_an_entity_needs_all_of_its_columns_and_a_leak_any():
    assert not trial(case("entity", "a", "b"), twins("a")).is_named
    assert trial(case("entity", "a", "b", also=("c",)), twins("c")).is_named
    assert trial(case("leak", "a", "b"), Alarm("target-leak", "fail", ("b",))).is_named


def test_plain_tables_count_accusations_and_alarms_that_are_not_borne_out():
    alarms = [
        [],
        [twins("a")],
        [twins("a", status="fail"), twins("b")],
        [Alarm("weak-slice", "warn", (), is_borne_out=True)],
        [Alarm("drift", "warn", ())],
    ]
    assert cells([trial(case("plain"), *some) for some in alarms]) == {
        "Plain tables: accused of a leak": "40.0% (2 of 5)",
        "Plain tables: failed for a leak": "20.0% (1 of 5)",
        "Plain tables: an alarm that is not borne out": "60.0% (3 of 5)",
        "Plain tables: any alarm": "80.0% (4 of 5)",
    }


def test_an_audit_that_raises_is_a_miss(monkeypatch):
    frame = pd.DataFrame(faulty("near copy", 0.1, seed=0).table)
    monkeypatch.setattr(trials, "load", lambda *_, **__: Loaded(frame, "y", {}, None))
    monkeypatch.setattr(trials, "heldout", SimpleNamespace(audit=lambda *_, **__: 1 / 0))
    found = trials.run(case("leak", "x6"), "linear", True, 0, cache=None)
    assert figures.matters(found)
    assert not found.is_named
    assert "Broken: `some/table` (ZeroDivisionError)" in figures.markdown([found])


def test_the_last_fifth_is_cut_between_two_moments():
    moments = np.random.default_rng(0).permutation(np.repeat([1, 2, 3, 4], [40, 35, 15, 10]))
    errors = on_the_last_fifth(LinearRegression(), np.zeros((100, 1)), 7.0 * (moments >= 3), moments)
    assert errors.tolist() == [7] * 25


@pytest.mark.parametrize(
    ("name", "strength", "ratio"),
    [
        ("three-column leak", 0.03, 1 / (0.03 * 4.94**0.5)),  # the noise over the blur; y's variance is 4.94
        ("target drift", 1.5, (1 + 1.5**2) ** 0.5),
        ("bias", 0.67, (1 + 0.67**2) ** 0.5),
        ("random split of a trend", 6, (1 + 3**2 + 1.2**2 / 12) ** 0.5 / (1 + 6**2 / 12) ** 0.5),
    ],
)
def test_a_faults_size_is_that_which_was_planted(name, strength, ratio):
    size = fault_sizes.size(EVERY_FAULT[name].rule, faulty(name, strength, seed=0))
    assert 1 + size == pytest.approx(ratio, rel=0.05)


def test_a_third_of_the_tables_of_classes_is_set_aside_with_all_their_cases():
    tried, aside = (
        {case.table for case in CASES if (case.task, case.part) == ("classification", part)}
        for part in ("tried", "set-aside")
    )
    assert tried.isdisjoint(aside)
    assert len(tried | aside) >= 25
    assert 3 * len(aside) >= len(tried | aside)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_refit_of_classes_gives_scikit_learns_brier_score(classes):
    frame = class_table(150, list("pqr")[:classes])[0].to_pandas()
    refits = Refits(Loaded(frame, "y", {}, None, "classification"), "linear", None)
    x, model = frame.drop(columns="y"), estimator("linear", frame.drop(columns="y"), "classification")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    shares = cross_val_predict(model, x, frame.y, cv=folds, method="predict_proba")
    expected = brier_score_loss(refits.y, shares)
    assert refits.score(refits.random()[:1]) == pytest.approx(expected)
