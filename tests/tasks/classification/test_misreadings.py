"""Predictions and cutoffs that are easily taken for what they are not."""

from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from helpers import class_table, finding, status

import heldout
from heldout.api.own_parts import parts_of
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_model
from heldout.models.portable import portable
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.tasks.classification import stages
from heldout.tasks.classification.measure.lead import _calibrated_losses

TABLE, PAIRS = class_table(400)
P, IS_YES = PAIRS[:, 1], (TABLE["y"] == "yes").to_numpy()
COSTS = {"miss_cost": 5, "false_alarm_cost": 1}


@pytest.fixture(autouse=True)
def few_stages():
    own = {"metrics", "baselines", "calibration", "confusion", "reliability", "cutoff", "cost"}
    with patch.object(stages, "STAGES", [stage for stage in stages.STAGES if stage.field in own]):
        yield


def judged(values, table=TABLE, **settings):
    report = heldout.audit(table.with_columns(p=values), target="y", prediction="p", **settings)
    assert not report.broken
    return report


def studied(table):
    chosen = {"target": "y", "task": "classification"}
    settings, given, _ = parts_of(Settings, chosen, chosen, ["model"])
    return split_study(*load(table, given, settings), has_predictions=False, given=given)


@pytest.mark.parametrize(("rows", "stray"), [([7], 1.0001), (range(7, 90), -1)])
def test_strays_do_not_turn_probabilities_into_scores(rows, stray):
    values = 0.7 + 0.3 * P
    values[list(rows)] = stray
    with pytest.raises(HeldoutError, match=f"the first is {stray}, at row .*`metric` to auc"):
        judged(values, cutoff=0.8)
    assert "read as scores" in str(judged(values, metric="auc")).splitlines()[0]


def test_a_functions_strays_are_refused_too():
    def model(data):
        return np.where(np.asarray(data["a"]) > 1.5, -1, 1 / (1 + np.exp(np.asarray(data["a"]))))

    with pytest.raises(HeldoutError, match="the first is -1, at row"):
        heldout.audit(TABLE, target="y", model=model, task="classification")


def test_a_later_partitions_strays_are_refused():
    def model(data):
        return np.asarray(data["p"])

    table = TABLE.with_columns(p=P)
    sample, _ = with_model(studied(table), model)
    later = studied(table.with_columns(p=np.append(P[:-1], -1))).table
    rows = np.arange(len(P))
    with pytest.raises(HeldoutError, match="the first is -1, at row"):
        portable(sample.model, sample.table, sample.inputs).predict(later, rows)
    with pytest.raises(HeldoutError, match="the first is -1, at row"):
        sample.task.predictions(later, "p", rows, sample.settings)


def test_predictions_a_rounding_error_apart_can_be_calibrated():
    losses = _calibrated_losses(np.array([0.0, 0, 1, 1]), np.array([0, 0, 1, 1 + 2e-16]), None)
    np.testing.assert_array_equal(losses, 0)


def test_a_cutoff_that_calls_every_row_alike():
    assert status(judged(P, cutoff=0.999), "costly-cutoff") == "warn"
    assert status(judged(100 * P, cutoff=0.5), "costly-cutoff") == "warn"
    assert status(judged(P, cutoff=0.8), "costly-cutoff") == "skipped"
    assert status(judged(P / 2), "costly-cutoff") == "note"


def test_a_guessed_cutoff_is_round_and_raises_no_alarm():
    report = judged(100 * P, **COSTS)
    told, used = finding(report, "costly-cutoff"), report.cutoff.used
    assert (told.status, used) == ("note", round(used, 1))
    assert "guessed" in told.summary
    assert "look like percentages" in " ".join(report.to_dict()["model"]["notes"])
    assert status(judged(100 * P, cutoff=used, **COSTS), "costly-cutoff") == "warn"


def test_the_other_classs_probabilities_are_named_as_the_cause():
    report = judged(1 - P)
    assert "may be for no" in report.summary
    for rule in ("no-better-than-baseline", "miscalibrated"):
        assert "--positive no or --probability no=p" in finding(report, rule).remedy
    assert "may be for" not in judged(np.random.default_rng(1).random(400)).summary


def test_accuracy_does_not_flatter_a_model_that_gives_it_up():
    rare = TABLE.with_columns(y=np.where(IS_YES & (P > 0.88), "yes", "no"))
    assert "misleads" in finding(judged(P, rare, cutoff=0.4), "rare-class").summary


def test_todays_labels_are_priced_as_they_were_given():
    called = P > 0.15
    report = judged(
        P,
        TABLE.with_columns(today=pl.Series(np.where(called, "yes", "no"))),
        baseline="today",
        cutoff=0.9,
        **COSTS,
    )
    assert report.cost.baseline_net == pytest.approx(np.mean(np.where(IS_YES, 5, 1) * (called != IS_YES)))
