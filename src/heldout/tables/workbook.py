"""Excel and OpenDocument workbooks."""

import io
import zipfile
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import polars as pl

from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, counted, listed, matching
from heldout.tables.layout import HEAD_ROWS, find_layout
from heldout.tables.packing import ZIP
from heldout.tables.sheet_extent import Extent, ods_extents, xls_extents, xlsb_extents, xlsx_extent
from heldout.tables.tidy import tidied

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_ODS_CONTENT = "content.xml"
_XLSB_BOOK = "xl/workbook.bin"


def read_workbook(data: bytes, source: str, reading: Reading, target: str | None) -> Cells:
    import fastexcel

    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
    try:
        if archive:
            _check_archive(archive, len(data), source)
        else:
            for extent in xls_extents(data):
                _check_extent(extent, f"A sheet of {source}")
        book = fastexcel.read_excel(data)
        names = [_named_sheet(book, reading.sheet, source)] if reading.sheet is not None else book.sheet_names
        promises = {}
        for name in names:
            if archive and {_ODS_CONTENT, _XLSB_BOOK}.isdisjoint(archive.namelist()):
                _check_extent(extent := xlsx_extent(archive, name), f"The sheet '{name}' of {source}")
                limits.check_expansion(extent.shared_text, limits.expansion_limit(len(data)), source)
            promises[name] = _promise(book, target, name) if len(names) > 1 else ()
            if all(promises[name]):
                break  # so the later sheets need not fit in memory
        sheet = max(promises, key=promises.__getitem__)
        grids = _grids(book, sheet)
    except (fastexcel.FastExcelError, ExpatError, ParseError, KeyError) as error:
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
    cells = Cells(body, counted("row", body.height, layout.first_line), source, (note,))
    return tidied(cells, layout, target)


def _named_sheet(book: "ExcelReader", wanted: str, source: str) -> str:
    names = book.sheet_names
    if found := matching(wanted, names):
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise HeldoutError(f"`sheet` is '{wanted}', which {source} does not have. {suggestion(wanted, names)}")


def _promise(book: "ExcelReader", target: str | None, name: str) -> tuple[bool, ...]:
    """Highest for a visible sheet that names the target, or else holds a table."""
    sheet = book.load_sheet(name, header_row=None, n_rows=30, dtypes="string")
    rows = sheet.to_polars().rows()
    has_target = target is None or any(matching(target, filter(None, cells)) for cells in rows)
    return sheet.visible == "visible", has_target, min(sheet.width, sheet.height - 1) > 1, bool(rows)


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


def _check_archive(archive: zipfile.ZipFile, file_bytes: int, source: str) -> None:
    most = min(limits.EXPANDED_BYTES, limits.expansion_limit(file_bytes))
    limits.check_expansion(sum(member.file_size for member in archive.infolist()), most, source)
    if _XLSB_BOOK in archive.namelist():
        for extent in xlsb_extents(archive):
            _check_extent(extent, f"A sheet of {source}")
    # Every sheet of an OpenDocument file is loaded as it is opened.
    if _ODS_CONTENT in archive.namelist():
        for name, extent in ods_extents(archive).items():
            _check_extent(extent, f"The sheet '{name}' of {source}")


def _check_extent(extent: Extent, sheet: str) -> None:
    cells = extent.rows * extent.columns
    if extent.filled > limits.SHEET_CELLS:
        raise HeldoutError(f"{sheet} has over {limits.SHEET_CELLS:,} cells. Save it as CSV.")
    too_wide = extent.columns > max(limits.ALWAYS_SHEET_COLUMNS, extent.filled)
    if too_wide or cells > limits.SHEET_CELLS or limits.is_too_sparse(cells, extent.filled):
        raise HeldoutError(
            f"{sheet} reaches to row {extent.rows:,} and column {extent.columns:,}, "
            "too far for its few values. Delete stray cells far from the table, or save it as CSV."
        )
