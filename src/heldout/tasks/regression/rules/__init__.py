"""The shared rules, with those that only a number target has in their places."""

from heldout.rules.shared import GOOD, HONEST, LEARNED, WRONG
from heldout.tasks.regression.rules.biased_errors import biased_errors
from heldout.tasks.regression.rules.capped_target import capped_target
from heldout.tasks.regression.rules.look_ahead import look_ahead
from heldout.tasks.regression.rules.missed_coverage import missed_coverage

RULES = (look_ahead, *HONEST, capped_target, *GOOD, biased_errors, missed_coverage, *WRONG, *LEARNED)
