"""Numbers as people write them: 1,234.5 and 1.234,5 and $12 and (3) and 40% and 28.4K."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from heldout.tables.cells import sampled

Mark = Literal["point", "comma"]

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?\s*(?<before>{_CURRENCY})?\s*(?<inner>[-+(])?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?)(?<minus>-)?"
    r"(?:(?<space>\s+)?(?<word>[\p{L}°][\p{L}/°]*[23]?))?\s*(?<after>\p{Sc}|%)?(?<close>\))?$"
)
# What a reader would take for a number, though it may be a bound, a range or in any unit.
_FIGURE = r"^\D{0,8}?\d[\d.,]*(?:\s*(?:[-–]|to)\s*\p{Sc}?\d[\d.,]*)?\D{0,12}$"
_LEADS_A_FIGURE = r"^(?i:[-+<>≤≥~≈=\s\p{Sc}]|ca\.?|approx\.?|about|rs\.?|inr|aud|cad|jpy|cny)*\d"
_POWERS = {
    **dict.fromkeys(["k", "thousand"], "e3"),
    **dict.fromkeys(["lakh", "lakhs", "lac"], "e5"),
    **dict.fromkeys(["m", "mn", "mio", "million"], "e6"),
    **dict.fromkeys(["cr", "crore", "crores"], "e7"),
    **dict.fromkeys(["b", "bn", "billion"], "e9"),
    **dict.fromkeys(["t", "tn", "trillion"], "e12"),
}
_FEW_LABELS = 20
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
    is_scaled: bool = False  # by a suffix such as K or M
    in_other_units: int = 0  # how many values are left out for that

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


def look_like_numbers(sample: pl.Series) -> bool:
    text = _ascii(sample)
    return (text.str.contains(_FIGURE) & text.str.contains(_LEADS_A_FIGURE)).sum() * 2 > len(sample)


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


def as_plain_numbers(values: pl.Series) -> pl.Series | None:
    """As an ordinary file reader would give them, if it would give numbers."""
    if values.dtype != pl.String:
        return values
    numbers = values.cast(
        pl.Float64 if values.str.contains(".", literal=True).any() else pl.Int64, strict=False
    )
    return numbers if numbers.count() == values.count() else None


def _ascii(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.replace_all("[−–]", "-")


def _spelled(text: pl.Series, plain: pl.Series) -> Readings:
    parts = _ascii(text).str.extract_groups(_PARTS).struct.unnest()
    powers = _powers(parts)
    word = pl.when(powers.is_null()).then("word")
    joined = pl.concat_str("before", word, "after", separator=" ", ignore_nulls=True)
    units = parts.select(joined.replace("", None)).to_series()
    plurals = units + "s"  # 1 bed is in the unit of 2 beds
    units = plurals.zip_with(
        plurals.is_in(units.unique().implode()) & (units.str.len_chars() > 1), units
    ).fill_null(units)
    unit = _shared_unit(units, text.count())
    if unit and unit[-1].isalnum() and _are_labels(parts.filter(powers.is_null())):
        unit = None
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    negative = opened | pl.any_horizontal(pl.col("sign", "inner", "minus").eq_missing("-"))
    usable = (opened == pl.col("close").is_not_null()) & (units.is_null() | units.eq_missing(unit))
    # Shifting the exponent keeps 7.1% equal to 0.071, which dividing by 100 does not.
    exponent = pl.when(units.eq_missing("%")).then(pl.lit("e-2")).otherwise(powers.fill_null(""))

    def under(decimal: str, grouping: str) -> pl.Series:
        digits = pl.col("digits")
        fits = digits.str.contains(_SPELLING.replace("G", grouping).replace("D", decimal))
        bare = digits.str.replace_all(grouping, "").str.replace(decimal, ".") + exponent
        value = bare.cast(pl.Float64, strict=False) * pl.when(negative).then(-1).otherwise(1)
        values = parts.select(pl.when(usable & fits).then(value).alias(text.name)).to_series()
        return values.zip_with(plain.is_finite().fill_null(True), plain)

    is_plain = plain.null_count() == text.null_count()
    others = int((units != unit).sum()) if unit else 0
    point, comma = under(r"\.", r"[,'’\s]"), under(",", r"[.'’\s]")
    return Readings(point, comma, unit, is_plain, powers.count() > 0, others)


def _powers(parts: pl.DataFrame) -> pl.Series:
    """The exponent that each value's suffix stands for. One letter alone may be metres, kelvin or a seat."""
    words = parts["word"]
    powers = words.str.to_lowercase().replace_strict(_POWERS, default=None, return_dtype=pl.String)
    scaled = parts.filter(powers.is_not_null())
    suffixes = set(scaled["word"].unique())
    are_amounts = (
        scaled["before"].count() + scaled["after"].count() > 0
        or any(len(suffix) > 1 for suffix in suffixes - {"cr"})
        or (bool(suffixes & {"k", "K", "M"}) and powers.drop_nulls().n_unique() > 1)
        or (suffixes <= set("kKMB") and not scaled["space"].count() and not _are_labels(scaled))
    )
    # Among 5 km and 300 m, or 12A and 12B, the letter is no multiple.
    return powers if are_amounts and len(scaled) * 2 > words.count() else powers.clear(len(powers))


def _are_labels(parts: pl.DataFrame) -> bool:
    """Whether letters stand right behind the digits as in 4WD, 007A, 4th or 2024Q2, and not as in 1.5L or 1197cc."""
    joined = parts.filter(pl.col("word").is_not_null() & pl.col("space").is_null())
    if len(joined) * 2 <= parts["word"].count():
        return False
    digits = joined["digits"]
    if digits.str.contains(r"^0\d").any() or joined["word"].str.contains(r"^th$|^[a-zA-Z]\d$").any():
        return True
    return digits.n_unique() <= _FEW_LABELS and not digits.str.contains("[.,]").any()


def _shared_unit(units: pl.Series, values: int) -> str | None:
    """The unit that a column is in. A word counts only if most values carry it."""
    if not units.count():
        return None
    unit = str(units.drop_nulls().mode()[0])
    return unit if (units == unit).sum() * 2 > (values if unit[0].isalpha() else units.count()) else None
