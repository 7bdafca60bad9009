"""How people and programs write that a value is missing."""

import polars as pl

_SHEET_ERRORS = "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT!"

# Missing in any column. Case matters here: Nan and Null are also names.
ALWAYS = frozenset(["", *_SHEET_ERRORS.split(), "?", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N"])

# Missing among numbers or dates, in any case. In a category, NA may be Namibia and None a kind of garage.
AMONG_NUMBERS = frozenset(
    [marker.lower() for marker in ALWAYS]
    + ["na", "n/a", "n.a.", "n.a", "none", "nil", "missing", "unknown", "undefined", "(null)", "(blank)"]
    + ["-", "--", "---", "–", "—", ".", "..", "...", "-nan"]
)


def without_markers(text: pl.Series) -> pl.Series:
    return blanked(text, text.str.to_lowercase().is_in(AMONG_NUMBERS))


def blanked(column: pl.Series, where: pl.Series) -> pl.Series:
    return column.set(where.fill_null(False), None) if where.any() else column
