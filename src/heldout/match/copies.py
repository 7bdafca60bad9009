"""Copied rows, told apart from the repeats that chance gives in a table of few distinct values."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heldout._arrays import Ints
from heldout.match.groups import first_equal, identical_groups
from heldout.tables.table import Table

Hashes = NDArray[np.uint64]

# Copies must be this many times what chance gives, and this unlikely as a Poisson count.
_EXCESS = 3
_UNLIKELY = 0.01
_LUCK = 5  # groups of one size that a table may lack by chance
_FEW_DISTINCT = 0.25  # distinct inputs for each row
_COARSE = 10  # values in a column
_FEWEST_PATTERNS = 50
_GLANCE = 20_000  # rows that are enough to see how often a column's values recur


def copy_groups(table: Table, inputs: Sequence[str], target: str) -> Ints | None:
    """Rows that are equal in the inputs and the target, or None if chance explains them."""
    columns = [table.column(name) for name in inputs]
    if not columns or are_all_distinct(columns):
        return None
    answers = table.column(target)
    by_inputs = row_hashes(columns)
    if not (same_inputs := _equal_pairs(by_inputs)):
        return None
    whole = by_inputs + _hashed(answers, len(columns))
    if _equal_pairs(whole) <= _EXCESS * _independent_pairs([*columns, answers]):
        return None
    rows = np.flatnonzero(~_is_blank([*columns, answers]))
    if len(rows) < len(table):
        columns, answers = [column[rows] for column in columns], answers[rows]
        by_inputs, whole = by_inputs[rows], whole[rows]
        same_inputs = _equal_pairs(by_inputs)
    copies = _equal_pairs(whole)
    conflicts = same_inputs - copies
    if not copies or (conflicts and _has_few_values(by_inputs, whole, answers)):
        return None
    if _are_popular_patterns(columns, whole, copies):
        return None
    # Where the inputs all but fix the target, its agreeing is no evidence.
    evidence = (columns, by_inputs) if 4 * conflicts <= copies else ([*columns, answers], whole)
    if not (_are_too_even(whole, conflicts) or _beyond_chance(copies, *evidence)):
        return None
    groups = np.arange(len(table))
    repeated = rows[are_repeated(whole)]
    groups[repeated] = repeated[identical_groups(table.take(repeated), [*inputs, target])]
    return groups


def are_all_distinct(columns: Sequence[pl.Series]) -> bool:
    """True where one column alone shows that no two rows are equal, which spares hashing them all."""
    likely = next((column for column in columns if column.head(_GLANCE).is_unique().all()), None)
    return likely is not None and likely.n_unique() == len(likely)


def row_hashes(columns: Sequence[pl.Series]) -> Hashes:
    """A sum over the columns, so that one can be taken out again."""
    total = np.zeros(len(columns[0]), dtype=np.uint64)
    for position, column in enumerate(columns):
        total += _hashed(column, position)
    return total


def are_repeated(hashes: Hashes) -> NDArray[np.bool_]:
    # Most tables have no repeats, and a sort tells that soonest.
    return (
        pl.Series(hashes).is_duplicated().to_numpy() if _equal_pairs(hashes) else np.zeros(len(hashes), bool)
    )


def repeats_by_chance(columns: Sequence[pl.Series]) -> bool:
    """Whether rows are equal in these columns no more often than their few values explain."""
    hashes = row_hashes(columns)
    return not _beyond_chance(_equal_pairs(hashes), columns, hashes)


def repeats_too_evenly(columns: Sequence[pl.Series], answers: pl.Series) -> bool:
    """The one sign of copying that rows drawn by the hash of their inputs keep as it is."""
    whole = row_hashes([*columns, answers])
    copies = _equal_pairs(whole)
    return copies > 0 and _are_too_even(whole, _equal_pairs(row_hashes(columns)) - copies)


def _hashed(column: pl.Series, position: int) -> Hashes:
    # Polars hashes related values to related numbers, which would cancel in a sum unless stirred.
    hashes: Hashes = column.hash(0).to_numpy() + np.uint64((position + 1) * 0x9E3779B97F4A7C15 % 2**64)
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    hashes ^= hashes >> np.uint64(31)
    return hashes


def _equal_pairs(hashes: Hashes) -> int:
    ordered = np.sort(hashes)
    repeats = np.unique_counts(ordered[1:][ordered[1:] == ordered[:-1]]).counts
    return int(repeats @ (repeats + 1)) // 2


def _glance(column: pl.Series) -> pl.Series:
    return column.gather(_glanced_rows(len(column))) if len(column) > _GLANCE else column


@lru_cache(maxsize=2)
def _glanced_rows(count: int) -> Ints:
    """Polars' own `sample` draws other rows from one version to the next."""
    return np.sort(np.random.default_rng(0).choice(count, _GLANCE, replace=False))


