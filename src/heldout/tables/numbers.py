"""Numbers as people write them: 1,234.5 and 1.234,5 and $12 and (3) and 40%."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from heldout.tables.cells import sampled

Mark = Literal["point", "comma"]

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?\s*(?<before>{_CURRENCY})?\s*(?<inner>[-+(])?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?)(?<minus>-)?"
    r"(?<after>\s*(?:\p{Sc}|%)|\s[\p{L}°][\p{L}/²³°]*)?(?<close>\))?$"
)
_GROUPED = r"[1-9][0-9]{0,2}(?:(?:G[0-9]{3})+|(?:,[0-9]{2})+G[0-9]{3})"  # the second is the Indian way
_DECIMAL_POINT = r"\.(?:[0-9]{0,2}|[0-9]{4,})$|^-?0\."
_SPELLING = rf"^(?:{_GROUPED}|[0-9]*)(?:D[0-9]*)?(?:[eE][-+]?[0-9]+)?$"


@dataclass(frozen=True)
class Readings:
    """A column under each decimal mark, with null where a value is no number."""

    point: pl.Series
    comma: pl.Series
    unit: str | None = None
    is_plain: bool = False

    @property
    def proven_mark(self) -> Mark | None:
        """The mark that reads more of the values."""
        if self.point.count() == self.comma.count():
            return None
        return "point" if self.point.count() > self.comma.count() else "comma"

    @property
    def differ(self) -> pl.Series:
        return (self.point != self.comma).fill_null(False)

    def under(self, mark: Mark) -> pl.Series:
        """A value that only the other mark can read, such as 2,5 among points, has one meaning too."""
        first, second = (self.point, self.comma) if mark == "point" else (self.comma, self.point)
        return first.zip_with(first.is_not_null(), second)


def read_numbers(text: pl.Series) -> Readings | None:
    """Both readings of stripped text, or None if it is mostly something else."""
    plain = text.cast(pl.Float64, strict=False)
    sample = sampled(text)
    if plain.null_count() == text.null_count():
        # Nearly every column with a point shows in a few values that the point is no thousands mark.
        if sample.str.contains(_DECIMAL_POINT).any():
            return Readings(plain, plain.clear(len(plain)), is_plain=True)
        if not text.str.contains(".", literal=True).any():
            return Readings(plain, plain, is_plain=True)
    elif not may_be_numbers(sample):
        return None
    return _spelled(text, plain)


def may_be_numbers(sample: pl.Series) -> bool:
    return (_ascii(sample).str.contains(_PARTS) | sample.str.contains("(?i)^[-+]?inf")).sum() * 3 >= len(
        sample
    )


def plain_numbers(text: pl.Series) -> pl.Series | None:
    """Numbers that need no decision: with a sure decimal point, or whole with no leading zero."""
    sample = sampled(text)
    if sample.is_empty() or sample.cast(pl.Float64, strict=False).has_nulls():
        return None
    has_point = sample.str.contains(_DECIMAL_POINT).any()
    numbers = text.cast(pl.Float64 if has_point else pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        return None
    return numbers if has_point or not (text.str.starts_with("0") & (text != "0")).any() else None


def _ascii(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.replace_all("[−–]", "-")


def _spelled(text: pl.Series, plain: pl.Series) -> Readings:
    parts = _ascii(text).str.extract_groups(_PARTS).struct.unnest()
    units = parts.select(pl.coalesce("before", "after").str.strip_chars()).to_series()
    unit = _shared_unit(units, text.count())
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    negative = opened | pl.any_horizontal(pl.col("sign", "inner", "minus").eq_missing("-"))
    usable = (opened == pl.col("close").is_not_null()) & (units.is_null() | units.eq_missing(unit))
    # Shifting the exponent keeps 7.1% equal to 0.071, which dividing by 100 does not.
    exponent = pl.when(units.eq_missing("%")).then(pl.lit("e-2")).otherwise(pl.lit(""))

    def under(decimal: str, grouping: str) -> pl.Series:
        digits = pl.col("digits")
        fits = digits.str.contains(_SPELLING.replace("G", grouping).replace("D", decimal))
        bare = digits.str.replace_all(grouping, "").str.replace(decimal, ".") + exponent
        value = bare.cast(pl.Float64, strict=False) * pl.when(negative).then(-1).otherwise(1)
        values = parts.select(pl.when(usable & fits).then(value).alias(text.name)).to_series()
        return values.zip_with(plain.is_finite().fill_null(True), plain)

    is_plain = plain.null_count() == text.null_count()
    return Readings(under(r"\.", r"[,'’\s]"), under(",", r"[.'’\s]"), unit, is_plain)


def _shared_unit(units: pl.Series, values: int) -> str | None:
    """The one unit that a column is in. A word counts only if most values carry it."""
    if units.drop_nulls().n_unique() != 1:
        return None
    unit = str(units.drop_nulls()[0])
    return unit if not unit[0].isalpha() or units.count() * 2 > values else None
