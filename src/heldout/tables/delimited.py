"""CSV, TSV and whitespace-separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells
from heldout.tables.layout import HEAD_ROWS, Layout, find_layout
from heldout.tables.shape import Row, is_figure
from heldout.tables.table import Places
from heldout.tables.tidy import tidied

# In order of preference: a comma may be a decimal mark, but a tab or a semicolon seldom is.
_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_HEAD_BYTES = 4_000_000
_BATCH_CELLS = 500_000
# From this size Polars parses plain numbers itself. Below it, every cell is also kept as it was typed.
LARGE_BYTES = 4_000_000


def read_delimited(
    data: bytes, file_bytes: int, source: str, reading: Reading, target: str | None, as_typed: bool
) -> Cells:
    """Cells from UTF-8 text whose lines end in LF or CRLF."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    declared = re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE)
    skip = 1 if declared else 0
    separator = _given(reading.separator) or (declared[1] if declared else _separator(head, reading))
    if len(data) > file_bytes and separator != " ":
        limits.check_cells(data.count(separator.encode()), file_bytes, source)
    rows = _head_rows(head, separator, skip)
    if not rows and len(head) > limits.CELL_CHARACTERS:
        raise limits.long_cell(source, "line 1")
    layout = find_layout(rows, reading, target, source, "line", separator)
    limits.check_cells(data.count(b"\n") * len(layout.labels), file_bytes, source)
    body = [cells for line, cells in rows if line >= layout.first_line]
    parsed = None
    notes: list[str] = []
    if separator != " " and f'{separator} "' not in head:
        plain = not as_typed and len(data) >= LARGE_BYTES and reading.decimal != "comma"
        parsed = _by_polars(data, separator, layout, body if plain else [])
    if parsed is None:
        frame, lines, notes = _row_by_row(data, separator, layout, source)
    else:
        frame, lines = parsed
    kind = (
        f"{_SEPARATORS.get(separator, repr(separator))}-separated text" if frame.width > 1 else "one column"
    )
    header = f"its header on line {layout.header_line}" if layout.header_line else "no header"
    places = Places(("line",), np.zeros(len(lines), np.int64), lines)
    cells = Cells(frame, places, source, (f"Read as {kind} with {header}.",), separator)
    return tidied(cells, layout, target).noting(*notes)


def _given(separator: str | None) -> str | None:
    named = {name: mark for mark, name in _SEPARATORS.items()} | {"\\t": "\t", "whitespace": " "}
    mark = named.get(separator.lower(), separator) if separator else None
    if mark and (len(mark.encode()) != 1 or mark in '"\r\n'):
        raise HeldoutError(f"`separator` cannot be '{separator}'. Give one ASCII character, tab or space.")
    return mark


