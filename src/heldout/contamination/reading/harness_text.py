"""The text of a file that lm-evaluation-harness wrote, however it was packed or encoded since."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from heldout.contamination.reading.corpus import CorpusFile
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.decoding import UTF8, guess_encoding
from heldout.tables.packing import HEAD_BYTES, UNPACKING_ERRORS


@contextmanager
def opened(path: Path) -> Iterator[IO[str]]:
    try:
        with CorpusFile(str(path), path).open() as stream:
            yield io.TextIOWrapper(stream, _encoding(stream.peek()[:HEAD_BYTES]))
    except (UnicodeError, *UNPACKING_ERRORS) as error:
        reason = getattr(error, "strerror", None) or revealed(str(error))
        raise HeldoutError(f"{path} cannot be read ({reason}). Restore it, or write it again.") from None


def start_of(path: Path) -> str:
    """Empty for what cannot be read, or could be read only once, like a pipe."""
    with suppress(HeldoutError, *UNPACKING_ERRORS):
        if path.is_file():
            with CorpusFile(str(path), path).open() as stream:
                head = stream.peek()[:HEAD_BYTES]
            # Guessing an encoding is slow, and most files are plainly not JSON.
            if head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
                return head.decode(_encoding(head), "replace")
    return ""


def _encoding(head: bytes) -> str:
    if len(head) == HEAD_BYTES:
        head = head[: head.rfind(b'"') + 1] or head  # so as not to end within a character
    encoding = guess_encoding(head)
    return "utf-8-sig" if encoding in (UTF8, None) else str(encoding)
