"""Rows that were copied, made up or dropped before the split, and what a script that split first would report."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.case import Case
from heldout.scripts.damage import damage_from
from heldout.scripts.leaks.columns import row_prints, rows_at, width
from heldout.scripts.leaks.families import Families, copied_rows, copies, near_copies, unread_copies
from heldout.scripts.leaks.flow import Flow, Flows
from heldout.scripts.leaks.pool import Pool, pool_of
from heldout.scripts.leaks.record import Resampling
from heldout.scripts.leaks.redo import refit, resample
from heldout.scripts.leaks.refits import CannotRedoError, Refits, Tables, attempt
from heldout.scripts.leaks.sides import sides_of
from heldout.scripts.leaks.thinning import at_true_shares, thinning
from heldout.scripts.places import place_of
from heldout.scripts.score import Damage
from heldout.scripts.statements import line_that_adds_rows
from heldout.scripts.values import Array, array_of, joined
from heldout.tracing.log import Fit, Line


def measure(case: Case) -> Resampling:
    pool, refits = pool_of(case), Refits(case)
    if sampler := _early_sampler(pool):
        return _by_sampler(pool, sampler, refits)
    copied = copied_rows(case)
    trial = case.evaluation.trials[0]
    if not copied and case.lineage.shared(trial.train, trial.test, trial.train_target, trial.actual).any():
        return Resampling()  # The two sides overlap, so together they are no table that was split.
    families = copies(pool) if copied else near_copies(pool) or unread_copies(pool)
    if families is None:
        return _by_thinning(pool)
    is_split = np.isin(families.of[pool.test], families.of[pool.train])
    if not (copied or is_split.any()):
        return Resampling()
    function = _resample_call(pool)
    line = function.line if function else line_that_adds_rows(case.log)
    return Resampling(
        kind="synthetic" if families.is_made_up.any() else "copies",
        sampler=function.name if function else None,
        place=place_of(line or _line_of_split(pool)),
        is_made_there=line is not None,
        rows_before=len(families.heads),
        rows_after=pool.rows,
        affected_rows=copied or _in_all_trials(pool, is_split.mean()),
        damage=attempt(lambda: _by_families(pool, families, refits), case.settings.seed),
        sampled_rows=refits.sampled_rows,
    )


def _by_thinning(pool: Pool) -> Resampling:
    found = thinning(pool)
    if found is None:
        return Resampling()
    calls = [fit for fit in _samplers(pool.case) if pool.split is None or fit.turn < pool.split.turn]
    return Resampling(
        kind="fewer",
        sampler=calls[-1].name if calls else None,
        place=place_of(calls[-1].line if calls else _line_of_split(pool)),
        rows_before=found.read_rows,
        rows_after=pool.rows,
        damage=attempt(lambda: at_true_shares(pool.case, found), pool.case.settings.seed),
    )


def _early_sampler(pool: Pool) -> Fit | None:
    """The sampler whose output both the training and the test rows were taken from."""
    case, split = pool.case, pool.split
    trial = case.evaluation.trials[0]
    for fit in reversed(_samplers(case)):
        assert fit.output is not None
        if not hasattr(fit.estimator, "fit_resample") or fit.output.rows in (
            fit.inputs.rows,
            trial.test.rows,
        ):
            continue
        if split and split.turn > fit.turn and pool.rows == fit.output.rows:
            return fit
        if all(fit in case.lineage.makers(side) for side in (trial.test, trial.train)):
            return fit
    return None


def _samplers(case: Case) -> list[Fit]:
    fits = case.log.of(Fit)
    return [f for f in fits if f.role == "sampler" and f.output and f.turn < case.evaluation.last_turn]


def _resample_call(pool: Pool) -> Fit | None:
    """A call of `sklearn.utils.resample` that repeated rows before the split."""
    for fit in reversed(_samplers(pool.case)):
        assert fit.output is not None
        is_early = pool.split is None or fit.turn < pool.split.turn
        if is_early and len(set(row_prints(fit.output.data))) < fit.output.rows:
            return fit
    return None


def _line_of_split(pool: Pool) -> Line:
    event = pool.split or pool.case.evaluation.trials[0].source or pool.case.evaluation
    return event.line


def _in_all_trials(pool: Pool, share: float) -> int:
    return round(share * sum(trial.test.rows for trial in pool.case.evaluation.trials))


def _by_sampler(pool: Pool, sampler: Fit, refits: Refits) -> Resampling:
    assert sampler.output is not None
    given, made = row_prints(sampler.inputs.data), row_prints(sampler.output.data)
    is_new = ~np.isin(made, given)
    is_grown = sampler.output.rows > sampler.inputs.rows
    seed = pool.case.settings.seed
    damage = attempt(lambda: _by_chain(pool, sampler, refits), seed)
    if damage is None and pool.split and pool.rows == len(made) and np.array_equal(made[: len(given)], given):
        damage = attempt(lambda: _from_head(pool, sampler, refits), seed)
    if is_new.any():
        is_known = pool.split is not None and pool.rows == len(made) and len(pool.case.evaluation.trials) == 1
        affected = _in_all_trials(pool, (is_new[pool.test] if is_known else is_new).mean())
    else:
        affected = copied_rows(pool.case)
    return Resampling(
        kind="synthetic" if is_new.any() else "copies" if is_grown else "fewer",
        sampler=sampler.name,
        place=place_of(sampler.line),
        rows_before=sampler.inputs.rows,
        rows_after=sampler.output.rows,
        affected_rows=affected,
        damage=damage,
        sampled_rows=refits.sampled_rows,
    )


def _by_chain(pool: Pool, sampler: Fit, refits: Refits) -> Damage:
    """Split first, and then do all the script's steps in its own order."""
    assert sampler.output is not None
    assert sampler.target is not None
    case, flows = pool.case, Flows(pool.case)
    resampled, later = _chain(sides_of(case, flows, case.evaluation.trials[0]).test, after=sampler.turn)
    if not flows.is_within(resampled.table, sampler.output):
        raise CannotRedoError
    first, earlier = _chain(flows.of(sampler.inputs, np.arange(sampler.inputs.rows), sampler.turn), after=-1)
    inputs, target = first.data, array_of(sampler.target.data)

    def tables(train: Ints, test: Ints) -> Tables:
        learned, answers, tested = rows_at(inputs, train), target[train], rows_at(inputs, test)
        for fit in (*earlier, sampler, *later):
            if fit is sampler:
                learned, answers = resample(fit, learned, answers)
            else:
                step, learned = refit(fit, learned, answers)
                tested = step.transform(tested)
        return Tables(learned, answers, tested)

    return _damage(pool, inputs, target, tables, refits)


