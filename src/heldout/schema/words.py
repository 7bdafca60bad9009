"""Numbers and lists as they stand in a sentence. Rules and renderers share these, so they agree."""

import math
import shlex
from collections.abc import Sequence

from heldout.schema.base import Estimate

_ALL = 1 - 1e-9  # a share that is 1 but for rounding
_OPENERS = {"a", "in", "it", "on", "the", "when", "without", "there", "most", "some", "its"}
_OPENERS |= {"identical", "predictions", "gaps", "test"}


def number(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, but below 10,000 never past the units: 0.00878, 5.57, 3,285, 28,300."""
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    rounded = float(f"{value:.{digits - 1}e}")
    return f"{rounded if abs(value) >= 1e4 else value:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def rough(value: float) -> str:
    """Two significant digits, for a figure that is only an estimate: 3.6, 4,300."""
    return number(float(f"{value:.2g}"), 2)


def exact(value: float) -> str:
    """A value from the user's data, as they would write it: 80, 1999, 27.9."""
    return f"{value:.10g}"


def percent(share: float) -> str:
    """Whole percents, with a decimal only where rounding would read as none or all."""
    size = abs(share)
    if 0 < size < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < _ALL:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < size < 0.095 or 0.995 <= size < 0.9995 else f"{share:,.0%}"


def whole_percents(shares: Sequence[float]) -> list[str]:
    """Parts of a whole, rounded so that they add up to 100%: the largest remainders go up."""
    whole = [math.floor(100 * share) for share in shares]
    by_remainder = sorted(range(len(shares)), key=lambda at: whole[at] - 100 * shares[at])
    raised = by_remainder[: max(0, 100 - sum(whole))]
    return [f"{part + (at in raised)}%" for at, part in enumerate(whole)]


def with_unit(text: str, unit: str | None) -> str:
    if not unit:
        return text
    if unit in {"$", "€", "£", "¥"}:
        return f"-{unit}{text[1:]}" if text.startswith("-") else f"{unit}{text}"
    return f"{text}{unit}" if unit == "%" else f"{text} {unit}"


def amount(value: float, unit: str | None) -> str:
    return with_unit(number(value), unit)


def span(estimate: Estimate, *, share: bool = False) -> str:
    """An interval, with as many digits as its width supports. Empty if there is none."""
    if estimate.low is None or estimate.high is None:
        return ""
    factor, sign = (100, "%") if share else (1, "")
    low, high = factor * estimate.low, factor * estimate.high
    size = max(abs(low), abs(high))
    if high - low <= 1e-9 * size or not 1e-5 <= size < 1e12:
        return f"{number(low)}{sign} to {number(high)}{sign}"
    decimals = 1 - math.floor(math.log10(high - low))
    ends = [f"{round(end, decimals) + 0.0:,.{max(decimals, 0)}f}" for end in (low, high)]
    if 0 < low < 10**-decimals:  # an interval that rules out zero must not seem to reach it
        ends[0] = number(float(f"{low:.1g}"), 1)
    if estimate.high < _ALL and round(high, decimals) >= factor:  # nor one that rules out perfection
        decimals = max(0, -math.floor(math.log10(factor - high)))
        ends[1] = f"{high:.{decimals}f}"
    return " to ".join(end + sign for end in ends)


def opening(clause: str) -> str:
    """As it opens a sentence. Only heldout's own first words are raised, since a column's name is as typed."""
    return clause[0].upper() + clause[1:] if clause.partition(" ")[0] in _OPENERS else clause


def count(how_many: int, noun: str, plural: str | None = None) -> str:
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], most: int = 4) -> str:
    """Items joined as in a sentence; a long list ends in "and 7 more"."""
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def flag(setting: str, *values: str) -> str:
    """A setting as it is typed on the command line, once for each value."""
    return " ".join(f"--{setting.replace('_', '-')} {shlex.quote(value)}" for value in values)


def points(share: float) -> str:
    """A difference between two percentages."""
    return f"{100 * share:z.1f} points"
