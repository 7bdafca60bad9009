"""Sizes beyond which input is refused. docs/input.md states them."""

from heldout.schema.exceptions import HeldoutError

COLUMNS = 20_000
CELL_CHARACTERS = 1_000_000
SHEET_CELLS = 50_000_000
JSON_DEPTH = 64
EXPANDED_BYTES = 4_000_000_000
EXPANSION_RATIO = 200
ALWAYS_EXPANDED_BYTES = 100_000_000


def check_columns(count: int, source: str) -> None:
    if count > COLUMNS:
        raise HeldoutError(
            f"{source} has {count:,} columns, and the limit is {COLUMNS:,}. Keep only those that matter."
        )


def expansion_limit(packed: int) -> int:
    return min(EXPANDED_BYTES, max(ALWAYS_EXPANDED_BYTES, EXPANSION_RATIO * packed))


def check_expansion(expanded: int, packed: int, source: str) -> None:
    if expanded > expansion_limit(packed):
        raise HeldoutError(
            f"{source} expands to more than {expansion_limit(packed) // 10**6:,} MB, the limit for a "
            "compressed file of its size. Give it as an uncompressed CSV or as Parquet."
        )


def long_cell(source: str, place: str) -> HeldoutError:
    return HeldoutError(
        f"{source}, {place}: a cell is longer than the limit of {CELL_CHARACTERS:,} characters. "
        "Shorten it, or close its quotation mark."
    )
