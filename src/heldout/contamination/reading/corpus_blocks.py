"""A corpus file as a stream of blocks. Reading one is cheap; parsing it is left to whichever thread takes it."""

import codecs
import io
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import polars as pl

from heldout.contamination.reading.arrow_stream import short_streams
from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.delimited_rows import delimited_rows, not_text
from heldout.contamination.reading.documents import Documents
from heldout.contamination.reading.fields import Field, corpus_fields
from heldout.contamination.reading.json_array import elements, is_array
from heldout.contamination.reading.nested_text import text_of
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.decoding import UTF8, guess_encoding, guess_note
from heldout.tables.formats import refuse_binary_format
from heldout.tables.packing import HEAD_BYTES, UNPACKING_ERRORS
from heldout.tables.stored_times import allow_offsets, scan_parquet

Block = Callable[[], Documents]

BLOCK_BYTES = 1 << 22
# How a list or an object starts as Polars writes it, or a conversation as anything does.
_NESTED = r'^(?:(?:\[(?:null, ?)*)+"|(?:\[(?:null, ?)*)*\{"|\[\s*\{\s*"(?:role|from|content)")'
_PARQUET_BYTES = 1 << 25  # as stored; a slice costs its whole row group, so slices are few


@dataclass(frozen=True)
class CorpusReading:
    fields: tuple[str, ...]  # that the user named
    likely: tuple[str, ...]  # the benchmark's, for a file with no field `text`
    encoding: str | None  # that the user named
    overlap: int  # characters of plain text that each block repeats, so that no item falls between two
    besides: tuple[str, ...] = ()  # the benchmark's fields for choices and answers

    def choose(
        self, columns: Collection[str], first: Callable[[], Mapping[str, Any]], place: str, used: set[str]
    ) -> list[Field]:
        fields = corpus_fields(self.fields, self.likely, self.besides, columns, first, place)
        used.update(field.name for field in fields)
        return fields


def read_blocks(
    file: CorpusFile, reading: CorpusReading, used: set[str], guesses: dict[str, str]
) -> Iterator[Block]:
    """`used` gains the fields that were read, and `guesses` a note if the file's encoding was guessed."""
    with _explained(file):
        if isinstance(file.source, pl.DataFrame):
            yield from _columns(file.source.lazy(), file, reading, used)
        elif file.format == "Parquet":
            yield from _columns(scan_parquet(file.source), file, reading, used)
        elif file.format == "Arrow":
            yield from _arrow(file, reading, used)
        else:
            reader = {"CSV": _delimited, "plain text": _plain}.get(file.format, _json_lines)
            with file.open() as stream:
                head = stream.peek()[:HEAD_BYTES]
                encoding = _encoding(head, file, reading, guesses)
                if reader is _json_lines and is_array(head.decode(encoding, "replace")):
                    reader = _json_array
                yield from reader(stream, file.name, encoding, reading, used)


def _encoding(head: bytes, file: CorpusFile, reading: CorpusReading, guesses: dict[str, str]) -> str:
    refuse_binary_format(head, file.name)
    if len(head) == HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1] or head
    # JSON Lines is nearly always UTF-8, even beside text files for which an encoding is named.
    guessed = guess_encoding(head) if not reading.encoding or file.format.startswith("JSON") else None
    encoding = (UTF8 if guessed == UTF8 else reading.encoding) or guessed or UTF8
    if encoding != UTF8 and not reading.encoding:
        guesses[file.name] = guess_note(encoding, head.decode(encoding, "replace"), "corpus_encoding")
    return "utf-8-sig" if encoding == UTF8 else encoding


@contextmanager
def _explained(file: CorpusFile) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise _too_deep(file.name) from None
    except (pl.exceptions.PolarsError, *UNPACKING_ERRORS) as error:
        reason = getattr(error, "strerror", None) or revealed(str(error).partition("\n")[0][:200])
        raise HeldoutError(f"{file.name} cannot be read ({reason}). Restore it, or write it again.") from None


def _too_deep(place: str) -> HeldoutError:
    return HeldoutError(f"{place} is nested too deep. Flatten it.")


