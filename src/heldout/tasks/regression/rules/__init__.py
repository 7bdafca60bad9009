"""The shared rules, with those that only a number target has in their places."""

from heldout.rules.shared import GOOD, HONEST, LEARNED, WRONG
from heldout.tasks.regression.rules.biased_errors import biased_errors
from heldout.tasks.regression.rules.capped_target import capped_target

RULES = (*HONEST, capped_target, *GOOD, biased_errors, *WRONG, *LEARNED)
