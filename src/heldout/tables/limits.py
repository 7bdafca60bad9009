"""Sizes beyond which input is refused. docs/input.md states them."""

from heldout.schema.exceptions import HeldoutError

COLUMNS = 20_000
CELL_CHARACTERS = 1_000_000
SHEET_CELLS = 50_000_000
ALWAYS_SHEET_COLUMNS = 1_000
JSON_DEPTH = 64
EXPANDED_BYTES = 4_000_000_000
EXPANSION_RATIO = 200
ALWAYS_EXPANDED_BYTES = 100_000_000
# A cell costs tens of bytes in memory, however few it takes in the file.
ALWAYS_CELLS = 3_000_000
CELLS_A_BYTE = 20
CELLS_A_VALUE = 100
ALWAYS_TYPED_CELLS = 20_000_000
TYPED_CELLS_A_BYTE = 500
TEXT_BYTES_A_CELL = 8


def check_columns(count: int, source: str) -> None:
    if count > COLUMNS:
        raise HeldoutError(
            f"{source} has {count:,} columns, and the limit is {COLUMNS:,}. Keep only those that matter."
        )


def expansion_limit(packed: int) -> int:
    return max(ALWAYS_EXPANDED_BYTES, EXPANSION_RATIO * packed)


def check_expansion(expanded: int, most: int, source: str) -> None:
    if expanded > most:
        raise HeldoutError(
            f"{source} expands to more than {most // 10**6:,} MB, the limit for a "
            "compressed file of its size. Give it uncompressed, or as Parquet."
        )


def check_cells(cells: int, file_bytes: int, source: str) -> None:
    """For text, in which an empty line counts as a row."""
    if cells > (most := max(ALWAYS_CELLS, CELLS_A_BYTE * file_bytes)):
        raise HeldoutError(
            f"{source} spans more than {most:,} cells, the limit for a file of its size. "
            "Take out its empty lines, or give it uncompressed."
        )


def typed_cell_limit(file_bytes: int) -> int:
    return max(ALWAYS_TYPED_CELLS, TYPED_CELLS_A_BYTE * file_bytes)


def check_typed_cells(cells: int, file_bytes: int, source: str) -> None:
    if cells > (most := typed_cell_limit(file_bytes)):
        raise HeldoutError(
            f"{source} has {cells:,} cells or more, and the limit for a file of its size is {most:,}. "
            "Load it in Python, and pass the frame."
        )


def check_typed_text(text_bytes: int, file_bytes: int, source: str) -> None:
    if text_bytes > (most := TEXT_BYTES_A_CELL * typed_cell_limit(file_bytes)):
        raise HeldoutError(
            f"{source} has {text_bytes // 10**6:,} MB of text, and the limit for a file of its size is "
            f"{most // 10**6:,} MB. Leave out the column that repeats a long text."
        )


def is_too_sparse(cells: int, values: int) -> bool:
    return cells > max(ALWAYS_CELLS, CELLS_A_VALUE * values)


def long_cell(source: str, place: str) -> HeldoutError:
    return HeldoutError(
        f"{source}, {place}: a cell is longer than the limit of {CELL_CHARACTERS:,} characters. "
        "Shorten it, or close its quotation mark."
    )