def _records(lines: Iterator[str], separator: str, first: int, strict: bool) -> Iterator[Row]:
    """Each record with the line that it starts on. A `csv.Error` carries the line where it arose."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:
        padding = re.compile(rf'(?<=[^"]") +(?={re.escape(separator)}|\r?$)')
        lines = (padding.sub("", line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise csv.Error(str(error), line) from None


def _head_rows(head: str, separator: str, skip: int = 0) -> list[Row]:
    rows, cells_seen = [], 0
    lines = islice(io.StringIO(head), skip, None)
    with suppress(csv.Error):  # reported, with its line, when the whole file is parsed
        for line, cells in islice(_records(lines, separator, skip + 1, strict=False), HEAD_ROWS):
            rows.append((line, [cell.strip() for cell in cells]))
            cells_seen += len(cells)
            if cells_seen > 50_000 and len(rows) > 30:
                break
    return rows


def _separator(head: str, reading: Reading) -> str:
    """The separator under which most rows have one and the same number of fields."""
    scores: dict[str, float] = {}
    for separator in _SEPARATORS:
        if separator not in head and separator != " ":
            continue
        rows = [cells for _, cells in _head_rows(head, separator) if any(cells)]
        later = rows[len(rows) // 2 :]
        widths = Counter(len(cells) for cells in later if len(cells) > 1)
        if widths.total() * 3 <= len(later):
            continue
        width, agreeing = widths.most_common(1)[0]
        score = float(sum(len(cells) == width for cells in rows))
        if separator == " ":
            is_table = _spaced_figures(later) or _spaced_quotes(head) or width == len(reading.names)
            if agreeing * 2 <= len(later) or not is_table:
                continue
            # Spaces also occur inside values, so they must win clearly.
            score *= 0.8 if "\t" in scores else 1
        elif _is_prose(rows, separator):
            scores.setdefault("\t", 0)  # which splits nothing
            continue
        elif _holds_columns(later):
            score /= 2
        scores[separator] = score * (2 if width == len(reading.names) else 1)
    return max(scores, key=scores.__getitem__, default=",")


def _spaced_figures(rows: list[list[str]]) -> bool:
    def fits(cells: list[str]) -> bool:
        cut_up = any(re.search(r"[;|]|,(?!\d+$)|[:/].*,", cell) and " " not in cell for cell in cells)
        return sum(map(is_figure, cells)) * 3 >= len(cells) and not cut_up

    return sum(map(fits, rows)) * 2 > len(rows)


def _spaced_quotes(head: str) -> bool:
    """Whether most lines have quoted fields with only a space between them."""
    lines = [line for line in islice(io.StringIO(head), HEAD_ROWS) if line.strip()]
    return sum(bool(re.search(r'[^,;|\t]" "[^,;|\t]', line)) for line in lines) * 2 > len(lines)


def _is_prose(rows: list[list[str]], separator: str) -> bool:
    """Whether this is one column of sentences, of which only some have a comma."""
    uneven = (
        len(rows[0]) == 1 and sum(len(cells) == 1 for cells in rows[len(rows) // 2 :]) * 4 >= len(rows) / 2
    )
    return separator == "," and uneven and not any(is_figure(cell) for cells in rows for cell in cells)


def _holds_columns(rows: list[list[str]]) -> bool:
    """Whether most rows have a field that is itself several numbers lined up with spaces."""
    lined_up = re.compile(r"[-\d.?]+(?: {2,}[-\d.?]+|(?: [-\d.?]+){3})")
    return sum(any(map(lined_up.match, cells)) for cells in rows) * 2 > len(rows)


def _plain_type(cells: list[str]) -> type[pl.DataType]:
    """The type that Polars may parse a column as, judging by its first cells."""
    values = [cell for cell in cells if cell]
    if not values or not all(
        re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?", cell) for cell in values
    ):
        return pl.String
    if all(cell.lstrip("-").isdigit() for cell in values):
        # Codes of one width may have leading zeros further down.
        return pl.String if len(set(map(len, values))) == 1 and len(values[0]) > 1 else pl.Int64
    may_be_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})?|0", cell) for cell in values)
    return pl.String if may_be_thousands else pl.Float64


def _by_polars(
    data: bytes, separator: str, layout: Layout, sample: list[list[str]]
) -> tuple[pl.DataFrame, Ints] | None:
    """The rows and their lines, or None if the rows are uneven or oddly quoted."""
    width = len(layout.labels)
    sample = [cells for cells in sample[:-1] if len(cells) == width]
    schema = {str(place): _plain_type([cells[place] for cells in sample]) for place in range(width)}
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, skip_lines=layout.first_line - 1, schema=schema
        )
    except pl.exceptions.PolarsError:
        return _by_polars(data, separator, layout, []) if sample else None
    strings = [column for column in frame if column.dtype == pl.String] if b'"' in data else []
    # Polars fills a short row with nulls, so count separators to learn whether there was one.
    if frame.to_series(-1).has_nulls():
        above = sum(
            line.count(separator.encode()) for line in islice(io.BytesIO(data), layout.first_line - 1)
        )
        inside = sum(column.str.count_matches(separator, literal=True).sum() for column in strings)
        blank = frame.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
        between = data.count(separator.encode()) - above - inside
        if between not in ((width - 1) * frame.height, (width - 1) * (frame.height - blank)):
            return None
    lines = np.arange(layout.first_line, layout.first_line + frame.height)
    for column in strings:
        if column.str.contains("\n", literal=True).any():
            breaks = column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
            lines[1:] += np.cumsum(breaks[:-1], dtype=np.int64)
    return frame, lines


def _row_by_row(
    data: bytes, separator: str, layout: Layout, source: str
) -> tuple[pl.DataFrame, Ints, list[str]]:
    """The slower way, which knows each row's line and so can say what is wrong with it."""
    width = len(layout.labels)
    schema = {str(place): pl.String for place in range(width)}
    text = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n"), layout.first_line - 1, None)
    named = max(place for place, label in enumerate(layout.labels, 1) if label or place == 1)
    frames, batch, lines, short, comments = [], [], [], [], []
    try:
        for line, cells in _records(text, separator, layout.first_line, strict=True):
            if len(cells) != width and cells and cells[0].startswith("#"):
                comments.append(line)
                continue
            if len(cells) != width:
                cells = _evened(cells, layout, f"{source}, line {line}")
                short += [line] if 1 < len(cells) < named else []
            lines.append(line)
            batch.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
            if len(batch) * width >= _BATCH_CELLS:
                frames.append(pl.DataFrame(batch, schema, orient="row"))
                batch = []
    except csv.Error as error:
        reason, line = error.args
        if "field limit" in reason:
            raise limits.long_cell(source, f"line {line}") from None
        raise HeldoutError(
            f"{source}, line {line}: a quotation mark is not closed where its field ends. "
            'Close it, and write a quotation mark inside a field twice ("").'
        ) from None
    frames.append(pl.DataFrame(batch, schema, orient="row"))
    notes = [
        f"{what}: line {found[0]}{f' and {len(found) - 1:,} more' if len(found) > 1 else ''}."
        for what, found in (("Skipped comments", comments), ("Short rows end in missing values", short))
        if found
    ]
    return pl.concat(frames), np.array(lines, np.int64), notes


def _evened(cells: list[str], layout: Layout, place: str) -> list[str]:
    """A row of the wrong width, if its cells can still be assigned to columns."""
    width, shape = len(layout.labels), layout.shape
    if not (any(cells) if shape.exact else any(cell.strip() for cell in cells[width:])):
        return cells
    if shape.numeric and not any(map(is_figure, cells)):
        return [" ".join(cells)]  # a sentence, cut up at its spaces or commas
    raise HeldoutError(
        f"{place}: there are {len(cells)} fields, but the table has {width} columns. Correct the line, "
        "put quotation marks around a value that holds the separator, or set `separator`. "
        "If a second table begins here, save each as a file of its own."
    )
