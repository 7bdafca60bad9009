"""Each column's own part in the predictions, by accumulated local effects.

A row is only moved to nearby values of a column, so the model is not asked about rows that cannot exist.
The method is from Apley and Zhu (2020), Visualizing the effects of predictor variables in black box
supervised learning models.
"""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.models.batches import moved_predictions

_BINS = 20
_FEWEST_ROWS, _MOST_ROWS = 200, 1500
_CELLS = 40_000_000  # rows times columns squared: each column's what-ifs carry every other column


@dataclass(frozen=True)
class LocalEffect:
    """A column's effect on some rows, measured from the average row."""

    values: Floats  # ascending; for a category, codes, with -1 for missing
    effects: Floats
    is_ordered: bool
    coefficient: float | None = None

    def at(self, values: Floats) -> Floats:
        """The effect of any values of the column; none for a missing number or an unseen level."""
        if not len(self.values):
            return np.zeros(len(values))
        if self.coefficient is not None:
            return np.nan_to_num(self.coefficient * (values - float(self.values.mean())))
        if self.is_ordered:
            return np.nan_to_num(np.interp(values, self.values, self.effects))
        codes = _codes(values)
        nearest = np.searchsorted(self.values, codes).clip(max=len(self.values) - 1)
        return np.where(self.values[nearest] == codes, self.effects[nearest], 0.0)


@once
def local_effects(study: Study) -> dict[str, list[LocalEffect]]:
    """A column has one effect, or with three classes or more, one on each class."""
    model, split = study.fitted, study.split
    study.task.need("probabilities")
    # With folds, the model answers only for rows that some fold held out.
    pool = split.train if len(split.train) and len(split.folds) == 1 else split.test
    most = int(np.clip(_CELLS // max(1, len(model.columns)) ** 2, _FEWEST_ROWS, _MOST_ROWS))
    rows = study.sampler.draw(pool, most, "tracing effects")
    slopes = model.slopes() or {}
    values = {name: study.table.numbers(name)[rows] for name in model.columns}
    is_ordered = {name: study.table.types[name] in ("number", "time") for name in model.columns}
    moves = {
        name: _to_bin_edges(column) if is_ordered[name] else _to_commonest(column)
        for name, column in values.items()
        if name not in slopes
    }
    before = model.predict(rows) if moves else np.empty(0)
    donors = {name: rows[move] for name, move in moves.items()}
    found = {
        name: [_in_order(values[name], slopes[name] * values[name], is_ordered[name], slopes[name])]
        for name in values
        if name in slopes
    }
    for name, after in moved_predictions(model, rows, donors):
        column = values[name]
        by_class = np.moveaxis(after.reshape(*moves[name].shape, -1) - as_columns(before), 2, 0)
        if is_ordered[name]:
            effects = [_accumulated(column, column[moves[name][0]], changes) for changes in by_class]
        else:
            column, effects = _codes(column), [-changes[0] for changes in by_class]
        found[name] = [_in_order(column, each, is_ordered[name], None) for each in effects]
    return {name: found[name] for name in values}


def _codes(values: Floats) -> Floats:
    return np.nan_to_num(values, nan=-1)


def _to_bin_edges(values: Floats) -> Ints:
    """For each row, a row at the lower and one at the upper edge of its bin. Missing values stay."""
    known = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    distinct, holders = np.unique(values[known], return_index=True)
    own = np.arange(len(values))
    if len(distinct) < 2:
        return np.stack([own, own])
    edges = known[holders]
    if len(distinct) > _BINS + 1:
        edges = known[np.linspace(0, len(known) - 1, _BINS + 1).astype(np.int64)]
        edges = edges[np.unique(values[edges], return_index=True)[1]]
    upper = np.searchsorted(values[edges], values).clip(1, len(edges) - 1)
    return np.where(np.isnan(values), own, np.stack([edges[upper - 1], edges[upper]]))


def _to_commonest(values: Floats) -> Ints:
    """Levels have no neighbours, so each is set against the commonest."""
    _, holders, counts = np.unique(_codes(values), return_index=True, return_counts=True)
    return np.full((1, len(values)), holders[counts.argmax()])


def _accumulated(values: Floats, lower_edges: Floats, changes: Floats) -> Floats:
    """The mean steps across all lower bins, and then the row's own way up from its bin's lower edge."""
    to_lower, to_upper = changes
    known = np.isfinite(values + to_lower + to_upper)
    bins = np.unique(lower_edges[known], return_inverse=True)[1]
    steps = np.bincount(bins, (to_upper - to_lower)[known]) / np.bincount(bins)
    effects = np.full(len(values), np.nan)
    effects[known] = (np.cumsum(steps) - steps)[bins] - to_lower[known]
    return effects


def _in_order(values: Floats, effects: Floats, is_ordered: bool, coefficient: float | None) -> LocalEffect:
    """Rows in the order of their values, where equal values share their mean effect."""
    known = np.isfinite(effects)
    distinct, which, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    effects = np.repeat(np.bincount(which, effects[known]) / counts, counts)
    centre = effects.mean() if len(effects) else 0.0
    return LocalEffect(np.repeat(distinct, counts), effects - centre, is_ordered, coefficient)
