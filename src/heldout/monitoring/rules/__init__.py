"""The rules of monitoring, causes first."""

from heldout.monitoring.rules.changed_inputs import changed_inputs
from heldout.monitoring.rules.changed_relation import changed_relation
from heldout.monitoring.rules.drift import drift
from heldout.monitoring.rules.estimated_drop import estimated_drop
from heldout.monitoring.rules.extrapolation import extrapolation
from heldout.monitoring.rules.over_limit import over_limit
from heldout.monitoring.rules.trained_on_test import trained_on_test

RULES = (trained_on_test, changed_inputs, changed_relation, estimated_drop, over_limit, extrapolation, drift)
