"""The user's formulas and conditions, read as SQL expressions by Polars."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import polars as pl

from heldout._arrays import Ints
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.table import Table, fold_name

LONGEST_FORMULA = 2000
_MOST_OPERATORS = 150  # Polars takes time by the cube of their number
_LARGEST_BYTES = 100_000  # of an expression, serialised
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\w+|\|\||<>|[<>!]?=|\S""")
_OPERATORS = {"+", "-", "*", "/", "%", "^", "&", "|", "||", "and", "or", "xor"}
_OPENERS, _CLOSERS = {"(", "[", "case"}, {")", "]", "end"}
_DIVIDERS = {",", "when", "then", "else", "as", "for"}
_VALUE = "\0value"
# Polars opens the files that a subquery names, and would take the rest of a--b for a comment.
_REFUSED = re.compile(r"\(\s*select\b|read_(csv|n?d?json|parquet|ipc)|--|/\*", re.IGNORECASE)
_PATTERN = re.compile(r"""'[^']*'|"(\*|\^[^"]*\$)"|"[^"]*\"""")  # the name "^a$" or "*", outside other quotes
_LITERAL = r"'(?:[^']|'')*'|-?\d+(?:\.\d+)?"
_EQUALS, _ALONE = r"\s*(?:==?|!=|<>)\s*", r"(?=\s*(?:$|[,)]|(?:and|or|then)\b))"
_COMPARISON = re.compile(
    rf"(?:^|[,(]|\b(?:and|or|not|when)\b)\s*(?:(?P<first>{_LITERAL}){_EQUALS}(?P<last>\w+){_ALONE}|(?P<name>\w+)"
    rf"(?:{_EQUALS}(?P<value>{_LITERAL}){_ALONE}|\s+(?:not\s+)?in\s*\((?P<values>\s*(?:{_LITERAL})(?:\s*,\s*(?:{_LITERAL}))*)\s*\)))",
    re.IGNORECASE,
)
_SIMPLIFY = "Work a part of it out beforehand, as a column."
_HINT = (
    'Write SQL, such as if(a > b, 2 * "unit price", power(b, 2)), '
    "with names that have spaces in double quotes, and dates as DATE '2024-03-31'."
)


@lru_cache
def parse_formula(text: str, setting: str) -> pl.Expr:
    if len(text) > LONGEST_FORMULA:
        raise HeldoutError(
            f"`{setting}` has {len(text):,} characters; the limit is {LONGEST_FORMULA:,}. Shorten it."
        )
    if refused := _REFUSED.search(text):
        raise HeldoutError(
            f"`{setting}` cannot hold '{refused[0]}': a formula has no queries and no comments."
        )
    _check_size(text, setting)
    try:
        # Without the brackets, "2 predicted" would be the number 2 under another name.
        return pl.sql_expr(f"({_PATTERN.sub(_padded, text)})")
    except pl.exceptions.PolarsError as error:
        raise HeldoutError(f"`{setting}` cannot be read: {_first_line(error)}. {_HINT}") from None


def _padded(match: re.Match[str]) -> str:
    """With a space, which `Table.find` ignores, Polars takes the name for no pattern."""
    return f'"{match[1]} "' if match[1] else match[0]


def _check_size(text: str, setting: str) -> None:
    tokens = list(_TOKEN.finditer(text))
    if (operators := sum(token[0].lower() in _OPERATORS for token in tokens)) > _MOST_OPERATORS:
        raise HeldoutError(
            f"`{setting}` has {operators:,} operators; the limit is {_MOST_OPERATORS}. {_SIMPLIFY}"
        )
    # Polars copies the operands of nullif, between and others, so each level of them doubles the expression.
    for part in _parts(text, tokens):
        with suppress(pl.exceptions.PolarsError):  # told when the whole is read
            if len(pl.sql_expr(f"({part})").meta.serialize()) > _LARGEST_BYTES:
                raise HeldoutError(f"`{setting}` is nested too deeply to be worked out. {_SIMPLIFY}")


def _parts(text: str, tokens: list[re.Match[str]]) -> Iterator[str]:
    """The operands in a formula, each before those that hold it, and last the whole."""
    starts = [0]
    for token in tokens:
        word = token[0].lower()
        if word in (*_CLOSERS, *_DIVIDERS, "between", "from"):
            yield re.sub(r"(?i)\bnot\s*$", "", text[starts[-1] : token.start()])
        if word in _OPENERS:
            starts.append(token.end())
        elif word in _DIVIDERS:
            starts[-1] = token.end()
        elif word in _CLOSERS and len(starts) > 1:
            starts.pop()
    yield text


def compared_with(text: str, names: Collection[str]) -> Iterator[str | float]:
    """The plain texts and numbers that a formula tests one of these names for being, or not being."""
    for match in _COMPARISON.finditer(text):
        if (match["name"] or match["last"] or "").lower() in names:
            for literal in re.findall(_LITERAL, match["values"] or match["value"] or match["first"]):
                yield literal[1:-1].replace("''", "'") if literal[0] == "'" else float(literal)


def evaluate(text: str, setting: str, table: Table, rows: Ints, extra: Mapping[str, Any]) -> pl.Series:
    """The formula's value at each of `rows`. The `extra` names come before the table's own."""
    formula = parse_formula(text, setting)
    columns = {_VALUE: pl.Series(rows)}  # Gives the frame its height, should the formula name no column.
    for name in dict.fromkeys(formula.meta.root_names()):
        if fold_name(name) in extra:
            columns[name] = pl.Series(extra[fold_name(name)])
        else:
            column = table.column(table.find(name, setting)).gather(rows)
            # Whole numbers would overflow without a word.
            columns[name] = column.cast(pl.Float64) if column.dtype.is_numeric() else column
    try:
        return pl.DataFrame(columns).with_columns(formula.alias(_VALUE))[_VALUE]
    except pl.exceptions.PolarsError as error:
        raise HeldoutError(
            f"`{setting}` cannot be worked out: {revealed(_first_line(error))}. {_HINT}"
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0][:200].rstrip(".")
