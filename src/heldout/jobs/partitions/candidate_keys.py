"""The keys whose groups a random sample may have parted. The search for things cannot judge them there."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.jobs.partitions.likeness import Likeness
from heldout.match.parts import Part
from heldout.measure.column_names import names_a_thing
from heldout.measure.honest.discovery import time_column
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.key_evidence import MOVES_THE_TARGET
from heldout.measure.honest.keys import id_cuts, is_a_scale
from heldout.measure.honest.sheet import copies, sheet
from heldout.measure.study import Study
from heldout.stats import layout
from heldout.stats.dependence import ranks
from heldout.tables.table import Table

_SOME = 0.1  # of the rows
_COLUMNS_PAIRED = 7
_LUCK = 3  # pairs of rows, or standard errors


class _Seen(NamedTuple):
    """A key, as the sample shows it."""

    key: Likeness
    codes: Ints
    parted: float  # the share of the rows that are in small groups
    pairs: int  # of rows in those


def candidate_keys(study: Study, rate: float, large: float) -> list[Likeness]:
    """The likeliest first. The sample holds `rate` of all rows, and a group with `large` rows in it is not parted."""
    rows, copied = np.arange(len(study.table)), copies(study)
    rows = rows if copied is None else rows[copied == rows]  # Copies would make every column recur.
    table, target = study.table.take(rows), _target(study, rows)

    def seen(columns: tuple[str, ...], part: Part | None = None) -> _Seen:
        key = Likeness(columns, is_key=False, part=part)
        codes = key.codes(table)
        sizes = layout.sizes(codes)
        small = sizes[sizes < large]
        return _Seen(key, codes, small.sum() / len(codes), int((small - 1).sum()))

    def could_recur(found: _Seen) -> bool:
        """If some of the test rows had a twin, the sample would hold so many of those."""
        return found.parted >= _SOME and found.pairs + _LUCK >= _SOME * len(study.split.test) * rate

    def could_matter(found: _Seen, alone: float = 0) -> bool:
        """Keys can be composed in so many ways that one must also tell of the target, if the sample can show that."""
        doubt = _LUCK / np.sqrt(max(found.pairs, 1))
        return could_recur(found) and bool(
            layout.explained(found.codes, target) + doubt >= alone + MOVES_THE_TARGET
        )

    taken = {time_column(study), *study.settings.same}
    names = [name for name in study.descriptive if name not in taken and table.types[name] != "time"]
    singles = {name: seen((name,)) for name in names}
    found = [*filter(could_recur, singles.values())]
    found += filter(could_matter, (seen((name,), part) for name, part in _cuts(study, names)))
    paired = [name for name in names if _could_be_paired(study, name)]
    paired = sorted(paired, key=lambda name: -singles[name].codes.max())[:_COLUMNS_PAIRED]
    alone = {name: layout.explained(singles[name].codes, target) for name in paired}
    for pair in combinations(alone, 2):
        if could_matter(both := seen(pair), max(alone[name] for name in pair)):
            found.append(both)
    return [each.key for each in sorted(found, key=lambda each: _rank(each, table, target))]


def _target(study: Study, rows: Ints) -> Floats:
    return ranks(study.actual[rows]) if study.strata is None else study.actual[rows]


def _could_be_paired(study: Study, name: str) -> bool:
    return name in sheet(study).keys and not is_a_scale(sheet(study), name)


def _cuts(study: Study, names: list[str]) -> Iterator[tuple[str, Part]]:
    table = sheet(study).table
    ids = [name for name in names if name in id_columns(study) or table.types[name] == "text"]
    for name, part in id_cuts(sheet(study), ids):
        # The ending of a plain counter takes every value.
        ending = Part("characters", part.stop, None)
        if part.unit == "parts" or ending.of(table.column(name)).n_unique() < 10 ** -(part.stop or 0):
            yield name, part


def _rank(found: _Seen, table: Table, target: Floats) -> tuple[float, ...]:
    """A name before a measurement, and then by how alike the targets of a group surely are."""
    name, *others = found.key.columns
    is_measured = table.types[name] == "number" and bool(np.nansum(table.numbers(name) % 1))
    alike = layout.explained(found.codes, target) - _LUCK / np.sqrt(max(found.pairs, 1))
    is_called_so = names_a_thing(name) and not (others or found.key.part)
    return not is_called_so, is_measured, -max(alike, 0), len(others)
