"""Declared twins: rows whose keys match and whose other named columns are within their tolerances."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heldout._arrays import Ints
from heldout.match.candidates import Axis, Windows, candidates, count
from heldout.match.groups import first_equal, joined, lowest_rows
from heldout.match.keys import key_groups
from heldout.match.parts import Part
from heldout.match.tolerances import Absolute, Similarity, tolerance
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Table

_MOST_PAIRS = 200_000_000
_MOST_TEXT_PAIRS = 20_000_000
# Longer texts take longer to compare, so the limit on their pairs falls in proportion.
_SHORT_TEXT = 40


class _Texts:
    """A column of folded words with the similarity that it asks for."""

    def __init__(self, texts: pl.Series, similarity: Similarity) -> None:
        self._texts = texts.to_numpy()
        self._cutoff = max(similarity.percent - 1e-9, 1e-9)
        length = texts.str.len_chars().to_numpy().mean()
        self.most_pairs = int(_MOST_TEXT_PAIRS / max(1, length / _SHORT_TEXT))

    def matches(self, left: Ints, right: Ints) -> NDArray[np.bool_]:
        from rapidfuzz import fuzz, process

        ours, theirs = self._texts[left].tolist(), self._texts[right].tolist()
        scores = process.cpdist(
            ours, theirs, scorer=fuzz.token_set_ratio, score_cutoff=self._cutoff, workers=-1
        )
        return np.asarray(scores) > 0


def twin_groups(table: Table, same: Sequence[str], close: Mapping[str, str]) -> Ints:
    """For each row, the lowest row that a chain of twins leads to. A missing value matches nothing."""
    tolerances = {name: tolerance(table, name, text) for name, text in close.items()}
    parts = {name: part for name, part in tolerances.items() if isinstance(part, Part) and name not in same}
    table = _cut_to(table, parts)
    loose = {n: each for n, each in tolerances.items() if not isinstance(each, Part) and each != Absolute(0)}
    keys = list(dict.fromkeys([*same, *(name for name in tolerances if name not in loose)]))
    groups = np.arange(len(table))
    if not loose:
        return key_groups(table, keys) if keys else groups
    blocks = key_groups(table, keys) if keys else np.zeros_like(groups)
    values = {
        name: _words(table.column(name)) if isinstance(allowed, Similarity) else table.column(name)
        for name, allowed in loose.items()
    }
    usable = np.bincount(blocks)[blocks] > 1
    for column in values.values():
        usable &= column.is_not_null().to_numpy()
    if not usable.any():
        return groups

    # Identical rows are twins of each other and of the same rows, so one stands for all.
    first = first_equal([pl.Series(blocks), *values.values()])
    rows = np.flatnonzero(usable & (first == groups))
    axes, texts = [], []
    for name, allowed in loose.items():
        if isinstance(allowed, Similarity):
            texts.append(_Texts(values[name][rows], allowed))
        else:
            axes.append(Axis(table.numbers(name)[rows], allowed))

    blocks = np.unique(blocks[rows], return_inverse=True)[1]
    for axis in axes:
        blocks = axis.windows(blocks).chains()
    if texts or len(axes) > 1:
        windows = candidates(blocks, axes)
        _refuse_too_many(count(windows), min([_MOST_PAIRS, *(text.most_pairs for text in texts)]), close)
        blocks = _linked(windows, [*axes, *texts])
    groups[rows] = rows[lowest_rows(blocks)]
    return np.where(usable, groups[first], groups)


def _cut_to(table: Table, parts: Mapping[str, Part]) -> Table:
    if not parts:
        return table
    cut = {name: part.of(table.column(name)) for name, part in parts.items()}
    for name, values in cut.items():
        if not values.count():
            raise HeldoutError(f"No value of '{name}' has {parts[name]}, which `close` asks for.")
    # Ranks, because text keys would be folded again, and A_B would match AB.
    ranked = [values.rank("dense").alias(name) for name, values in cut.items()]
    return replace(
        table, frame=table.frame.with_columns(ranked), types={**table.types, **dict.fromkeys(cut, "number")}
    )


def _words(texts: pl.Series) -> pl.Series:
    """Lower-case words with single spaces between them. Text with no words is missing."""
    lowered = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all("['’]", "")
    return lowered.str.replace_all(r"[\s\p{P}]+", " ").str.strip_chars().replace("", None)


def _refuse_too_many(pairs: int, most: int, close: Mapping[str, str]) -> None:
    if pairs > most:
        given = words.listing([f"'{name}={text}'" for name, text in close.items()])
        raise HeldoutError(
            f"`close` with {given} would compare {pairs:,} pairs of rows, and the limit is {most:,}. "
            "Add a `same` column that twins must share, or a tighter tolerance on a number or a time."
        )


def _linked(windows: Sequence[Windows], columns: Sequence[Axis | _Texts]) -> Ints:
    groups = np.arange(len(windows[0].order))
    for each in windows:
        for left, right in each.pairs():
            keep = groups[left] != groups[right]
            for column in columns:
                left, right = left[keep], right[keep]
                keep = column.matches(left, right)
            groups = joined(groups, left[keep], right[keep])
    return groups
