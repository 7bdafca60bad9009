"""Steps that feed the model and were fitted on the test rows, and the harm that they do."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.scripts.leaks.estimators import learns, saw_answers
from heldout.scripts.leaks.flow import Flow, Flows
from heldout.scripts.leaks.record import EarlyStep, EarlySteps
from heldout.scripts.leaks.redo import counterparts, redo
from heldout.scripts.leaks.refits import Refits, attempt
from heldout.scripts.leaks.sides import sides_of
from heldout.scripts.places import place_of
from heldout.scripts.score import MATTERS, Damage
from heldout.tracing.log import Fit, Line

_MOST_SUSPECTS = 3  # that are mended apart, each with a refit

Call = tuple[Line, str]  # a step in a loop is a new fit in each fold


class _Fold(NamedTuple):
    trial: Trial
    train: Flow
    test: Flow
    seen: dict[Fit, int]  # the test rows that each early step was fitted on


def measure(case: Case) -> EarlySteps:
    flows, refits = Flows(case), Refits(case)
    folds = [_fold(case, flows, trial) for trial in refits.trials]
    steps = _steps(folds)
    if not steps:
        return EarlySteps()

    def harm(calls: Collection[Call]) -> Damage | None:
        def work() -> Damage:
            return refits.against_control([
                redo(f.train, f.trial.train_target.data, f.test, [fit for fit in f.seen if _call(fit) in calls])
                for f in folds
            ])  # fmt: skip

        return attempt(work, case.settings.seed)

    suspects = sorted(steps, key=lambda call: not steps[call].saw_answers)
    damage = harm(suspects)
    if damage is None and (informed := [call for call in suspects if steps[call].saw_answers]) not in (
        [],
        suspects,
    ):
        damage = harm(informed)
    if damage and len(suspects) > 1 and max(damage.size, -damage.hidden.value) >= MATTERS:
        # Mending a step refits those after it. So each is to blame for what it adds to the mending of those.
        order, shares, before = [call for call in steps if call in suspects[:_MOST_SUSPECTS]], {}, 0.0
        for start in reversed(range(len(order))):
            mended = damage if start == 0 and len(order) == len(steps) else harm(order[start:])
            after = mended.hidden.value if mended else before
            shares[order[start]], before = abs(after - before), after
        suspects.sort(key=lambda call: -shares.get(call, 0))
    if damage and not steps[suspects[0]].saw_answers and damage.matters(is_proved=False):
        damage = attempt(partial(refits.with_noise, damage), case.settings.seed) or damage
    return EarlySteps(
        steps=tuple(steps[call] for call in suspects), damage=damage, sampled_rows=refits.sampled_rows
    )


def _call(fit: Fit) -> Call:
    return fit.line, fit.name


def _fold(case: Case, flows: Flows, trial: Trial) -> _Fold:
    train, test = sides_of(case, flows, trial)
    trained, tested = train.fits, test.fits
    seen = {}
    for fit in trained | tested:
        if fit.role == "sampler" or not learns(fit) or _is_of(fit, trained.get(fit)):
            continue
        if inputs := tested.get(fit):
            if inputs.table is fit.inputs or flows.is_cut_from(inputs.table, fit.inputs):
                seen[fit] = trial.test.rows
            else:
                seen[fit] = int(case.lineage.shared(fit.inputs, inputs.table)[inputs.rows].sum())
        else:
            seen[fit] = int(case.lineage.shared(fit.inputs, trial.test).sum())
    return _Fold(trial, train, test, {fit: rows for fit, rows in seen.items() if rows})


def _is_of(fit: Fit, inputs: Flow | None) -> bool:
    """Whether it was fitted on just these rows."""
    return (
        inputs is not None and inputs.table is fit.inputs and len(np.unique(inputs.rows)) == fit.inputs.rows
    )


def _steps(folds: Sequence[_Fold]) -> dict[Call, EarlyStep]:
    """From first to last."""
    steps: dict[Call, EarlyStep] = {}
    for fold in folds:
        alone = counterparts(fold.train, fold.test)
        for fit in sorted(fold.seen, key=lambda fit: fit.turn):
            if _call(fit) in steps:
                continue
            steps[_call(fit)] = EarlyStep(
                name=fit.name,
                place=place_of(fit.line),
                fitted_rows=fit.inputs.rows,
                seen_rows=fold.seen[fit],
                saw_answers=saw_answers(fit),
                is_on_test_alone=fit in alone and fit.inputs.rows == fold.trial.test.rows,
            )
    return steps
