"""Where the test rows lie, against the training rows."""

from heldout.schema.base import Record


class Neighbours(Record):
    columns: tuple[str, str]
    declared: bool
    area: float  # the side of a square, in the columns' units
    areas: int  # that hold a row
    km: float | None = None  # that side from north to south, if the columns could be degrees
    is_in_degrees: bool = False  # by their names
    shared: float  # the share of test rows whose area holds a training row
    is_apart: bool  # the test rows lie about as far from the training rows as in unseen areas
