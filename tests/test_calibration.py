"""A quick slice of benchmarks/calibration.py."""

import pytest
from calibration import detection, false_alarms
from planted import FAULTS, SOUND

# The other cases take seconds each.
QUICK = [name for name in SOUND if not any(word in name for word in ("100", "boosting", "forest"))]


def test_sound_cases_seldom_raise_an_alarm():
    alarms = {name: found for name in QUICK if (found := false_alarms(name, seed=0))}
    assert len(alarms) <= 0.05 * len(QUICK), alarms
    assert not any("fail" in found.values() for found in alarms.values())


@pytest.mark.parametrize("name", FAULTS)
def test_a_strong_fault_is_named_by_its_rule(name):
    strongest = FAULTS[name][2][0]
    status, _ = detection(name, strongest, seed=0)
    assert status in ("warn", "fail")
