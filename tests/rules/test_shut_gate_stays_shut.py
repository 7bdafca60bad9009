"""Making a model or its report worse never opens a shut gate, and never turns keep into promote."""

import json
from functools import cache
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from helpers import finding, linear_table, skipping
from hypothesis import given, settings
from hypothesis import strategies as st

import heldout

ROW = np.arange(400)
TABLE = linear_table(400).with_columns(
    y=pl.col("y") + 50, region=pl.Series(list("NSEW")).gather(ROW % 40 // 12)
)
A, B, C, Y = TABLE.drop("region").to_numpy().T
NOISE = np.random.default_rng(1).normal(size=(2, 400))
GOOD = 3 * A - 2 * B + 50
SIDE = np.where(ROW < 150, "train", "test")

# What is wrong from the start: the model's predictions, its rival's, and settings.
FLAWS = {
    "none": (GOOD, GOOD + 2 * NOISE[0], {}),
    "a limit is just missed": (GOOD, GOOD + 2 * NOISE[0], {"limit": {"rmse": 0.97}}),
    "a slice misses its limit": (
        GOOD + 2 * (ROW % 40 >= 36),
        GOOD + 3 * NOISE[0],
        {"limit": {"mae where region": 1.5}},
    ),
    "as good as its rival": (GOOD + 0.15 * NOISE[1], GOOD + 0.1 * NOISE[0], {}),
    "worse than its rival": (GOOD + NOISE[1], GOOD, {"metric": "mae"}),
    "a few twins": (GOOD, GOOD + 2 * NOISE[0], {"same": "key"}),
    "a copy of the target": (Y, GOOD, {}),
}


@st.composite
def changes(draw):
    what = draw(st.sampled_from(["removed", "infinite", "wild", "gaps in the rival"]))
    where = draw(
        st.sampled_from(["at random", "in a slice", "its worst", "where the rival wins", "the last"])
    )
    return what, where, draw(st.sampled_from([0.003, 0.02, 0.09, 0.3, 0.9])), draw(st.integers(0, 9))


def changed(ours, theirs, change):
    what, where, share, seed = change
    random, miss = np.random.default_rng(seed), np.nan_to_num(np.abs(Y - ours))
    # A model that gives no answer in place of a wild one has become better, so those rows are left alone.
    is_free = np.isfinite(ours) & (miss < 20)
    order = {
        "at random": random.random(400),
        "in a slice": (ROW + 4 * seed) % 40 + random.random(400),
        "its worst": miss,
        "where the rival wins": miss - np.nan_to_num(np.abs(Y - theirs)),
        "the last": ROW,
    }[where]
    rows = order >= np.quantile(order, 1 - share)
    if what == "gaps in the rival":
        return ours, np.where(rows, np.nan, theirs)
    value = {
        "removed": np.nan,
        "infinite": np.inf,
        "wild": ours + random.choice([-1, 1]) * 10.0 ** (2 + seed),
    }[what]
    return np.where(rows & is_free, value, ours), theirs


def report_on(job, ours, theirs, given):
    table = TABLE.with_columns(new=ours, old=theirs, side=SIDE, key=ROW % 396)
    given = {"target": "y", "split": "column:side", "drop": "key", **given}
    if job == "compare":
        return heldout.compare(table, champion="old", challenger="new", **given)
    return heldout.audit(table, prediction="new", baseline="old", **given)


# Plain rivals and the noise floor can only warn, so they move no gate, and they take half of the time.
@skipping("challenge", "rematches", "floor")
@patch("heldout.measure.honest.exposure.measure_plausibility", lambda study: None)
def passes(*arguments):
    try:
        return report_on(*arguments).passed
    except heldout.HeldoutError:
        return False


@cache
def flawed(job, flaw):
    return report_on(job, *FLAWS[flaw])


each_job = pytest.mark.parametrize("job", ["audit", "compare"])


@each_job
def test_only_the_model_with_no_flaw_passes(job):
    assert [flaw for flaw in FLAWS if flawed(job, flaw).passed] == ["none"]


@each_job
@settings(max_examples=20)
@given(flaw=st.sampled_from(list(FLAWS)), steps=st.lists(changes(), min_size=1, max_size=3))
def test_worse_predictions_and_gaps_open_no_gate(job, flaw, steps):
    (ours, theirs, options), was_open = FLAWS[flaw], flawed(job, flaw).passed
    for step in steps:
        ours, theirs = changed(ours, theirs, step)
        is_open = passes(job, ours, theirs, options)
        assert was_open or not is_open
        was_open = is_open


@each_job
@given(flaw=st.sampled_from(list(FLAWS)[1:]), data=st.data())
def test_a_measurement_or_a_stage_that_is_removed_opens_no_gate(job, flaw, data, tmp_path_factory):
    stored = flawed(job, flaw).to_dict()
    for name in data.draw(st.lists(st.sampled_from(stored["stages"]), min_size=1, max_size=8, unique=True)):
        how = data.draw(st.sampled_from(["measurement", "stage", "both"]))
        if how != "stage":
            del stored[name]
        if how != "measurement":
            stored["stages"].remove(name)
    path = tmp_path_factory.mktemp("edited") / "r.json"
    path.write_text(json.dumps(stored))
    assert not heldout.load(path).passed
    assert not heldout.load(path, threshold={"placeholder-values": 0.5}).passed


@pytest.mark.parametrize("gate", [{}, {"fail_on": "warn"}])
def test_a_rule_whose_measurement_is_gone_is_skipped_and_no_pass(gate, tmp_path):
    stored = flawed("audit", "none").to_dict()
    del stored["leaks"]
    (tmp_path / "r.json").write_text(json.dumps(stored))
    report = heldout.load(tmp_path / "r.json", **gate)
    assert (finding(report, "target-leak").status, report.passed) == ("skipped", False)
    assert "leaks" not in report.stages


@each_job
def test_the_gate_is_worked_out_again(job, cli, tmp_path):
    edits = {"passed": True, "reasons": [], "stops": [], "verdict": "pass", "decision": "promote"}
    (tmp_path / "r.json").write_text(json.dumps(flawed(job, "a limit is just missed").to_dict() | edits))
    result = cli("show", "r.json")
    assert (result.code, "KEEP" in result.out or "FAIL" in result.out) == (1, True)


def test_limits_merge_name_by_name(cli, tmp_path):
    flawed("audit", "a limit is just missed").save("r.json")
    (tmp_path / "heldout.toml").write_text("limit = { mae = 100 }")
    assert (cli("show", "r.json").code, cli("show", "r.json", "--limit", "rmse=5").code) == (1, 0)


def test_a_threshold_reaches_all_that_depends_on_it(tmp_path):
    table, strict = TABLE.with_columns(z=Y + 0.6 * NOISE[0]), {"threshold": {"target-leak": 0.05}}
    report = heldout.audit(table, target="y", **strict)
    assert [finding(report, rule).status for rule in ("target-leak", "inflated-score")] == ["fail", "warn"]
    heldout.audit(table, target="y").save(path := tmp_path / "r.json")
    assert finding(heldout.load(path, **strict), "inflated-score").status == "skipped"

    copied = pl.concat([TABLE, TABLE])
    for threshold, expected in ((0.05, "warn"), (0.99, "note")):
        report = heldout.audit(
            copied, target="y", model="forest", repeats=1, threshold={"inflated-score": threshold}
        )
        assert finding(report, "twins-across-split").status == expected
