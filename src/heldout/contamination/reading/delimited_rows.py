"""The records of a CSV file, one at a time."""

import csv
from collections.abc import Iterator
from itertools import chain
from typing import IO

from heldout.schema.exceptions import HeldoutError

_LONGEST_RECORD = 1 << 30


def delimited_rows(text: IO[str], name: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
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
        raise not_text(name, reader.line_num + 1, error, encoding) from None


def not_text(name: str, line: int | None, error: UnicodeError | None, encoding: str) -> HeldoutError:
    if line and isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
    place = f"{name}, line {line}" if line else name
    return HeldoutError(
        f"{place}: this is not {encoding.removesuffix('-sig')} text. "
        "Set `corpus_encoding`, or leave the file out of the corpus."
    )
