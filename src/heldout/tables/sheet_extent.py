"""How far a workbook's sheets reach, found without loading them.

The reader holds a sheet as a full rectangle, and ends the process if that does not fit in memory. The size
that a sheet states may be stale, so its cells are counted.
"""

import re
import struct
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

_REFERENCE = re.compile(r"\$?([A-Za-z]*)\$?(\d*)")
# A DIMENSIONS record: the first row, the rows, the first column and the columns.
_XLS_SIZE = re.compile(rb"\x00\x02\x0e\x00..\0\0(..[\0\x01]\0.\0.[\0\x01])\0\0", re.DOTALL)
_XLS_VALUE_BYTES = 6  # at the least
# An xlsb record starts with its type and its length, each in groups of seven bits.
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}.)", re.DOTALL)
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)
_LONG_TEXT = 100  # characters; shorter ones cost little more than their cell


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    filled: int = 0
    shared_text: int = (
        0  # characters of long texts that the file holds once, and that each cell gets a copy of
    )

    def add(self, row: int, column: int, cells: int = 1) -> None:
        self.filled += cells
        if row > self.rows:
            self.rows = row
        if column > self.columns:
            self.columns = column


def xlsx_extent(archive: zipfile.ZipFile, sheet: str) -> Extent:
    extent, row, column, is_open, is_shared = Extent(), 0, 0, False, False
    long_texts = _long_texts(archive)

    def text(value: str) -> None:
        extent.shared_text += is_shared * long_texts.get(value, 0)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, is_open, is_shared
        tag = _local(tag)
        if tag == "c":
            is_open, is_shared, column = True, attributes.get("t") == "s", column + 1
            if "r" in attributes and (place := _REFERENCE.match(attributes["r"])):
                column, row = _column_number(place[1]), int(place[2] or row)
        elif tag == "row":
            row, column = int(attributes.get("r", row + 1)), 0
        elif is_open and tag in ("v", "is"):
            is_open = False
            extent.add(row, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    if long_texts:
        parser.CharacterDataHandler = text
    with _sheet_part(archive, sheet) as part:
        parser.ParseFile(part)
    return extent


def _long_texts(archive: zipfile.ZipFile) -> dict[str, int]:
    """Their lengths, by the number that a cell names them with."""
    lengths: list[int] = []
    for name in archive.namelist():
        if name.lower().replace("\\", "/") == "xl/sharedstrings.xml":
            with archive.open(name) as part:
                for _, item in ElementTree.iterparse(part):
                    if _local(item.tag) == "si":
                        lengths.append(sum(map(len, item.itertext())))
                        item.clear()
    return {str(at): length for at, length in enumerate(lengths) if length > _LONG_TEXT}


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> IO[bytes]:
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    book, links = (
        ElementTree.fromstring(archive.read(parts[name]))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entry = {entry.get("name"): entry for entry in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    target = targets[{_local(name): value for name, value in entry.items()}["id"]]
    return archive.open(parts[str(PurePosixPath("xl", target.lower().lstrip("/").removeprefix("xl/")))])


def xls_extents(data: bytes) -> list[Extent]:
    """Here the stated sizes must do. The format has too few cells for a stale one to end the process."""
    sizes = (struct.unpack("<I2xH", size) for size in _XLS_SIZE.findall(data))
    return [Extent(rows, columns, len(data) // _XLS_VALUE_BYTES) for rows, columns in sizes]


def xlsb_extents(archive: zipfile.ZipFile) -> list[Extent]:
    sheets = [name for name in archive.namelist() if re.fullmatch(r"(?i)xl/\w+sheets/[^/]+\.bin", name)]
    return [_xlsb_extent(archive.read(name)) for name in sheets]


def _xlsb_extent(sheet: bytes) -> Extent:
    extent, row, at = Extent(), 0, 0
    while record := _XLSB_RECORD.match(sheet, at):
        kind, at = _seven_bits(record[1]), record.end()
        place = int.from_bytes(sheet[at : at + 4], "little") + 1
        if kind == _XLSB_ROW:
            row = place
        elif kind in _XLSB_VALUES:
            extent.add(row, place)
        at += _seven_bits(record[2])
    return extent


@cache
def _seven_bits(groups: bytes) -> int:
    return sum((group & 0x7F) << 7 * place for place, group in enumerate(groups))


def ods_extents(archive: zipfile.ZipFile) -> dict[str, Extent]:
    """Here one element can stand for many equal rows or cells. Only the elements count as filled."""
    extents: dict[str, Extent] = {}
    extent, row, column = Extent(), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal extent, row, column
        if tag == "table:table":
            extent, row = extents.setdefault(attributes.get("table:name", ""), Extent()), 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") for name in attributes):
                extent.add(row, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open("content.xml") as part:
        parser.ParseFile(part)
    return extents


@cache
def _local(name: str) -> str:
    return re.split("[:}]", name)[-1]


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))
