"""Tree ensembles as flat arrays, which predict many shuffles at once.

read_ensembles(estimator, data) -> Reading(members, matrix, link) | None
Ensemble.predict(matrix, column_sets, threads) -> predictions
Ensemble.shuffled_rows(matrix, orders, column_sets, threads) -> (row slice, (sets, repeats, rows))...
Ensemble.is_compiled(column_sets), Ensemble.has_boxes(column_sets) -> bool

`box_kernel` serves small trees with one column shuffled at a time, and `kernel` serves all else.
`box_arrays` stands in for `box_kernel` where loading Numba would take longer than the job.
"""

from heldout.importance.ensembles.ensemble import Ensemble
from heldout.importance.ensembles.read import read_ensembles

__all__ = ["Ensemble", "read_ensembles"]
