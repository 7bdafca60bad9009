"""How much the score drops when a column is shuffled."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import are_known, as_columns, spread, squares
from heldout.importance.losses import ShuffledLosses, shuffled_losses
from heldout.measure.learned.collinearity import related_columns
from heldout.measure.learned.local_effects import local_effects
from heldout.measure.once import once
from heldout.measure.study import Scored, Study
from heldout.models.folds import OutOfFold
from heldout.schema import words
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.learning import Importance, Shuffling
from heldout.stats import weighted

_FEWEST_ROWS, _MOST_ROWS = 2000, 20_000
_CELLS = 1_000_000
_SETS_A_TASK = 4
# Training importance is only there to compare with, so it gets less work.
_TRAIN_ROWS, _TRAIN_REPEATS = 1000, 3

Columns = tuple[str, ...]


@dataclass(frozen=True)
class Shuffled:
    importance: dict[Columns, Importance]  # of each column, and of each group of related columns
    how: Shuffling


def measure_importance(study: Study) -> dict[str, Importance]:
    found = shuffle_columns(study).importance
    return {name: found[name,] for name in study.fitted.columns}


def measure_shuffling(study: Study) -> Shuffling:
    return shuffle_columns(study).how


@once
def shuffled_rows(study: Study) -> Scored:
    """The test rows, or a sample of them."""
    scored = study.scored
    most = int(np.clip(_CELLS // max(1, len(study.inputs) * scored.actual[0].size), _FEWEST_ROWS, _MOST_ROWS))
    if len(scored.rows) <= most:
        return scored
    kept = study.sampler.draw(np.arange(len(scored.rows)), most, "importance")
    rows, resampler = scored.rows[kept], scored.resampler.within(kept)
    return Scored(rows, scored.actual[kept], scored.predicted[kept], study.weights(rows), resampler)


@once
def shuffle_columns(study: Study) -> Shuffled:
    model, test, settings = study.fitted, shuffled_rows(study), study.settings
    study.task.need("probabilities")
    if not model.columns:
        raise CannotMeasureError("The model reads no columns.")
    if not _varies(test.actual, test.weights):
        raise CannotMeasureError("The target is the same in every test row.")
    sets = list(dict.fromkeys([*((name,) for name in model.columns), *related_columns(study)]))
    work = partial(
        shuffled_losses,
        model,
        test.rows,
        test.actual,
        test.weights,
        repeats=settings.repeats,
        seed=settings.seed,
    )
    if study.spread:
        # Every column gets the same shuffles, so the workers can share the columns out.
        parts = study.spread(work, [sets[at : at + _SETS_A_TASK] for at in range(0, len(sets), _SETS_A_TASK)])
        by_repeat, by_row, paths = zip(*parts, strict=True)
        losses = ShuffledLosses(np.concatenate(by_repeat), np.concatenate(by_row), paths[0])
    else:
        losses = work(sets)
    if unusable := [s[0] for s, loss in zip(sets, losses.by_repeat, strict=True) if np.isnan(loss.sum())]:
        raise CannotMeasureError(f"Some predictions are missing when {words.listing(unusable)} is shuffled.")
    drops = _drops(losses.by_repeat, test.actual, test.errors, test.weights)
    train_rows, on_train = _on_training_rows(study, sets)
    importance = {}
    for columns, drop, by_row, train in zip(sets, drops, losses.by_row, on_train, strict=True):
        low, high = _interval(study, columns, drop, by_row)
        importance[columns] = Importance(mean=drop.mean(), std=drop.std(), low=low, high=high, train=train)
    how = Shuffling(path=losses.path, rows=len(test.rows), train_rows=train_rows, repeats=settings.repeats)
    return Shuffled(importance, how)


def _varies(actual: Floats, weights: Floats | None) -> bool:
    counted = actual if weights is None else actual[weights > 0]
    return bool(len(counted) and np.ptp(counted, axis=0).any())


def _drops(losses: Floats, actual: Floats, errors: Floats, weights: Floats | None) -> Floats:
    return (losses - weighted.mean(squares(errors), weights)) / spread(actual, weights)


def _interval(
    study: Study, columns: Columns, drops: Floats, by_row: Floats
) -> tuple[float, float] | tuple[None, None]:
    """A row moves the importance in three ways: by its own loss, as a donor, and through the target's variance."""
    test, found = shuffled_rows(study), local_effects(study)
    mean, variance = float(drops.mean()), spread(test.actual, test.weights)
    values = {name: study.table.numbers(name)[test.rows] for name in columns}
    as_donor, deviations = np.zeros((2, len(test.rows)))
    for at, (actual, errors) in enumerate(
        zip(as_columns(test.actual).T, as_columns(test.errors).T, strict=True)
    ):
        # What a row's values do to the rows that receive them, as far as the columns act on their own.
        given = np.sum([found[name][at].at(values[name]) for name in columns], axis=0)
        given -= weighted.mean(given, test.weights)
        as_donor += given * (given - 2 * weighted.mean(errors, test.weights))
        deviations += (actual - weighted.mean(actual, test.weights)) ** 2
    influence = (by_row - test.squares + as_donor - mean * deviations) / variance
    centre, low, high = test.resampler.mean(influence)
    if low is None or high is None:
        return None, None
    return mean + low - centre, mean + high - centre


def _on_training_rows(study: Study, sets: list[Columns]) -> tuple[int, list[float | None]]:
    model, settings = study.fitted, study.settings
    if isinstance(model, OutOfFold):
        model = model.models[-1]  # the one that saw `split.train`
    rows: Ints = study.sampler.draw(study.split.train, _TRAIN_ROWS, "training importance")
    errors = study.actual[rows] - model.predict(rows) if len(rows) else np.empty(0)
    rows, errors = rows[are_known(errors)], errors[are_known(errors)]
    actual, weights = study.actual[rows], study.weights(rows)
    if not _varies(actual, weights):
        return 0, [None] * len(sets)
    repeats = min(settings.repeats, _TRAIN_REPEATS)
    losses = shuffled_losses(model, rows, actual, weights, sets, repeats, settings.seed).by_repeat
    drops = _drops(losses, actual, errors, weights).mean(axis=1)
    return len(rows), [float(drop) if np.isfinite(drop) else None for drop in drops]
