"""Weeks, months, quarters and years as people write them. Each stands for its first day."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from heldout.tables.doubts import NOT_LIKE_THE_OTHERS, DoubtError

Unit = Literal["week", "month", "quarter", "half-year", "year"]

_MONTHS_IN: dict[Unit, int] = {"month": 1, "quarter": 3, "half-year": 6, "year": 12}
_IN_A_YEAR: dict[Unit, int] = {"week": 53, "month": 12, "quarter": 4, "half-year": 2, "year": 1}
_DAYS_IN: dict[Unit, range] = {
    "week": range(7, 8),
    "month": range(28, 32),
    "quarter": range(89, 93),
    "year": range(365, 367),
}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:letters]: at for at, name in enumerate(_MONTHS, 1) for letters in (3, 9)} | {
    "sept": 9
}
_MARKS: dict[str, Unit] = {
    **dict.fromkeys(["w", "wk", "week", "cw", "kw"], "week"),
    **dict.fromkeys(["m", "month"], "month"),
    **dict.fromkeys(["q", "qtr", "quarter", "t"], "quarter"),
    "h": "half-year",
}

_YEAR = r"(?P<year>(?:18|19|20)\d\d)"
_ANY_YEAR = r"(?:[fc]y ?)?(?P<year>[12]\d{3}|\d\d)"
_PART = r"(?P<part>\d\d?)"
_MARK = rf"(?P<mark>{'|'.join(_MARKS)})"
_NAME = rf"(?P<name>{'|'.join(_MONTH_NUMBERS)})"
_GAP = r"(?: of |[-/.,_'’\s]*)"
_SEPARATED = (
    _GAP.join([_ANY_YEAR, _MARK, _PART]),
    _GAP.join([_MARK, r"(?P<part>\d\d??)", _ANY_YEAR]),
    _GAP.join([rf"{_PART}(?:st|nd|rd|th)?", _MARK, _ANY_YEAR]),
    _GAP.join([_NAME, _ANY_YEAR]),
    _GAP.join([_ANY_YEAR, _NAME]),
    rf"{_YEAR}\s*[-/.,_:年\s]\s*{_PART}月?",
    rf"{_PART}\s*[-/.,_\s]\s*{_YEAR}",
    r"(?P<first>\d{4}-\d\d-\d\d)/(?P<last>\d{4}-\d\d-\d\d)",
)
_YEARS = (rf"(?:fy ?)?{_YEAR}[-/–](?P<next>\d\d|\d{{4}})", r"fy ?(?P<year>\d{4}|\d\d)")
_YEAR_FIRST, _YEAR_LAST = (_YEAR + _PART,), (_PART + _YEAR,)
_DIRECTIVES = {
    **dict.fromkeys("YG", r"(?P<year>\d{4})"),
    **dict.fromkeys("yg", r"(?P<year>\d\d)"),
    **dict.fromkeys("mqVUW", _PART),
    **dict.fromkeys("bB", _NAME),
}
_DIRECTIVE_UNITS: dict[str, Unit] = {
    **dict.fromkeys("mbB", "month"),
    **dict.fromkeys("VUW", "week"),
    "q": "quarter",
}
_DECIMAL = re.compile(r"\d+[.,]\d+")
_YEAR_POINT_PART = re.compile(r"\d{4}[.,]\d\d?")
# As a number, 07.2020 is 7.202.
_CUT_YEAR = re.compile(r"(\d\d?[.,])(19\d|20\d|2)")


class _Written(NamedTuple):
    year: int
    digits: str  # of the week, month or quarter
    unit: Unit | None  # if the value itself tells
    is_short: bool = False  # its year has two digits
    first: date | None = None  # if the value itself tells

    @property
    def part(self) -> int:
        return int(self.digits)


@dataclass(frozen=True)
class Periods:
    """How a column writes its periods."""

    unit: Unit
    patterns: tuple[str, ...] = _SEPARATED
    is_padded: bool = False  # there is a 2021.01, so 2021.1 is 2021.10
    weeks_from: int | None = None  # the weekday on which week 1 starts, unless the weeks are ISO's
    is_told: bool = False  # by `date_format`
    has_short_years: bool = False

    def first_day(self, value: str) -> date | None:
        found = _written(value, self.patterns)
        if found is None or found.unit not in (None, self.unit):
            return None
        is_cut = self.is_padded and _YEAR_POINT_PART.fullmatch(value)
        part = int(found.digits.ljust(2, "0")) if is_cut else found.part
        if not (self.unit != "week") <= part <= _IN_A_YEAR[self.unit]:
            return None
        if self.unit == "week":
            return found.first or self._week(found.year, part)
        return found.first or date(found.year, (part - 1) * _MONTHS_IN[self.unit] + 1, 1)

    def _week(self, year: int, week: int) -> date:
        new_year = date(year, 1, 1)
        if self.weeks_from is not None:
            days = (self.weeks_from - new_year.weekday()) % 7 + 7 * (week - 1)
            return min(new_year + timedelta(max(days, 0)), date(year, 12, 31))
        # Other calendars have a week 0, or a 53rd in any year. Those keep their place between ISO's weeks.
        if week == 0:
            return date.fromisocalendar(year, 1, 1) - timedelta(2)
        if week > date(year, 12, 28).isocalendar().week:
            return date.fromisocalendar(year, 52, 4)
        return date.fromisocalendar(year, week, 1)


def told_periods(date_format: str) -> Periods | None:
    """If the format has a year and at most one part of it, but no day."""
    pieces = re.split(r"%-?(.)", date_format.strip())
    letters = pieces[1::2]
    parts = [letter for letter in letters if letter in _DIRECTIVE_UNITS]
    if not set(letters) <= set(_DIRECTIVES) or len(parts) > 1 or len(letters) != len(parts) + 1:
        return None
    pattern = "".join(
        _DIRECTIVES[piece] if at % 2 else re.escape(piece.lower()) for at, piece in enumerate(pieces)
    )
    part = "".join(parts)
    return Periods(_DIRECTIVE_UNITS.get(part, "year"), (pattern,), weeks_from={"W": 0, "U": 6}.get(part))


def may_be_periods(sample: Sequence[str], date_format: str | None) -> bool:
    told = told_periods(date_format) if date_format else None
    patterns = (*(told.patterns if told else ()), *_SEPARATED, *_YEARS, *_YEAR_FIRST, *_YEAR_LAST)
    found = _all_written(set(sample), patterns)
    return sum(value in found for value in sample) * 2 > len(sample)


def find_periods(
    values: Sequence[str], date_format: str | None, *, is_time: bool, were_floats: bool = False
) -> Periods | None:
    """How the distinct values of a column are periods. Outside the time column, it must be plain to see."""
    told = told_periods(date_format) if date_format else None
    if told and len(found := _all_written(values, told.patterns)) * 2 > len(values):
        unit, patterns = told.unit, told.patterns
    else:
        told, patterns = None, _patterns(values) if is_time else _SEPARATED
        found = _all_written(values, patterns)
        guess = _unit(found, len(values), is_time)
        if guess is None:
            return None
        unit = guess
        _check_are_not_days(found)
    decimals = [each for value, each in found.items() if _YEAR_POINT_PART.fullmatch(value)]
    is_padded = any(len(each.digits) == 2 and each.part < 10 for each in decimals)
    if decimals and not is_padded and (were_floats or not told):
        _check_zeros_are_kept(found, unit, were_floats)
    is_short = any(each.is_short for each in found.values())
    periods = Periods(unit, patterns, is_padded, told.weeks_from if told else None, bool(told), is_short)
    if misfits := [value for value in values if periods.first_day(value) is None]:
        raise DoubtError(misfits, NOT_LIKE_THE_OTHERS)
    return periods


def _written(value: str, patterns: Iterable[str]) -> _Written | None:
    cut = _CUT_YEAR.fullmatch(value)
    texts = [cut[1] + cut[2].ljust(4, "0"), value] if cut else [value.lower()]
    matches = (re.fullmatch(pattern, text, re.ASCII) for pattern in patterns for text in texts)
    match = next(filter(None, matches), None)
    if match is None:
        return None
    groups = match.groupdict()
    if "first" in groups:
        return _interval(groups["first"], groups["last"])
    year, is_short = int(groups["year"]), len(groups["year"]) == 2
    year += (2000 if year < 70 else 1900) * is_short
    if not 1000 <= year < 3000 or ("next" in groups and not str(year + 1).endswith(groups["next"])):
        return None
    if "name" in groups:
        return _Written(year, str(_MONTH_NUMBERS[groups["name"]]), "month", is_short)
    if "part" in groups:
        return _Written(year, groups["part"], _MARKS.get(groups.get("mark", "")), is_short)
    return _Written(year, "1", "year", is_short)


def _all_written(values: Iterable[str], patterns: Sequence[str]) -> dict[str, _Written]:
    return {value: found for value in values if (found := _written(value, patterns))}


def _interval(first: str, last: str) -> _Written | None:
    """As pandas writes a week: 2021-01-04/2021-01-10."""
    try:
        start, end = date.fromisoformat(first), date.fromisoformat(last)
    except ValueError:
        return None
    units = [unit for unit, days in _DAYS_IN.items() if (end - start).days + 1 in days]
    return _Written(start.year, "1", units[0], first=start) if units else None


def _patterns(values: Sequence[str]) -> tuple[str, ...]:
    """Digits alone may be a count, so nearly every value must fit. A 0 among them is a slip."""
    if len(values) > 1 and len(_all_written(values, _YEARS)) == len(values):
        return _YEARS
    for patterns in (_YEAR_FIRST, _YEAR_LAST):
        written = _all_written(values, patterns)
        found = written.values()
        parts, years = {each.part for each in found}, {each.year for each in found}
        if len(found) < 0.9 * len(values) or max(parts) > _IN_A_YEAR["week"]:
            continue
        if patterns == _YEAR_LAST:
            fits = len(parts) > 1 and min(parts) > 0  # 41900 to 42099 are serial dates
        elif max(map(len, written)) == 5:
            fits = _are_quarters(found)
        else:
            could_be_days = 12 < max(parts) <= 31 and len(years) > 1  # 200131 and 200201
            fits = not could_be_days and (min(parts) > 0 or max(parts) > 12)
        if fits:
            return patterns
    return _SEPARATED


def _are_quarters(found: Iterable[_Written]) -> bool:
    years, digits = zip(*((each.year, each.digits) for each in found), strict=True)
    return len(set(years)) > 1 and max(digits, key=int) == "4" and set(digits) <= set("1234")


def _unit(found: Mapping[str, _Written], values: int, is_time: bool) -> Unit | None:
    written = found.values()
    if len(found) * 2 <= values or (not is_time and any(each.is_short for each in written)):
        return None
    if named := [each.unit for each in written if each.unit]:
        return max(sorted(set(named)), key=named.count)
    if all(map(_DECIMAL.fullmatch, found)) and _are_decimals(found, values):
        return None
    parts = {each.part for each in written}
    if not is_time:
        return "month" if max(parts) <= 12 else None
    # A lone 2021-13 after a whole year of months may be a slip, but either way it keeps its place.
    return "week" if max(parts) > 12 else "quarter" if _are_quarters(written) else "month"


def _are_decimals(found: Mapping[str, _Written], values: int) -> bool:
    """Such as 2021.0, 2021.25, 2021.5 and 2021.75."""
    parts = [each.part for each in found.values()]
    if sum(part <= _IN_A_YEAR["week"] for part in parts) < 0.9 * values:
        return True
    if not all(map(_YEAR_POINT_PART.fullmatch, found)):
        return all(len(re.split("[.,]", value)[1]) < 3 for value in found)  # 1.2, 2.2, 3.2
    has_zero = 0 in parts or len(found) < values
    if not has_zero or len(set(parts)) > 13:
        return False
    as_decimals = sorted(found, key=lambda value: float(value.replace(",", ".")))
    if as_decimals != sorted(found, key=lambda value: (found[value].year, found[value].part)):
        raise DoubtError(
            [value for value, each in found.items() if each.part],
            "may be a decimal, or a year and its week. Set `date_format` to number or %G.%V",
        )
    return True


def _check_zeros_are_kept(found: Mapping[str, _Written], unit: Unit, were_floats: bool) -> None:
    """Once it has been a number, 2021.10 is 2021.1."""
    if any(each.part and each.part % 10 == 0 for each in found.values()):
        return
    last = max((each.year, each.part) for each in found.values())
    most = _IN_A_YEAR[unit] if were_floats else max(each.part for each in found.values())
    doubtful = [
        value
        for value, each in found.items()
        if 0 < each.part * 10 <= most and (were_floats or (each.year, each.part * 10) < last)
    ]
    if doubtful:
        raise DoubtError(
            doubtful,
            f"may be {unit} 1 or 10, 2 or 20 and so on: a number loses its last zero. Write it as text such as "
            f"{'2021-W10' if unit == 'week' else '2021-10'}, or set `date_format` to number if it is a decimal",
        )


def _check_are_not_days(found: Mapping[str, _Written]) -> None:
    """Jul-21 is a month if that puts the values closer together than the 21st of July would."""
    short = {value: each for value, each in found.items() if each.is_short and each.unit == "month"}
    if not short or not all(0 < each.year % 100 <= 31 for each in short.values()):
        return
    as_months = [each.year * 12 + each.part for each in short.values()]
    as_days = [each.part * 31 + each.year % 100 for each in short.values()]
    if 2 * (max(as_months) - min(as_months)) > max(as_days) - min(as_days):
        raise DoubtError(
            list(short),
            "may be a month, or a day with no year. Add the year, or set `date_format` such as %b-%y",
        )
