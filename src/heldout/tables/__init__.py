"""Files and frames in, one typed table out."""

from heldout.tables.read import input_files, read_table, stack
from heldout.tables.table import Native, Places, Table, fold_name

__all__ = ["Native", "Places", "Table", "fold_name", "input_files", "read_table", "stack"]
