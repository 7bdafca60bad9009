"""Bytes as text."""

import codecs
import re

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import quoted

UTF8 = "utf-8"
# A table of numbers has few letters to go by, and chardet takes the lone ° or µ of a Western one for these.
_NEVER_GUESSED = ("big5hkscs", "cp874", "tis-620")
_CHARACTERS_SEARCHED = 1 << 20


def guess_encoding(data: bytes) -> str | None:
    """None for bytes that are no text."""
    if b"\0" not in data and _starts_as_utf8(data):
        return UTF8
    from chardet import EncodingEra, detect

    era = EncodingEra.MODERN_WEB
    return detect(data, max_bytes=len(data), encoding_era=era, exclude_encodings=_NEVER_GUESSED)["encoding"]


def _starts_as_utf8(data: bytes) -> bool:
    """A bad byte beneath lines of good UTF-8 is damage to be named. A guess would garble all the rest."""
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        return not data[: data.rfind(b"\n", 0, error.start) + 1].isascii()
    return True


def guess_note(encoding: str, text: str, setting: str) -> str:
    """Shows a word that depends on the guess, so that a wrong one is seen."""
    note = f"Decoded as {encoding}; `{setting}` overrides this."
    word = re.search(r'[^\s,;"|]{0,20}[^\0-\x7f\s\ufeff][^\s,;"|]{0,20}', text[:_CHARACTERS_SEARCHED])
    if word is None or encoding.lower().startswith("utf"):
        return note
    return f"{note} Check that {revealed(quoted(word[0]))} is spelled right."


def as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8, with no byte-order mark and with LF or CRLF line ends."""
    used, notes = encoding or guess_encoding(data), []
    if used is None:
        raise _not_text(data, source)
    if used != UTF8 or not data.isascii():
        text = _decoded(data, used, source)
        data = (data if used == UTF8 else text.encode()).removeprefix(codecs.BOM_UTF8)
        if not encoding and used != UTF8:
            notes.append(guess_note(used, text, "encoding"))
    if b"\0" in data:
        raise _not_text(data, source)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a"), notes


def _decoded(data: bytes, encoding: str, source: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise HeldoutError(f"`encoding` cannot be '{encoding}'. Give one such as utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HeldoutError(
            f"{source}, line {line}: this is not {encoding} text. Mend the line, or change `encoding`."
        ) from None


def _not_text(data: bytes, source: str) -> HeldoutError:
    line = data.count(b"\n", 0, data.find(b"\0")) + 1
    cause = f": line {line} holds a NUL byte" if b"\0" in data else ""
    return HeldoutError(
        f"{source} is not a workbook, Parquet, Arrow or text{cause}. "
        "Set `encoding` if it is text, or else save it as CSV."
    )
