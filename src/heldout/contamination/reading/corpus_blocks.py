"""A corpus file as a stream of blocks. Reading one is cheap; parsing it is left to whichever thread takes it."""

import codecs
import csv
import io
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np
import polars as pl

from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.documents import Documents
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import listed, matching
from heldout.tables.decoding import UTF8, guess_encoding, guess_note
from heldout.tables.formats import refuse_binary_format
from heldout.tables.packing import HEAD_BYTES, UNPACKING_ERRORS
from heldout.tables.stored_times import scan_parquet

Block = Callable[[], Documents]

BLOCK_BYTES = 1 << 22
_LONGEST_RECORD = 1 << 30
_PARQUET_BYTES = 1 << 25  # as stored; a slice costs its whole row group, so slices are few


@dataclass(frozen=True)
class CorpusReading:
    fields: tuple[str, ...]  # that the user named
    likely: tuple[str, ...]  # the benchmark's, for a file with no field `text`
    encoding: str | None  # that the user named
    overlap: int  # characters of plain text that each block repeats, so that no item falls between two

    def choose(self, names: Collection[str], place: str) -> list[str]:
        for wanted in [self.fields] if self.fields else [("text",), self.likely]:
            found = [name for field in wanted if (name := matching(field, names))]
            if found and len(found) == len(wanted):
                return found
        absent = next(field for field in self.fields or ("text",) if not matching(field, names))
        raise HeldoutError(
            f"{place}: there is no field '{absent}', only {listed(list(names)) or 'an empty record'}. "
            "Name the one with the text as `corpus_field`."
        )


def read_blocks(
    file: CorpusFile, reading: CorpusReading, used: set[str], guesses: dict[str, str]
) -> Iterator[Block]:
    """`used` gains the fields that were read, and `guesses` a note if the file's encoding was guessed."""
    with _explained(file):
        if isinstance(file.source, pl.DataFrame):
            yield from _columns(file.source.lazy(), file, reading, used)
        elif file.format == "Parquet":
            yield from _columns(scan_parquet(file.source), file, reading, used)
        else:
            reader = {"JSON Lines": _json_lines, "CSV": _delimited, "plain text": _plain}[file.format]
            with file.open() as stream:
                encoding = _encoding(stream.peek()[:HEAD_BYTES], file, reading, guesses)
                yield from reader(stream, file.name, encoding, reading, used)


def _encoding(head: bytes, file: CorpusFile, reading: CorpusReading, guesses: dict[str, str]) -> str:
    refuse_binary_format(head, file.name)
    if len(head) == HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1] or head
    # JSON Lines is nearly always UTF-8, even beside text files for which an encoding is named.
    guessed = guess_encoding(head) if not reading.encoding or file.format == "JSON Lines" else None
    encoding = (UTF8 if guessed == UTF8 else reading.encoding) or guessed or UTF8
    if encoding != UTF8 and not reading.encoding:
        guesses[file.name] = guess_note(encoding, head.decode(encoding, "replace"), "corpus_encoding")
    return "utf-8-sig" if encoding == UTF8 else encoding


@contextmanager
def _explained(file: CorpusFile) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, *UNPACKING_ERRORS) as error:
        reason = getattr(error, "strerror", None) or revealed(str(error).partition("\n")[0][:200])
        raise HeldoutError(f"{file.name} cannot be read ({reason}). Restore it, or write it again.") from None


def text_of(value: Any) -> str:
    """All the text in a value, which may be a list of choices or of chat messages."""
    if isinstance(value, dict):
        value = [value["content"]] if {"role", "content"} <= value.keys() else list(value.values())
    if isinstance(value, list):
        return "\n".join(text_of(item) for item in value if item is not None)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _missing(place: str, field: str) -> HeldoutError:
    return HeldoutError(
        f"{place}: the field '{field}' is missing. Mend that record, or change `corpus_field`."
    )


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
        raise _not_text(name, line, error, encoding) from None


