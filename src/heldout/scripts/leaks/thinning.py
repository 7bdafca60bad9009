"""A common class that the script cut down by hand before the split."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.damage import damage_from
from heldout.scripts.leaks.columns import columns_at
from heldout.scripts.leaks.pool import Pool
from heldout.scripts.score import Damage
from heldout.scripts.values import Array, array_of, is_numeric, joined

_EVEN = 1.15  # the commonest class's rows over the rarest's
_UNEVEN = 1.5
_ROWS_SCORED = 20_000


class Thinning(NamedTuple):
    read_rows: int
    shares: dict[object, float]  # of each class, as it was read


def thinning(pool: Pool) -> Thinning | None:
    """If classes that were read uneven are even, in the test too. A filter on the inputs seldom does that."""
    case = pool.case
    trial = case.evaluation.trials[0]
    if not case.evaluation.is_classification or pool.target.ndim > 1:
        return None
    actual = array_of(trial.actual.data)
    # A model may learn codes and be scored on words. Then the test rows stand for all.
    is_coded = is_numeric(actual) != is_numeric(array_of(trial.train_target.data))
    classes, counts = np.unique(actual if is_coded else pool.target, return_counts=True)
    origins = case.lineage.origins(trial.test, trial.actual)
    if counts.max() > _EVEN * counts.min() or origins is None or (origins.rows < 0).any():
        return None
    try:
        column = case.lineage.target_column(origins, trial.actual)
    except CannotMeasureError:
        return None
    read = origins.read
    if column is None and read.target:
        labels = array_of(read.target.data).astype(str)
    else:
        names = list(getattr(read.table.data, "columns", ()))
        labels = array_of(columns_at(read.table.data, [names.index(column) if names else column])).astype(str)
    sources = [np.unique(labels[origins.rows[actual == each]]) for each in classes]
    if any(len(source) != 1 for source in sources):
        return None
    had = np.array([(labels == source[0]).sum() for source in sources])
    shares, tested = had / had.sum(), _shares(actual, classes)
    is_even = np.abs(tested - counts / counts.sum()).sum() < np.abs(tested - shares).sum()
    if not is_even or had.max() < _UNEVEN * had.min() or (counts > had).any():
        return None
    return Thinning(int(had.sum()), dict(zip(classes, shares, strict=True)))


def at_true_shares(case: Case, found: Thinning) -> Damage:
    """The script's own predictions, with each class's rows repeated to its true share."""
    evaluation = case.evaluation
    actual = joined([trial.actual.data for trial in evaluation.trials])
    predicted = joined([trial.predicted for trial in evaluation.trials])
    draws = np.random.default_rng(case.settings.seed)
    rows = np.concatenate(
        [
            np.resize(draws.permutation(np.flatnonzero(actual == each)), max(1, round(share * _ROWS_SCORED)))
            for each, share in found.shares.items()
        ]
    )
    honest = float(evaluation.function(actual[rows], predicted[rows]))
    gain = (evaluation.reported - honest) * (1 if evaluation.higher_is_better else -1)
    return damage_from(evaluation, honest, gain, None, is_bound=False)


def _shares(values: Array, classes: Array) -> Floats:
    return np.array([np.mean(values == each) for each in classes])
