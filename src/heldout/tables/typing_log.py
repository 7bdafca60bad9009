"""What is known and what has been decided while the columns of one source are typed."""

import polars as pl

from heldout._arrays import Bools
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables.cells import Cells, as_text, listed, matching, quoted
from heldout.tables.clock import Clock
from heldout.tables.markers import is_among


class TypingLog:
    def __init__(self, cells: Cells, reading: Reading, target: str | None, time: str | None) -> None:
        self.cells, self.reading = cells, reading
        self.target, self.time = (matching(name, cells.frame.columns) for name in (target, time))
        self.name = ""  # of the column at hand
        self.decisions: list[tuple[str, str]] = []
        self.infinite: dict[str, Bools] = {}
        self.clocks: dict[str, Clock] = {}
        self.dated_numbers: dict[str, pl.Series] = {}
        self.used: set[str] = set()  # the settings that had a say, and the markers of `missing`

    def decide(self, decision: str) -> None:
        self.decisions.append((self.name, decision))

    def example(self, text: pl.Series, where: pl.Series) -> str:
        row = where.arg_true()[0]
        return f"{revealed(quoted(text[row]))} on {self.cells.places.describe(row)}"

    def refusal(self, text: pl.Series, where: pl.Series, problem: str) -> HeldoutError:
        found = f"The column '{self.name}' of {self.cells.source} has {self.example(text, where)}"
        return HeldoutError(f"{found}, which {problem}.")

    def note_markers(self, text: pl.Series, missing: pl.Series) -> None:
        if missing.any():
            markers = as_text(text.filter(missing).unique().sort()).to_list()
            self.decide(f"Read {revealed(listed(markers))} as missing")
            self.used.update(
                f"missing {marker}" for marker in self.reading.missing if is_among(marker, markers)
            )
