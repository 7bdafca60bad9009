"""One seed of the cases that docs/calibration.md gives the rates for."""

import pytest
from helpers import audit, status
from simulated.audits import FAULTS, SOUND, false_alarms, faulty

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
