"""Texts laid end to end as UTF-8, which is how a corpus is searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from heldout._arrays import Ints


@dataclass(frozen=True)
class Documents:
    data: bytes  # each document ends in a newline
    bounds: Ints  # where each starts, and where the last ends
    lines: Ints  # on which each starts in its file
    is_running: bool = False  # a stretch of a plain text file, whose newlines are the file's own
    repeated: int = 0  # bytes at the start that the stretch before had too

    @classmethod
    def of(cls, texts: Sequence[str], lines: Sequence[int] = ()) -> Self:
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        encoded = [text.encode(errors="replace") for text in texts]
        bounds = np.cumsum([0, *(len(text) + 1 for text in encoded)])
        return cls(b"\n".join([*encoded, b""]), bounds, np.array(lines or range(len(texts)), np.int64))

    @classmethod
    def of_column(cls, texts: pl.Series, first_line: int) -> Self:
        """Documents on consecutive lines. No Python string is made."""
        bounds = np.append(0, np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64))
        data = texts.clone().append(pl.Series([""])).str.join("\n").cast(pl.Binary).item()
        return cls(data, bounds, np.arange(first_line, first_line + len(texts)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def lines_at(self, offsets: Ints) -> Ints:
        if self.is_running:
            newlines = np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))
            lines: Ints = self.lines[0] + np.searchsorted(newlines, offsets)
            return lines
        return self.lines[np.searchsorted(self.bounds, offsets, "right") - 1]
