"""Which rows are the same thing. A grouping gives, for each row, the lowest row number of its group."""

from heldout.match.copies import copy_groups
from heldout.match.groups import identical_groups
from heldout.match.near import near_groups
from heldout.match.twins import twin_groups

__all__ = ["copy_groups", "identical_groups", "near_groups", "twin_groups"]
