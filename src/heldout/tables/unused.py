"""Settings for reading that turned out to have no effect."""

from collections.abc import Collection

from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables.cells import Cells, quoted

_WHY = {
    "date_format": "no column's dates are written that way",
    "decimal": "no numbers are stored as text",
    "separator": "the data is not delimited text",
    "sheet": "the data is not a workbook",
    "header_line": "the data names its own columns",
    "names": "the data names its own columns",
}


def used_by_source(cells: Cells) -> frozenset[str]:
    """The settings that have a say in reading such a source."""
    if cells.separator:
        return frozenset({"separator", "header_line", "names", "decimal"})
    return frozenset(() if cells.has_schema else {"sheet", "header_line", "names"})


def unused_reading(reading: Reading, used: Collection[str]) -> list[str]:
    notes = [
        f"`{setting}` had no effect: {why}."
        for setting, why in _WHY.items()
        if getattr(reading, setting) and setting not in used
    ]
    return notes + [
        f"`missing` {revealed(quoted(marker))} had no effect: no cell holds it."
        for marker in reading.missing
        if marker.strip() and f"missing {marker}" not in used
    ]
