"""The inputs and the prediction as a matrix for the forests, and which inputs matter."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, as_series
from heldout.monitoring.forests import learn
from heldout.monitoring.watch import Watch

_COMMON_LEVEL = 0.03
_MOST_FLAGS = 8
_FOLDS = 5
_FARTHEST = 1e30  # forests read float32
_SURROGATE_TREES = 15
_MOST_CLASSES = 12


class Features(NamedTuple):
    matrix: Floats
    columns: list[str | None]  # that each feature is from; None for the prediction

    def shares_by_column(self, importances: Floats) -> dict[str, float]:
        shares: dict[str, float] = {}
        for name, importance in zip(self.columns, importances, strict=False):
            if name is not None:
                shares[name] = shares.get(name, 0) + float(importance)
        return shares


def features_of(watch: Watch, rows: Ints, known: int) -> Features:
    """The first rows are `known`: the forests will learn from them."""
    predicted = watch.predicted[rows]
    found = [(name, each) for name in watch.inputs for each in _encoded(watch, name, rows, known)]
    own = [
        *as_columns(predicted).T[:_MOST_CLASSES],
        *([predicted.max(axis=1)] if predicted.ndim == 2 else []),
    ]
    matrix = np.empty((len(rows), len(found) + len(own)), np.float32)
    for at, values in enumerate([*(each for _, each in found), *own]):
        # In a column of large numbers, float32 would lose the digits that vary.
        filled = values[:known][~np.isnan(values[:known])]
        matrix[:, at] = (values - (np.median(filled) if len(filled) else 0)).clip(-_FARTHEST, _FARTHEST)
    return Features(matrix, [*(name for name, _ in found), *[None] * len(own)])  # type: ignore[arg-type]


def _encoded(watch: Watch, name: str, rows: Ints, known: int) -> Iterator[Floats]:
    """A level stands at its mean prediction, which needs no label. Common ones get a flag too."""
    values = watch.both.table.numbers(name)[rows]
    if watch.both.table.types[name] == "number":
        yield values
        return
    codes = np.nan_to_num(values + 1).astype(np.int64)
    predicted, counts = (
        as_series(watch.predicted[rows[:known]]),
        np.bincount(codes[:known], minlength=codes.max() + 1),
    )
    # From the other folds, or a rare level would give its own rows' predictions away.
    cells = codes * _FOLDS + np.random.default_rng(0).integers(_FOLDS, size=len(rows))
    totals, sizes = (
        np.bincount(cells[:known], each, _FOLDS * len(counts)).reshape(-1, _FOLDS)
        for each in (predicted - predicted.mean(), None)
    )
    yield ((totals.sum(axis=1)[:, None] - totals) / (counts[:, None] - sizes + 1)).ravel()[cells]
    common = [
        code
        for code in np.argsort(-counts, kind="stable")[:_MOST_FLAGS]
        if counts[code] >= _COMMON_LEVEL * known
    ]
    yield from ((codes == code).astype(np.float64) for code in common if np.count_nonzero(counts) > 2)


def bearing_on_predictions(watch: Watch) -> dict[str, float]:
    """Each input's share in a forest that imitates the predictions, beyond what noise gets. It needs no model."""
    if not watch.inputs:
        return {}
    features = features_of(watch, watch.old, len(watch.old))
    noise = np.random.default_rng(0).random(len(watch.old), np.float32)
    inputs = np.column_stack([features.matrix[:, : features.columns.index(None)], noise])
    imitation = learn(
        inputs,
        as_series(watch.predicted[watch.old]),
        watch.both.settings.seed,
        trees=_SURROGATE_TREES,
        is_exact=True,
    )
    shares = features.shares_by_column(imitation.importances)
    return {name: share - float(imitation.importances[-1]) for name, share in shares.items()}
