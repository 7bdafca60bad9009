"""A part of an id, such as S01 in R01_S01_3: the tolerances `parts[1:2]` and `characters[:-2]`."""

import re
from dataclasses import dataclass

import polars as pl

_WORD = r"[\p{L}\p{N}]+"


@dataclass(frozen=True)
class Part:
    """Its ends count as in a Python slice. Parts are what punctuation and spaces set apart."""

    unit: str
    start: int | None
    stop: int | None

    @classmethod
    def parse(cls, text: str) -> "Part | None":
        found = re.fullmatch(
            r"(parts|characters)\[(-?\d{1,3})?:(-?\d{1,3})?\]", "".join(text.lower().split())
        )
        return cls(found[1], *(int(end) if end else None for end in found.groups()[1:])) if found else None

    def __str__(self) -> str:
        return f"{self.unit}[{self.start or ''}:{'' if self.stop is None else self.stop}]"

    def of(self, ids: pl.Series) -> pl.Series:
        """In lower case. It is missing where an id is too short to have it."""
        pieces = pieces_of(ids, self.unit)
        count = pl.first().list.len().cast(pl.Int64)
        start, stop = (
            _position(self.start or 0, count),
            count if self.stop is None else _position(self.stop, count),
        )
        kept = pl.first().list.slice(start, (stop - start).clip(lower_bound=0))
        joined = kept.list.join("_" if self.unit == "parts" else "").replace("", None)
        return pieces.to_frame().select(joined).to_series()


def pieces_of(ids: pl.Series, unit: str) -> pl.Series:
    # Whole numbers may be held as decimals, because one of them is missing.
    is_whole = ids.dtype.is_float() and (ids % 1 == 0).all()
    text = (ids.cast(pl.Int64, strict=False) if is_whole else ids).cast(pl.String)
    return text.str.strip_chars().str.to_lowercase().str.extract_all(_WORD if unit == "parts" else ".")


def _position(end: int, count: pl.Expr) -> pl.Expr:
    return (count + end).clip(lower_bound=0) if end < 0 else count.clip(upper_bound=end)
