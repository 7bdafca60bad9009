"""Tree ensembles as flat arrays, which predict many shuffles at once.

read_ensembles(estimator, data) -> Reading(members, matrix, link) | None
Ensemble.predict(matrix, column_sets, threads) -> predictions
Ensemble.shuffled_rows(matrix, orders, column_sets, threads) -> (row slice, (sets, repeats, rows))...
Ensemble.is_compiled(column_sets) -> bool

`box_kernel` serves small trees with one column shuffled at a time, and `kernel` serves all else.
"""

from heldout.importance.ensembles.ensemble import Ensemble
from heldout.importance.ensembles.read import read_ensembles

__all__ = ["Ensemble", "read_ensembles"]
