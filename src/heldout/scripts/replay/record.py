"""What running a script again with planted answers showed."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.findings import Place
from heldout.scripts.score import Damage

# A test row's answer reaches its own inputs, the choice of columns, its prediction by some other way,
# the choice of the rows that are tested, or of the predicted rows that are scored.
Route = Literal["inputs", "columns", "fit", "rows", "scored"]


class Carrier(Record):
    column: str
    place: Place | None = None  # where it is made


class Replay(Record):
    runs: int
    target: str  # the column whose answers were changed
    planted_rows: int  # test rows that were given a false answer
    route: Route | None = None  # None if no answer got through
    place: Place | None = None
    carriers: tuple[Carrier, ...] = ()
    dropped_rows: int = 0  # left out for their answers
    damage: Damage | None = None
    notes: tuple[str, ...] = ()
