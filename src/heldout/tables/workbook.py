"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from typing import TYPE_CHECKING

import polars as pl

from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, counted, listed, matching
from heldout.tables.layout import HEAD_ROWS, find_layout
from heldout.tables.tidy import tidied

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_workbook(data: bytes, source: str, reading: Reading, target: str | None) -> Cells:
    import fastexcel

    if data.startswith(b"PK"):
        _check_size(data, source)
    try:
        book = fastexcel.read_excel(data)
        sheet = _chosen_sheet(book, reading.sheet, target, source)
        grids = _grids(book, sheet)
    except fastexcel.FastExcelError as error:
        raise HeldoutError(
            f"{source} cannot be opened as a workbook ({str(error).splitlines()[0]}). "
            "Save it again without a password, or as CSV."
        ) from None
    head = [
        (row, [(cell or "").strip() for cell in cells])
        for row, cells in enumerate(grids[0].head(HEAD_ROWS).rows(), 1)
    ]
    layout = find_layout(head, reading, target, source, "row", None)
    body = pl.DataFrame(list(map(_column, *(grid.slice(layout.first_line - 1) for grid in grids))))
    others = [name for name in book.sheet_names if name != sheet]
    header = f"its header in row {layout.header_line}" if layout.header_line else "no header"
    note = f"Read the sheet '{sheet}' with {header}"
    note += f"; `sheet` can choose {listed(others)}." if others and not reading.sheet else "."
    return tidied(Cells(body, counted("row", body.height, layout.first_line), source, (note,)), layout)


def _chosen_sheet(book: "ExcelReader", wanted: str | None, target: str | None, source: str) -> str:
    """The sheet asked for, or else the first visible one that names the target, or holds a table."""
    names = book.sheet_names
    if wanted is not None:
        if found := matching(wanted, names):
            return found
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise HeldoutError(
            f"`sheet` is '{wanted}', which {source} does not have. {suggestion(wanted, names)}"
        )

    def promise(name: str) -> tuple[bool, bool, bool, bool]:
        sheet = book.load_sheet(name, header_row=None, n_rows=30, dtypes="string")
        rows = sheet.to_polars().rows()
        has_target = any(matching(target, filter(None, cells)) for cells in rows)
        return sheet.visible == "visible", has_target, min(sheet.width, sheet.height - 1) > 1, bool(rows)

    return max(names, key=promise) if len(names) > 1 else names[0]


def _grids(book: "ExcelReader", sheet: str) -> list[pl.DataFrame]:
    """The sheet from row 1: as text, as numbers, and as truth values, which text cells do not have."""
    return [
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float", "boolean")
    ]


def _column(text: pl.Series, number: pl.Series, truth: pl.Series) -> pl.Series:
    """Numbers if every cell is one, or else text. The library's own text keeps only nine decimals."""
    was_number = (truth.is_not_null() & ~text.is_in(["true", "false"])).fill_null(False)
    if text.count() and was_number.sum() == text.count():
        whole = number.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(number).all() else number
    # A fourth decimal shows that the point of 1.234 is no thousands mark.
    return as_text(number).str.replace(r"^-?[1-9]\d{0,2}\.\d{3}$", "${0}0").zip_with(was_number, text)


def _check_size(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_expansion(sum(member.file_size for member in archive.infolist()), len(data), source)
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                # A sheet is held as a full rectangle, so one stray cell far away could exhaust memory.
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)
                if stated and _area(stated) <= limits.SHEET_CELLS:
                    continue
                filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', start + sheet.read())
            if _area(filled) > limits.SHEET_CELLS:
                raise HeldoutError(
                    f"A sheet of {source} spans {_area(filled):,} cells, and the limit is "
                    f"{limits.SHEET_CELLS:,}. Delete stray cells far from the table, or save it as CSV."
                )


def _area(references: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in references), key=lambda column: (len(column), column), default=b"")
    width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in references), default=0)
