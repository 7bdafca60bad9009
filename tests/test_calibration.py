"""One seed of the cases that docs/calibration.md gives the rates for."""

import numpy as np
import pytest
from helpers import audit, status
from scipy.special import expit
from simulated import class_audits
from simulated.audits import FAULTS, SOUND, false_alarms, faulty

from benchmarks import calibration

# The other cases take seconds each.
QUICK = [name for name in SOUND if not any(word in name for word in ("100", "boosting", "forest"))]


def test_sound_cases_seldom_raise_an_alarm():
    alarms = {name: found for name in QUICK if (found := false_alarms(name, seed=0))}
    assert len(alarms) <= 0.05 * len(QUICK), alarms
    assert not any("fail" in found.values() for found in alarms.values())


@pytest.mark.parametrize("name", FAULTS)
def test_a_strong_fault_is_named_by_its_rule(name):
    fault = FAULTS[name]
    table, settings, *_ = faulty(name, fault.strengths[0], seed=0)
    assert status(audit(table, repeats=2, **settings), fault.rule) in ("warn", "fail")


def test_a_sound_classifier_raises_no_alarm():
    assert not class_audits.false_alarms("true probabilities", seed=0)


def test_a_fault_of_a_classifier_has_the_planted_size_and_is_named():
    # Where the odds are reversed, a row's Brier loss is (1 - 2p)² higher than p(1 - p).
    p = expit(np.linalg.norm(class_audits.SLOPES) * np.random.default_rng(0).normal(size=100_000))
    expected = 0.15 * np.mean((1 - 2 * p) ** 2) / np.mean(p * (1 - p))
    assert calibration.size("classification", "reversed slice", 0.15, 0) == pytest.approx(expected, rel=0.15)
    assert calibration.outcome("classification", "random split of a trend", 12, 0) == "named"
