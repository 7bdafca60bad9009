"""The study of the cars, against figures computed with scikit-learn."""

import json

import pytest
from helpers import CAR_NAMES, status
from pytest import approx  # noqa: PT013

import heldout

STUDY = {"target": "mpg", "time": "model year", "test_from": 80, "same": ["car name", "displacement"]}


@pytest.fixture(scope="module")
def report():
    return heldout.audit(heldout.datasets.cars(), **STUDY)


def test_time_split(report):
    assert (report.split.kind, report.split.train_rows, report.split.test_rows) == ("time", 307, 85)
    assert report.twins.shared_groups == 8
    assert status(report, "twins-across-split") == "note"
    assert not report.broken


def test_metrics_and_baselines(report):
    values = {name: score.value for name, score in report.metrics.items()}
    expected = {
        "max_error": 15.7811,
        "mae": 4.2331,
        "medae": 3.0991,
        "mse": 30.9903,
        "rmse": 5.5669,
        "r2": 0.1403,
    }
    assert values == approx(expected | {"msle": 0.026998, "mape": 0.12383}, abs=5e-5)
    assert (report.metrics["rmse"].baseline, report.metrics["r2"].baseline) == approx(
        (12.4363, -3.2903), abs=5e-5
    )
    flat = report.baselines[-1]
    assert (flat.constant, flat.rmse) == approx((31.9753, 6.0041), abs=5e-5)
    assert "flat line at the test rows' own mean, 32.0" in report.r2_explanation


def test_errors(report):
    errors = report.errors
    assert (errors.bias, errors.under_share) == approx((3.2723, 63 / 85), abs=5e-5)
    assert (errors.bias_share, errors.relative.min, errors.relative.max) == approx(
        (0.346, -0.28, 0.341), abs=5e-4
    )
    assert sum(errors.signed.counts) + errors.signed.below + errors.signed.above == 85
    assert errors.worst[0].values["car name"] == "mazda glc"


def test_importance_and_coefficients(report):
    expected = {"weight": 0.4830, "origin": 0.0659, "horsepower": 0.0403, "cylinders": 0.0202}
    expected |= {"model year": -0.0154, "displacement": -0.0161, "acceleration": -0.0205}
    assert {name: found.mean for name, found in report.importance.items()} == approx(expected, abs=5e-5)
    assert report.effects["weight"].per_sd == approx(-4.78, abs=5e-3)
    assert report.effects["displacement"].coefficient == approx(0.008776, abs=5e-7)


def test_the_raw_file_gives_the_same_and_a_random_split_fails(cli, public_data, report, tmp_path):
    command = [
        "audit",
        public_data / "auto-mpg.data",
        "--names",
        CAR_NAMES,
        "--target",
        "mpg",
        "--drop-missing",
    ]
    command += ["--time", "model year", "--test-from", 80, "--same", "car name", "--same", "displacement"]
    assert cli(*command, "--json", "time.json").code == 0
    assert heldout.load("time.json").metrics["rmse"].value == approx(report.metrics["rmse"].value, rel=1e-12)

    assert cli(*command, "--split", "random", "--json", "random.json").code == 1
    saved = json.loads((tmp_path / "random.json").read_text())
    assert (saved["split"]["train_rows"], saved["split"]["test_rows"]) == (313, 79)
    assert (saved["twins"]["shared_groups"], saved["twins"]["test_rows"]) == (15, 16)
    assert saved["metrics"]["rmse"]["value"] == approx(3.2727, abs=5e-5)
