"""Which rows are which, from their values alone."""

from heldout.scripts.rows.data import as_matrix, as_vector, take_rows
from heldout.scripts.rows.lineage import Lineage
from heldout.scripts.rows.origins import Origins

__all__ = ["Lineage", "Origins", "as_matrix", "as_vector", "take_rows"]
