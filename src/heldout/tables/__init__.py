"""Files and frames in, one typed table out."""

from heldout.tables.cells import Cells
from heldout.tables.folders import input_files
from heldout.tables.read import read_cells, read_table
from heldout.tables.stacking import stack
from heldout.tables.table import Native, Places, Table, fold_name

__all__ = [
    "Cells",
    "Native",
    "Places",
    "Table",
    "fold_name",
    "input_files",
    "read_cells",
    "read_table",
    "stack",
]