def _text(record: Mapping[str, Any], fields: Sequence[Field], place: str) -> str:
    values = [field.pick(record.get(field.column)) for field in fields]
    for field, value in zip(fields, values, strict=True):
        if value is None and not field.is_optional:
            raise HeldoutError(
                f"{place}: the field '{field.name}' is missing. Mend that record, or change `corpus_field`."
            )
    try:
        return text_of(values)
    except RecursionError:
        raise _too_deep(place) from None


def _gathered(texts: Iterator[tuple[int, str]]) -> Iterator[Block]:
    """Blocks of texts, which come each with its line."""
    held, lines, size = [], [], 0
    for line, text in texts:
        held.append(text)
        lines.append(line)
        size += len(text) + 1
        if size >= BLOCK_BYTES:
            yield partial(Documents.of, held, lines)
            held, lines, size = [], [], 0
    yield partial(Documents.of, held, lines)


def _joined(frame: pl.DataFrame, first_line: int) -> Documents:
    texts = frame if frame.width == 1 else frame.select(pl.concat_str(pl.all(), separator="\n"))
    return Documents.of_column(texts.to_series(), first_line)


def _whole_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[bytes]:
    """Blocks of UTF-8."""
    if encoding == "utf-8-sig":
        while data := stream.read(BLOCK_BYTES) + stream.readline():
            yield data
        return
    text, line = io.TextIOWrapper(stream, encoding), 1
    try:
        while block := text.read(BLOCK_BYTES) + text.readline():
            yield block.encode()
            line += block.count("\n")
    except UnicodeError as error:
        raise not_text(name, line, error, encoding) from None


