"""The measurements that every task has, question by question."""

from collections.abc import Callable
from functools import partial

from heldout.measure.confirmation import measure_confirmation
from heldout.measure.good.baselines import measure_baselines
from heldout.measure.good.challenge import measure_challenge
from heldout.measure.good.conflicts import measure_conflicts
from heldout.measure.good.floor import measure_floor
from heldout.measure.good.fold_scores import measure_fold_scores
from heldout.measure.good.generalisation import measure_generalisation
from heldout.measure.good.metrics import measure_metrics
from heldout.measure.good.rematches import measure_rematches
from heldout.measure.honest.exposure import measure_exposure
from heldout.measure.honest.ids import measure_ids
from heldout.measure.honest.inflation import measure_inflation
from heldout.measure.honest.leaks import measure_leaks
from heldout.measure.honest.lost_rows import measure_ledger
from heldout.measure.honest.places import measure_neighbours
from heldout.measure.honest.spikes import measure_spikes
from heldout.measure.honest.thin_slices import measure_thin_slices
from heldout.measure.honest.time_order import measure_chronology
from heldout.measure.honest.twins import measure_other_twins, measure_twins
from heldout.measure.learned.codes import measure_codes
from heldout.measure.learned.collinearity import measure_collinearity
from heldout.measure.learned.effects import measure_effects
from heldout.measure.learned.extrapolation import measure_extrapolation
from heldout.measure.learned.importance import measure_importance, measure_shuffling
from heldout.measure.learned.joint_importance import measure_joint_importance
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.measure.wrong.cost import measure_cost
from heldout.measure.wrong.error_by_period import measure_periods
from heldout.measure.wrong.named_slices import measure_named_slices
from heldout.measure.wrong.slices import SliceSearch
from heldout.schema.drift import Drift

HONEST = (
    Stage("twins", "Looking for twins", measure_twins),
    Stage("other_twins", "Looking for twins", measure_other_twins),
    Stage("chronology", "Checking the order in time", measure_chronology),
    Stage("neighbours", "Looking for places", measure_neighbours),
    Stage("leaks", "Looking for leaks", measure_leaks),
    Stage("inflation", "Refitting on honest splits", measure_inflation, runs_model=True),
    Stage("exposure", "Checking whether the model has seen the test", measure_exposure, runs_model=True),
    Stage("ledger", "Counting rows", measure_ledger),
    Stage("ids", "Looking for ids", measure_ids),
    Stage("thin_slices", "Counting rows by level", measure_thin_slices),
    Stage("spikes", "Looking for placeholders", measure_spikes, is_arithmetic=True),
)
GOOD = (
    Stage("conflicts", "Comparing identical rows", measure_conflicts, is_arithmetic=True),
    Stage("metrics", "Scoring", measure_metrics, is_arithmetic=True),
    Stage("baselines", "Scoring the baselines", measure_baselines, is_arithmetic=True),
    Stage("folds", "Scoring each fold", measure_fold_scores, runs_model=True),
    Stage("challenge", "Fitting plain challengers", measure_challenge),
    Stage("rematches", "Fitting the challenger on honest splits", measure_rematches),
    Stage("generalisation", "Scoring the training rows", measure_generalisation),
    Stage("floor", "Estimating the noise floor", measure_floor),
)
WRONG = (
    Stage("periods", "Following the error over time", measure_periods),
    Stage("cost", "Pricing the errors", measure_cost),
)


def slice_stages(search: SliceSearch, *, is_arithmetic: bool = False) -> tuple[Stage, ...]:
    return (
        Stage("slices", "Searching for weak slices", search.measure, is_arithmetic=is_arithmetic),
        Stage("named_slices", "Scoring your slices", measure_named_slices),
    )


def learned_stages(measure_drift: Callable[[Study], Drift]) -> tuple[Stage, ...]:
    return (
        Stage("importance", "Shuffling columns", measure_importance, runs_model=True),
        Stage("effects", "Tracing each column's effect", measure_effects),
        Stage("joint_importance", "Shuffling related columns together", measure_joint_importance),
        Stage("shuffling", "Shuffling columns", measure_shuffling),
        Stage("collinearity", "Relating the columns to each other", measure_collinearity),
        Stage("codes", "Looking for codes", measure_codes),
        Stage("drift", "Comparing training and test rows", measure_drift),
        Stage("extrapolation", "Looking for rows beyond the training range", measure_extrapolation),
    )


def confirmation_stage(search: SliceSearch) -> Stage:
    measure = partial(measure_confirmation, search)
    return Stage("confirmation", "Confirming on repeated folds", measure, runs_model=True)
