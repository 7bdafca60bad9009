"""How people and programs write that a value is missing."""

from collections.abc import Sequence

import polars as pl

_SHEET_ERRORS = "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT!"

# Missing in any column. Case matters here: Nan and Null are also names.
ALWAYS = frozenset(["", *_SHEET_ERRORS.split(), "?", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N"])

# Missing among a target's classes too, in any case.
NOT_AVAILABLE = ("na", "n/a", "n.a.", "n.a")

# Missing among numbers or dates, in any case. In a category, NA may be Namibia and None a kind of garage.
AMONG_NUMBERS = frozenset(
    [marker.lower() for marker in ALWAYS]
    + [*NOT_AVAILABLE, "none", "nil", "missing", "unknown", "undefined", "(null)", "(blank)"]
    + ["-", "--", "---", "–", "—", ".", "..", "...", "-nan"]
)


def without_markers(text: pl.Series) -> pl.Series:
    return blanked(text, text.str.to_lowercase().is_in(AMONG_NUMBERS))


def is_among(marker: str, found: Sequence[str]) -> bool:
    """As it is written, or as a number by its value."""
    texts = pl.Series([marker.strip(), *found])
    numbers = texts.cast(pl.Float64, strict=False)
    return texts[0] in texts[1:] or (numbers[0] is not None and numbers[0] in numbers[1:])


def blanked(column: pl.Series, where: pl.Series) -> pl.Series:
    return column.set(where.fill_null(False), None) if where.any() else column