def _json_lines(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    line, fields = 1, list[Field]()
    for data in _whole_lines(stream, name, encoding):
        data = data.removeprefix(codecs.BOM_UTF8)
        if not fields and (first := next(_records(data, name, line), None)):
            fields = reading.choose(first[1], first[1].copy, f"{name}, line {first[0]}", used)
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + 1
        if fields:
            yield partial(_parsed, data, name, line, lines, fields)
        line += lines


def _parsed(data: bytes, name: str, first_line: int, lines: int, fields: Sequence[Field]) -> Documents:
    # Polars is several times faster, but tells no line, passes over blank ones, and gives nested values as JSON.
    if not any(field.keys for field in fields):
        with suppress(pl.exceptions.PolarsError):
            # Not read_ndjson, which in Polars 1.31 can panic where a line ends in anything but a brace.
            frame = pl.scan_ndjson(data, schema={field.column: pl.String for field in fields}).collect()
            if len(frame) == lines and all(map(_is_plain, frame)):
                return _joined(frame, first_line)
    texts = {
        line: _text(record, fields, f"{name}, line {line}")
        for line, record in _records(data, name, first_line)
    }
    return Documents.of(list(texts.values()), list(texts))


def _is_plain(texts: pl.Series) -> bool:
    return texts.dtype == pl.String and not texts.has_nulls() and not texts.str.contains(_NESTED).any()


def _records(data: bytes, name: str, first_line: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(io.BytesIO(data), first_line):
        if text.isspace():
            continue
        try:
            record = json.loads(text.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", None) or getattr(error, "reason", "nested too deep")
            raise _not_a_record(name, line, reason) from None
        if not isinstance(record, dict):
            raise _not_a_record(name, line, "no object")
        yield line, record


def _not_a_record(name: str, line: int, reason: object) -> HeldoutError:
    return HeldoutError(
        f"{name}, line {line}: this is not a JSON record ({reason}). Write one object on each line, in UTF-8."
    )


def _json_array(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    def texts() -> Iterator[tuple[int, str]]:
        fields = list[Field]()
        for number, record in elements(io.TextIOWrapper(stream, encoding), name):
            place = f"{name}, record {number}"
            if isinstance(record, dict):
                fields = fields or reading.choose(record, record.copy, place, used)
                yield number, _text(record, fields, place)
            elif isinstance(record, str | list):  # a text, or a conversation with nothing around it
                yield number, text_of(record)
            else:
                raise HeldoutError(f"{place}: this is not a record, a conversation or a text. Take it out.")

    try:
        yield from _gathered(texts())
    except UnicodeError:
        raise not_text(name, None, None, encoding) from None


def _arrow(file: CorpusFile, reading: CorpusReading, used: set[str]) -> Iterator[Block]:
    with file.open() as stream:
        if (head := stream.peek()).startswith(b"ARROW1"):
            allow_offsets(head)
            is_packed = not isinstance(stream.raw, io.FileIO)
            yield from _columns(pl.scan_ipc(stream.read() if is_packed else stream), file, reading, used)
            return
        row, fields = 1, list[Field]()
        for data in short_streams(stream, BLOCK_BYTES):
            frame = pl.read_ipc_stream(data)
            fields = fields or _stored_fields(frame.lazy(), file.name, reading, used)
            yield from _slices(frame.select(_columns_of(fields)), fields, file.name, row)
            row += len(frame)


def _columns(rows: pl.LazyFrame, file: CorpusFile, reading: CorpusReading, used: set[str]) -> Iterator[Block]:
    fields = _stored_fields(rows, file.name, reading, used)
    height = rows.select(pl.len()).collect().item()
    step = max(1, height * _PARQUET_BYTES // max(file.size, 1))
    for start in range(0, height, step):
        frame = rows.select(_columns_of(fields)).slice(start, step).collect()
        yield from _slices(frame, fields, file.name, start + 1)


def _stored_fields(rows: pl.LazyFrame, name: str, reading: CorpusReading, used: set[str]) -> list[Field]:
    return reading.choose(
        rows.collect_schema(), lambda: next(rows.head(1).collect().iter_rows(named=True), {}), name, used
    )


def _columns_of(fields: Sequence[Field]) -> pl.Expr:
    return pl.selectors.by_name(list(dict.fromkeys(field.column for field in fields)))


def _slices(frame: pl.DataFrame, fields: Sequence[Field], name: str, first_row: int) -> Iterator[Block]:
    size = max(1, len(frame) * BLOCK_BYTES // max(int(frame.estimated_size()), 1))
    for at in range(0, len(frame), size):
        yield partial(_stored, frame.slice(at, size), fields, name, first_row + at)


def _stored(frame: pl.DataFrame, fields: Sequence[Field], name: str, first_row: int) -> Documents:
    if not any(field.keys for field in fields) and all(map(_is_plain, frame)):
        return _joined(frame, first_row)
    rows = enumerate(frame.iter_rows(named=True), first_row)
    texts = [_text(record, fields, f"{name}, row {row}") for row, record in rows]
    return Documents.of(texts, range(first_row, first_row + len(frame)))


def _delimited(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    rows = delimited_rows(io.TextIOWrapper(stream, encoding, newline=""), name, encoding)
    line, header = next(rows, (0, []))
    if not header:
        return

    def record(row: Sequence[str]) -> dict[str, str]:
        return dict(zip(reversed(header), reversed(row), strict=False))  # The first of equal names counts.

    first = list(islice(rows, 1))
    place = f"{name}, line {line}, which must be the header"
    fields = reading.choose(header, lambda: record(first[0][1] if first else []), place, used)
    columns, is_nested = [header.index(field.column) for field in fields], any(field.keys for field in fields)

    def texts() -> Iterator[tuple[int, str]]:
        for line, row in chain(first, rows):
            if len(row) != len(header):
                raise HeldoutError(
                    f"{name}, line {line}: the header has {len(header)} fields, but this record has {len(row)}. "
                    "Mend it."
                )
            text = "\n".join([row[column] for column in columns])
            may_hold_json = is_nested or "{" in text
            yield line, _text(record(row), fields, f"{name}, line {line}") if may_hold_json else text

    yield from _gathered(texts())


def _plain(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, tail = 1, ""  # the line on which the tail starts
    try:
        while data := stream.read(BLOCK_BYTES):
            text = tail + decoder.decode(data)
            if "\0" in text:
                raise not_text(name, line + text.count("\n", 0, text.index("\0")), None, encoding)
            yield partial(_running, text, line, len(tail.encode()))
            tail = text[-reading.overlap :]
            line += text.count("\n", 0, len(text) - len(tail))
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise not_text(name, line + tail.count("\n"), error, encoding) from None


def _running(text: str, line: int, repeated: int) -> Documents:
    return replace(Documents.of([text], [line]), is_running=True, repeated=repeated)