def _is_blank(columns: Sequence[pl.Series]) -> NDArray[np.bool_]:
    """Rows that hold only their columns' defaults, like customers who did nothing: they recur by nature."""
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        glance = _glance(column)
        counts = glance.rename("value").value_counts().sort("count", "value")
        if counts["count"][-1] < max(5, 0.02 * len(glance)):
            return np.zeros_like(blank)
        blank &= column.eq_missing(counts["value"][-1:]).to_numpy()
    return blank


def _has_few_values(by_inputs: Hashes, whole: Hashes, answers: pl.Series) -> bool:
    """A few kinds of row recur many times, and the target is too coarse to tell the rows of a kind apart."""
    kinds, records = pl.Series(by_inputs).n_unique(), pl.Series(whole).n_unique()
    return kinds < _FEW_DISTINCT * len(whole) and answers.n_unique() < 0.9 * records


def _are_popular_patterns(columns: Sequence[pl.Series], whole: Hashes, copies: int) -> bool:
    """Among flags and ratings a few patterns can be common, with no near misses to show it."""
    if any(_glance(column).n_unique() > _COARSE for column in columns):
        return False
    records = pl.Series(whole).n_unique()
    return records < _FEWEST_PATTERNS or copies > 3 * (len(whole) - records)


def _are_too_even(whole: Hashes, conflicts: int) -> bool:
    """Whether one size of group stands out, as when a file is appended to itself. That multiplies near misses too.

    Chance gives a mixture of Poisson counts, in which n(k)² is at most (k + 1) / k times n(k - 1) n(k + 1).
    """
    groups = np.append(np.bincount(np.unique_counts(whole).counts), 0).astype(float)
    size = 2 + int(groups[2:].argmax())
    if (
        groups[1] and 4 * conflicts > groups[size]
    ):  # A thing that is seen twice agrees with itself only at times.
        return False
    beside = (groups[size - 1] + _LUCK) * (groups[size + 1] + _LUCK)
    return bool(groups[size] ** 2 > _EXCESS * (size + 1) / size * beside)


def _beyond_chance(pairs: int, columns: Sequence[pl.Series], hashes: Hashes) -> bool:
    from scipy.special import gammainc

    return pairs > 0 and all(
        pairs > _EXCESS * expected and gammainc(pairs, expected) < _UNLIKELY
        for expected in accumulate(_chance_pairs(columns, hashes))
    )


def _chance_pairs(columns: Sequence[pl.Series], hashes: Hashes) -> Iterator[float]:
    """Parts of a generous estimate of the equal pairs that chance gives, the cheapest first.

    Independent columns give the first. Related columns give more, but then they also give near misses:
    pairs that differ in one column only. Copying gives none of those.
    """
    yield _independent_pairs(columns)
    distinct = pl.Series(hashes).is_first_distinct().to_numpy()
    equal = _equal_pairs(hashes)
    for position, column in enumerate(columns):
        others = hashes - _hashed(column, position)
        if near_misses := _equal_pairs(others) - equal:
            tie = _chance_of_a_tie(_glance(column))
            # Copies make ties of their own, so a column's ties are counted among distinct rows.
            tie = min(tie, 0.999) if tie > 0.01 else _chance_of_a_tie(column.filter(distinct))
            yield max(near_misses * tie / (1 - tie), _ties_among_neighbours(column, others, distinct))


def _independent_pairs(columns: Sequence[pl.Series]) -> float:
    rows = len(columns[0])
    return float(np.prod([_chance_of_a_tie(_glance(column)) for column in columns])) * rows * (rows - 1) / 2


def _chance_of_a_tie(column: pl.Series) -> float:
    return 2 * _equal_pairs(_hashed(column, 0)) / max(1, len(column) * (len(column) - 1))


def _ties_among_neighbours(column: pl.Series, others: Hashes, distinct: NDArray[np.bool_]) -> float:
    """The ties to expect from near misses by one step, as when the other columns all but fix this one."""
    rank = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    counts = np.bincount(rank[distinct])
    odds = (counts @ (counts - 1) / 2) / max(1, counts[1:] @ counts[:-1])
    cells, sizes = np.unique_counts(first_equal([pl.Series(others)]) * (len(rank) + 2) + rank)
    return float(min(odds, 1) * (sizes[1:] * sizes[:-1])[np.diff(cells) == 1].sum())
