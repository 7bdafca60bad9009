"""The elements of a JSON array, one at a time, so that a file of any size is read in little memory."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from heldout.schema.exceptions import HeldoutError

_CHUNK = 1 << 20  # characters
_LONGEST_TOKEN = 16  # an error this near the end of what was read may only mean that more is to come
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def is_array(start: str) -> bool:
    return start.lstrip("\ufeff \t\r\n").startswith("[")


def elements(stream: IO[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each with its number, from 1."""
    window, number = _Window(stream), 1
    try:
        window.take("[")
        more = not window.take("]")
        while more:
            yield number, window.value()
            more = window.take(",")
            if not more and not window.take("]"):
                raise ValueError("no comma or closing bracket follows it")
            number += more
        if window.next_sign():
            raise ValueError("text follows the array")
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        reason = "nested too deep" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        raise HeldoutError(
            f"{name}, record {number}: this is not valid JSON ({reason}). "
            "Write one array of records, or one object on each line."
        ) from None


class _Window:
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._text, self._at = stream, "", 0
        self._decode = json.JSONDecoder().raw_decode

    def next_sign(self) -> str:
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, sign: str) -> bool:
        is_next = self.next_sign() == sign
        self._at += is_next
        return is_next

    def value(self) -> Any:
        self.next_sign()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (is_cut and self._read_more()):
                    raise
            else:
                if not (self._is_near_end(end) and self._read_more()):  # A number may go on.
                    self._at = end
                    return value

    def _is_near_end(self, at: int) -> bool:
        return at > len(self._text) - _LONGEST_TOKEN

    def _read_more(self) -> bool:
        # Doubling keeps a long record from being parsed over and over.
        if more := self._stream.read(max(_CHUNK, len(self._text) - self._at)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