def _json_lines(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    line, fields = 1, list[str]()
    for data in _whole_lines(stream, name, encoding):
        data = data.removeprefix(codecs.BOM_UTF8)
        if not fields and (first := next(_records(data, name, line), None)):
            fields = reading.choose(first[1], f"{name}, line {first[0]}")
            used.update(fields)
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + 1
        if fields:
            yield partial(_parsed, data, name, line, lines, fields)
        line += lines


def _parsed(data: bytes, name: str, first_line: int, lines: int, fields: Sequence[str]) -> Documents:
    # Polars is several times faster, but tells no line, passes over blank ones, and gives nested values as JSON.
    with suppress(pl.exceptions.PolarsError):
        # Not read_ndjson, which in Polars 1.31 can panic where a line ends in anything but a brace.
        frame = pl.scan_ndjson(data, schema=dict.fromkeys(fields, pl.String)).collect()
        if len(frame) == lines and all(map(_is_plain, frame)):
            return _joined(frame, first_line)
    texts, numbers = [], []
    for line, record in _records(data, name, first_line):
        for field in fields:
            if record.get(field) is None:
                raise _missing(f"{name}, line {line}", field)
        texts.append(text_of([record[field] for field in fields]))
        numbers.append(line)
    return Documents.of(texts, numbers)


def _is_plain(texts: pl.Series) -> bool:
    return not texts.has_nulls() and not texts.str.contains(r'^(?:\[*\{"|\[+")').any()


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


def _columns(rows: pl.LazyFrame, file: CorpusFile, reading: CorpusReading, used: set[str]) -> Iterator[Block]:
    fields = reading.choose(rows.collect_schema(), file.name)
    used.update(fields)
    height = rows.select(pl.len()).collect().item()
    step = max(1, height * _PARQUET_BYTES // max(file.size, 1))
    for start in range(0, height, step):
        frame = rows.select(pl.selectors.by_name(fields)).slice(start, step).collect()
        size = max(1, len(frame) * BLOCK_BYTES // max(int(frame.estimated_size()), 1))
        for at in range(0, len(frame), size):
            yield partial(_stored, frame.slice(at, size), file.name, start + at + 1)


def _stored(frame: pl.DataFrame, name: str, first_row: int) -> Documents:
    for column in frame:
        if column.has_nulls():
            raise _missing(f"{name}, row {first_row + column.alias('').is_null().arg_true()[0]}", column.name)
    if set(frame.dtypes) == {pl.String}:
        return _joined(frame, first_row)
    return Documents.of(
        [text_of(list(row)) for row in frame.rows()], range(first_row, first_row + len(frame))
    )


def _delimited(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    rows = _rows(io.TextIOWrapper(stream, encoding, newline=""), name, encoding)
    line, header = next(rows, (0, []))
    if not header:
        return
    fields = reading.choose(header, f"{name}, line {line}, which must be the header")
    used.update(fields)
    columns, texts, lines, size = [header.index(field) for field in fields], [], [], 0
    for line, row in rows:
        if len(row) != len(header):
            raise HeldoutError(
                f"{name}, line {line}: the header has {len(header)} fields, but this record has {len(row)}. Mend it."
            )
        texts.append("\n".join([row[column] for column in columns]))
        lines.append(line)
        size += len(texts[-1]) + 1
        if size >= BLOCK_BYTES:
            yield partial(Documents.of, texts, lines)
            texts, lines, size = [], [], 0
    yield partial(Documents.of, texts, lines)


def _rows(text: IO[str], name: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_RECORD))
    line, reader = 1, csv.reader([])
    try:
        head = [text.readline()]
        while head[-1].isspace():
            head.append(text.readline())
        # A header with one name has no separator, so there the file's name decides.
        separator = max("\t,;" if ".tsv" in name.lower()[-9:] else ",\t;", key=head[-1].count)
        reader = csv.reader(chain(head, text), delimiter=separator, strict=True)
        for row in reader:
            if len(row) > 1 or "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise HeldoutError(f"{name}, line {line}: this is not valid CSV ({error}). Mend it.") from None
    except UnicodeError as error:
        raise _not_text(name, reader.line_num + 1, error, encoding) from None


def _plain(
    stream: IO[bytes], name: str, encoding: str, reading: CorpusReading, used: set[str]
) -> Iterator[Block]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, tail = 1, ""  # the line on which the tail starts
    try:
        while data := stream.read(BLOCK_BYTES):
            text = tail + decoder.decode(data)
            if "\0" in text:
                raise _not_text(name, line + text.count("\n", 0, text.index("\0")), None, encoding)
            yield partial(_running, text, line, len(tail.encode()))
            tail = text[-reading.overlap :]
            line += text.count("\n", 0, len(text) - len(tail))
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise _not_text(name, line + tail.count("\n"), error, encoding) from None


def _running(text: str, line: int, repeated: int) -> Documents:
    return replace(Documents.of([text], [line]), is_running=True, repeated=repeated)


def _not_text(name: str, line: int, error: UnicodeError | None, encoding: str) -> HeldoutError:
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
    return HeldoutError(
        f"{name}, line {line}: this is not {encoding.removesuffix('-sig')} text. "
        "Set `corpus_encoding`, or leave the file out of the corpus."
    )
