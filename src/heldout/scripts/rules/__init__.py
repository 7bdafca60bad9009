"""What is wrong in a script."""

from heldout.scripts.rules.answer_in_inputs import answer_in_inputs
from heldout.scripts.rules.fitted_before_split import fitted_before_split
from heldout.scripts.rules.resampled_before_split import resampled_before_split
from heldout.scripts.rules.trained_on_test import trained_on_test
from heldout.scripts.rules.tuned_on_test import tuned_on_test

RULES = (trained_on_test, resampled_before_split, fitted_before_split, tuned_on_test, answer_in_inputs)
