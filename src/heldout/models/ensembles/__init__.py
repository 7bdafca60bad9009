"""Tree ensembles as flat arrays, which predict many shuffles in one walk down each tree.

read_ensemble(estimator, data) -> (Ensemble, matrix) | None
Ensemble.predict(matrix) -> predictions
Ensemble.shuffled_rows(matrix, orders, column_sets, threads) -> (row slice, (sets, repeats, rows))...
Ensemble.shuffled(matrix, orders, column_sets, threads) -> (set, first repeat, (repeats, rows))...
is_compiled() -> bool

`shuffled_rows` is the faster on long tables: use it unless a score needs all rows at once.
"""

from heldout.models.ensembles.ensemble import Ensemble, is_compiled
from heldout.models.ensembles.read import read_ensemble

__all__ = ["Ensemble", "is_compiled", "read_ensemble"]
