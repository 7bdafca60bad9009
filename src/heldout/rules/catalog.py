"""Every rule, in the order in which reports list them."""

from typing import Any

from heldout.contamination.gap.rules.fresh_set_drop import fresh_set_drop
from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.copied_items import copied_items
from heldout.contamination.overlap.rules.rephrased_items import rephrased_items
from heldout.contamination.overlap.rules.seen_items_score_higher import seen_items_score_higher
from heldout.contamination.overlap.rules.shared_runs import shared_runs
from heldout.rules.good.conflicting_twins import conflicting_twins
from heldout.rules.good.no_better_than_baseline import no_better_than_baseline
from heldout.rules.good.over_limit import over_limit
from heldout.rules.good.overfit import overfit
from heldout.rules.good.room_to_improve import room_to_improve
from heldout.rules.good.small_test_set import small_test_set
from heldout.rules.honest.future_in_train import future_in_train
from heldout.rules.honest.id_as_feature import id_as_feature
from heldout.rules.honest.inflated_score import inflated_score
from heldout.rules.honest.placeholder_values import placeholder_values
from heldout.rules.honest.target_leak import target_leak
from heldout.rules.honest.thin_slices import thin_slices
from heldout.rules.honest.twins_across_split import twins_across_split
from heldout.rules.learned.code_as_number import code_as_number
from heldout.rules.learned.collinear_features import collinear_features
from heldout.rules.learned.contradicts_expectation import contradicts_expectation
from heldout.rules.learned.drift import drift
from heldout.rules.learned.extrapolation import extrapolation
from heldout.rules.learned.harmful_feature import harmful_feature
from heldout.rules.learned.sign_flip import sign_flip
from heldout.rules.rule import Rule, rule_name
from heldout.rules.wrong.weak_slice import weak_slice
from heldout.rules.wrong.worse_slice import worse_slice
from heldout.schema.audit import Measurements
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tasks.regression.rules.biased_errors import biased_errors
from heldout.tasks.regression.rules.capped_target import capped_target

AUDIT_RULES: tuple[Rule[Measurements], ...] = (
    twins_across_split,
    future_in_train,
    target_leak,
    inflated_score,
    id_as_feature,
    thin_slices,
    placeholder_values,
    capped_target,
    no_better_than_baseline,
    room_to_improve,
    overfit,
    small_test_set,
    conflicting_twins,
    biased_errors,
    weak_slice,
    contradicts_expectation,
    sign_flip,
    harmful_feature,
    collinear_features,
    code_as_number,
    drift,
    extrapolation,
)
COMPARE_RULES: tuple[Rule[Any], ...] = (
    *(rule for rule in AUDIT_RULES if rule.question == "honest"),
    worse_slice,
)
OVERLAP_RULES: tuple[Rule[Overlaps], ...] = (
    copied_items,
    shared_runs,
    rephrased_items,
    seen_items_score_higher,
)
RULES: dict[str, Rule[Any]] = {
    rule.name: rule for rule in (*AUDIT_RULES, *COMPARE_RULES, over_limit, *OVERLAP_RULES, fresh_set_drop)
}


def find_rule(name: str) -> Rule[Any]:
    if rule := RULES.get(rule_name(name)):
        return rule
    raise HeldoutError(f"There is no rule '{name}'. {suggestion(name, RULES)}")
