"""One table, saved in many forms, gives one result."""

import csv
import gzip
import io
import json
from datetime import date
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.schema.reading import Reading
from heldout.tables import read_cells, read_table

NAMES = ["place", "zip", "count", "price €", "day"]
TYPES = ["category", "category", "number", "number", "time"]
# Two rows that show which mark is the decimal one, and that the day comes before or after the month.
ANCHORS = [("Köln", "01234", 3, 0.25, date(2024, 1, 31)), ("Köln", "01234", -7, 1.5, date(2023, 12, 25))]
tables = st.lists(
    st.tuples(
        st.sampled_from(["NA", "São Paulo", 'the "old" port', "a, b; c", "x|y"]),
        st.sampled_from(["00042", "98765"]),
        st.none() | st.integers(-(10**7), 10**7),
        st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
        st.none() | st.dates(date(1990, 1, 1), date(2040, 1, 1)),
    ),
    min_size=1,
    max_size=12,
).flatmap(lambda rows: st.permutations(ANCHORS + rows))


def check(path, rows, **settings):
    table = read_table(path, Reading(**settings), target="price €", time="day")
    assert table.frame.columns == NAMES
    assert list(table.types.values()) == TYPES
    assert table.frame.rows() == rows
    return table


@given(
    rows=tables,
    separator=st.sampled_from(",;\t| "),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\xa0", ","), ("'", ".")]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y"]),
    marker=st.sampled_from(["", "NA", "?", "#N/A", "null"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    extras=st.sets(st.sampled_from(["title", "blank", "total", "margin", "padding", "gzip", "large"])),
)
def test_delimited_text(tmp_path, rows, separator, marks, dates, marker, line_end, encoding, quoting, extras):
    def written(value):
        if isinstance(value, int | float):
            return f"{value:,}".translate({ord(","): marks[0], ord("."): marks[1]})
        return marker if value is None else value.strftime(dates) if isinstance(value, date) else value

    lines = [[f" {name} " for name in NAMES] if "padding" in extras else NAMES]
    lines += [[written(value) for value in row] for row in rows]
    if "total" in extras:
        lines.append(["Total", "", "", written(round(sum(row[3] for row in rows), 2)), ""])
    if "blank" in extras:
        lines.insert(2, [])
    if "title" in extras:
        lines = [["Sales report"] + [""] * 4 * (separator != " "), [], *lines]
    if "margin" in extras and separator != " ":
        lines = [["", *line, ""] for line in lines]
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if separator == " " else quoting
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(lines)
    data = text.getvalue().encode(encoding)
    path = tmp_path / "table.txt"
    path.write_bytes(gzip.compress(data) if "gzip" in extras else data)
    # In so few letters, São could as well be Central European.
    settings = {"encoding": encoding} if encoding == "cp1252" else {}
    with patch("heldout.tables.delimited.LARGE_BYTES", 0 if "large" in extras else 10**9):
        table = check(path, rows, **settings)
    cells = read_cells(path, Reading(**settings))
    assert cells.separator == separator
    assert cells.frame["price €"].to_list() == [written(row[3]) for row in rows]
    assert cells.places.number.tolist() == table.places.number.tolist()


@given(rows=tables, form=st.sampled_from(["parquet", "ipc", "ipc_stream", "ndjson", "json", "columns"]))
def test_typed_files(tmp_path, rows, form):
    frame, path = pl.DataFrame(rows, NAMES, orient="row"), tmp_path / "table"
    if form == "columns":
        path.write_text(json.dumps(frame.to_dict(as_series=False), default=str, indent=1))
    else:
        getattr(frame, f"write_{form}")(path)
    check(path, rows)


@given(rows=tables, top=st.integers(0, 3), left=st.integers(0, 2), cover=st.booleans())
def test_workbooks(tmp_path, rows, top, left, cover):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = "About this file" if cover else None
    sheet = book.create_sheet("Data")
    if top:
        sheet["A1"] = "Sales report"
    for down, row in enumerate([NAMES, *rows], top + 1):
        for across, value in enumerate(row, left + 1):
            sheet.cell(down, across, value)
    book.save(tmp_path / "table.xlsx")
    assert check(tmp_path / "table.xlsx", rows).places.describe(0) == f"row {top + 2}"
