"""What a leak is worth, from predictions for the same test rows that were made without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Evaluation
from heldout.scripts.score import Damage
from heldout.scripts.scoring.metrics import on_rows, quietly
from heldout.scripts.values import joined

_DRAWS = 200
_ROWS_RESAMPLED = 5000  # Larger tests are resampled in part, and the interval is narrowed to suit the whole.
_NEAR_ZERO = 0.1  # R² and the like can be so near zero that any change is a large share of them
_ROUNDING = 1e-12


def damage_of(case: Case, honest: Sequence[Any], *, is_bound: bool = False) -> Damage:
    """`honest` holds each trial's predictions, as the metric takes them. The interval is paired."""
    found = case.evaluation
    leaked = [trial.predicted for trial in found.trials]
    with quietly():
        try:
            # Folds that heldout fitted anew may not give just the reported score, if the model has no seed.
            value, flattered = found.score(honest), found.score(leaked)
        except ValueError:
            value = flattered = np.nan
        if not np.isfinite(value - flattered):
            raise CannotMeasureError(f"Without the leak, {found.metric} has no value.")
        gain = (flattered - value) * (1 if found.higher_is_better else -1)
        margins = _margins(found, leaked, honest, case.settings.seed)
    return damage_from(found, value, gain, margins, is_bound=is_bound)


def damage_from(
    found: Evaluation, honest: float, gain: float, margins: tuple[float, float] | None, *, is_bound: bool
) -> Damage:
    """`gain` is by how much the leak betters the honest score, and `margins` lead from it to its interval's ends."""

    def share(part: float, whole: float) -> float:
        # A flawless honest score has no error to take a share of.
        return float(part / max(abs(whole), abs(gain) * (abs(whole) < _ROUNDING), _ROUNDING))

    score = max(abs(honest), _NEAR_ZERO * found.higher_is_better)
    error = honest - found.perfect
    hidden = Estimate(value=share(gain, error))
    if margins:
        low, high = (share(gain + margin, error) for margin in margins)
        hidden = Estimate(value=hidden.value, low=low, high=max(hidden.value, min(high, 1)))
    return Damage(honest=honest, hidden=hidden, moved=share(gain, score), is_bound=is_bound)


def _margins(
    found: Evaluation, leaked: Sequence[Any], honest: Sequence[Any], seed: int
) -> tuple[float, float] | None:
    """Both sets of predictions are scored on the same resamples of all folds' rows."""
    actual = joined([trial.actual.data for trial in found.trials])
    first, second = joined(leaked), joined(honest)
    if np.array_equal(first, second):
        return 0.0, 0.0
    # Repeated folds test a row several times, which adds no evidence.
    distinct = min(len(actual), max(trial.train.rows + trial.test.rows for trial in found.trials))
    random = np.random.default_rng(seed)
    used = random.permutation(len(actual))[: min(distinct, _ROWS_RESAMPLED)]
    gains = np.array(
        [
            on_rows(found.function, actual, first, rows) - on_rows(found.function, actual, second, rows)
            for rows in (random.choice(used, len(used)) for _ in range(_DRAWS))
        ]
    ) * (1 if found.higher_is_better else -1)
    gains = gains[np.isfinite(gains)]
    if len(gains) < _DRAWS / 2:
        return None
    low, high = (np.quantile(gains, [0.025, 0.975]) - gains.mean()) * np.sqrt(len(used) / distinct)
    return min(float(low), 0), max(float(high), 0)