def _chain(flow: Flow, after: int) -> tuple[Flow, list[Fit]]:
    """The steps that each took the whole output of the one before, and what the first of them took."""
    fits: list[Fit] = []
    while len(flow.parts) == 1:
        link, inputs = flow.parts[0]
        is_whole = link.is_exact and link.taken is None and len(link.places) == width(flow.table.data)
        if not is_whole or link.is_choice or link.fit.role != "step" or link.call.turn <= after:
            break
        flow, fits = inputs, [link.fit, *fits]
    return flow, fits


def _from_head(pool: Pool, sampler: Fit, refits: Refits) -> Damage:
    """An over-sampler puts the original rows first. They are resampled as the model got them."""
    originals = np.arange(sampler.inputs.rows)
    inputs, target = rows_at(pool.inputs, originals), pool.target[originals]

    def tables(train: Ints, test: Ints) -> Tables:
        return Tables(*resample(sampler, rows_at(inputs, train), target[train]), rows_at(inputs, test))

    return _damage(pool, inputs, target, tables, refits)


def _by_families(pool: Pool, families: Families, refits: Refits) -> Damage:
    """The originals are split, and those on the training side bring their copies along."""
    inputs, target, heads = pool.inputs, pool.target, families.heads

    def tables(train: Ints, test: Ints) -> Tables:
        rows = np.flatnonzero(np.isin(families.of, families.of[heads[train]]))
        return Tables(rows_at(inputs, rows), target[rows], rows_at(inputs, heads[test]))

    return _damage(pool, rows_at(inputs, heads), target[heads], tables, refits)


def _damage(
    pool: Pool, inputs: Any, target: Array, tables: Callable[[Ints, Ints], Tables], refits: Refits
) -> Damage:
    found = pool.case.evaluation
    trial = found.trials[0]
    if not _is_one_scale(
        [target, array_of(trial.train_target.data), array_of(trial.actual.data)], found.is_classification
    ):
        raise CannotRedoError
    folds = pool.folds(inputs, target, len(refits.trials))
    actual = [target[test] for _, test in folds]
    predicted = [array_of(refits.predict(trial, tables(train, test))) for train, test in folds]
    if found.is_pooled:
        actual, predicted = [joined(actual)], [joined(predicted)]
    honest = float(np.mean([found.function(*pair) for pair in zip(actual, predicted, strict=True)]))
    gain = (found.reported - honest) * (1 if found.higher_is_better else -1)
    return damage_from(found, honest, gain, None, is_bound=False)


def _is_one_scale(targets: Sequence[Array], is_classification: bool) -> bool:
    """A script may learn logarithms or codes, and score in the original terms."""
    first, *others = targets
    if is_classification:
        return all(set(other.tolist()) <= set(first.tolist()) for other in others)
    return all(first.min() <= np.median(other) <= first.max() for other in others)
