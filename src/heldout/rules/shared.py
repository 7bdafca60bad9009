"""The rules that every task has, question by question."""

from heldout.rules.good.conflicting_twins import conflicting_twins
from heldout.rules.good.no_better_than_baseline import no_better_than_baseline
from heldout.rules.good.overfit import overfit
from heldout.rules.good.room_to_improve import room_to_improve
from heldout.rules.good.small_test_set import small_test_set
from heldout.rules.honest.future_in_train import future_in_train
from heldout.rules.honest.id_as_feature import id_as_feature
from heldout.rules.honest.inflated_score import inflated_score
from heldout.rules.honest.lost_rows import lost_rows
from heldout.rules.honest.neighbours_across_split import neighbours_across_split
from heldout.rules.honest.placeholder_values import placeholder_values
from heldout.rules.honest.target_leak import target_leak
from heldout.rules.honest.thin_slices import thin_slices
from heldout.rules.honest.trained_on_test import trained_on_test
from heldout.rules.honest.twins_across_split import twins_across_split
from heldout.rules.learned.code_as_number import code_as_number
from heldout.rules.learned.collinear_features import collinear_features
from heldout.rules.learned.contradicts_expectation import contradicts_expectation
from heldout.rules.learned.drift import drift
from heldout.rules.learned.extrapolation import extrapolation
from heldout.rules.learned.harmful_feature import harmful_feature
from heldout.rules.learned.sign_flip import sign_flip
from heldout.rules.wrong.weak_slice import weak_slice

HONEST = (
    twins_across_split,
    future_in_train,
    neighbours_across_split,
    target_leak,
    inflated_score,
    trained_on_test,
    lost_rows,
    id_as_feature,
    thin_slices,
    placeholder_values,
)
GOOD = (no_better_than_baseline, room_to_improve, overfit, small_test_set, conflicting_twins)
WRONG = (weak_slice,)
LEARNED = (
    contradicts_expectation,
    sign_flip,
    harmful_feature,
    collinear_features,
    code_as_number,
    drift,
    extrapolation,
)
