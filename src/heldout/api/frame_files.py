"""Write a table to a file, so that a full disk is always noticed."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import polars as pl

Writer = Callable[[pl.DataFrame, BytesIO], object]


def write_frame(frame: pl.DataFrame, write: Writer, path: Path) -> None:
    # Given the file itself, Polars 1.31 ignores a failure to write its last block of text.
    content = BytesIO()
    write(frame, content)
    path.write_bytes(content.getbuffer())
