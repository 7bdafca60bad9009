"""What might tell one recurring thing from another: a column, a few columns together, or a part of an id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.match.parts import Part, pieces_of
from heldout.measure.column_names import names_a_thing
from heldout.measure.honest.sheet import Sheet
from heldout.stats import layout
from heldout.stats.series import sortedness

_FEWEST_THINGS = 8
_LARGEST_SHARE = 0.25
_CONSECUTIVE = 0.5  # of the steps between a code's values
_FEWEST_STEPS = 4
_COLUMNS_PAIRED = 7
_MOST_TOGETHER = 4
_IDS_CUT, _MOST_PARTS, _LONGEST_ID = 3, 6, 200
_LONGEST_ENDING = 3
_MOSTLY = 0.8


class Naming(IntEnum):
    """How well a key serves as the name of a thing."""

    MEASUREMENT = 0
    WHOLE_NUMBER = 1
    COMPOSED = 2  # of several columns, or cut from an id
    CODE = 3
    TEXT = 4
    CALLED_SO = 5


@dataclass(frozen=True, eq=False)
class Key:
    columns: tuple[str, ...]
    codes: Ints  # for each row of the sheet
    naming: Naming
    part: Part | None = None

    @cached_property
    def things(self) -> int:
        return int(np.count_nonzero(layout.sizes(self.codes)))

    @cached_property
    def lies_together(self) -> bool:
        return layout.lies_together(self.codes)

    @property
    def could_tell_things(self) -> bool:
        sizes = layout.sizes(self.codes)
        return bool((sizes > 1).sum() >= _FEWEST_THINGS and sizes.max() <= _LARGEST_SHARE * sizes.sum())


def single_keys(sheet: Sheet, names: Sequence[str]) -> list[Key]:
    keys = (Key((name,), sheet.keys[name], _naming(sheet, name)) for name in names)
    return [key for key in keys if key.could_tell_things]


def _naming(sheet: Sheet, name: str) -> Naming:
    if names_a_thing(name):
        return Naming.CALLED_SO
    if sheet.table.types[name] != "number":
        return Naming.TEXT
    values = sheet.table.numbers(name)
    values = values[~np.isnan(values)]
    if (values % 1).any():
        return Naming.MEASUREMENT
    distinct = np.unique(values)
    counts_up = distinct[0] in {0, 1} and np.mean(np.diff(distinct) == 1) >= _CONSECUTIVE
    return Naming.CODE if counts_up or sortedness(values) > _MOSTLY else Naming.WHOLE_NUMBER


def is_a_scale(sheet: Sheet, name: str) -> bool:
    """As a dose or an age is, whose neighbouring values have like targets."""
    naming, key = _naming(sheet, name), sheet.keys[name]
    if naming in {Naming.MEASUREMENT, Naming.TEXT, Naming.CALLED_SO}:
        return naming == Naming.MEASUREMENT
    is_smooth = layout.roughness(key, sheet.target) <= layout.SMOOTH
    return bool(key.max() >= _FEWEST_STEPS) and (
        is_smooth or (naming != Naming.CODE and layout.slopes(key, sheet.target))
    )


def joint_keys(sheet: Sheet, names: Sequence[str], time: Ints | None) -> list[Key]:
    """Pairs of the first names, and the columns that number the rows together with the time."""
    choices = {
        *combinations(names[:_COLUMNS_PAIRED], 2),
        *([] if time is None else _with_time(sheet, names, time)),
    }
    keys = (Key(columns, joint_codes(sheet, columns), Naming.COMPOSED) for columns in sorted(choices))
    in_order = [
        Key(tuple(name for name in sheet.keys if name in key.columns), key.codes, key.naming) for key in keys
    ]
    return [key for key in in_order if key.could_tell_things]


def joint_codes(sheet: Sheet, columns: Sequence[str]) -> Ints:
    codes = sheet.keys[columns[0]]
    for name in columns[1:]:
        codes = layout.joint(codes, sheet.keys[name])
    return codes


def _with_time(sheet: Sheet, names: Sequence[str], time: Ints) -> Iterator[tuple[str, ...]]:
    """Columns with no more values than a period has rows, each of which splits the periods most."""
    chosen, cells = list[str](), time
    names = [
        name for name in names if name in sheet.partners and sheet.keys[name].max() < layout.sizes(time).max()
    ]
    while names and len(chosen) < _MOST_TOGETHER and layout.sizes(cells).max() > 1:
        names = [
            name for name in names if sheet.keys[name].max() < layout.sizes(time).max() / (1 + len(chosen))
        ]
        splits = {name: layout.joint(cells, sheet.keys[name]) for name in names if name not in chosen}
        if not splits:
            return
        chosen.append(max(splits, key=lambda name: splits[name].max() / np.sqrt(sheet.keys[name].max() + 1)))
        cells = splits[chosen[-1]]
        if len(chosen) > 1:
            yield tuple(chosen)


def id_parts(sheet: Sheet, ids: Sequence[str]) -> list[Key]:
    keys = []
    for name, part in id_cuts(sheet, ids):
        column = sheet.table.column(name)
        key = Key((name,), codes_of(part.of(column)), Naming.COMPOSED, part)
        if key.could_tell_things and (part.unit == "parts" or _ending_counts(column, part, key.codes)):
            keys.append(key)
    return keys


def id_cuts(sheet: Sheet, ids: Sequence[str]) -> list[tuple[str, Part]]:
    names = [name for name in ids if _is_an_id(sheet.table.column(name))][:_IDS_CUT]
    return [(name, part) for name in names for part in _cuts(sheet.table.column(name))]


def _is_an_id(column: pl.Series) -> bool:
    known = column.drop_nulls()
    if not len(known) or known.n_unique() < len(column) / 2:
        return False
    if column.dtype.is_numeric():
        return bool((known % 1 == 0).all())
    return bool(
        (known.str.len_chars() <= _LONGEST_ID).all() and known.str.contains(r"\s").sum() <= len(known) / 10
    )


def _cuts(column: pl.Series) -> list[Part]:
    counts = pieces_of(column, "parts").list.len().drop_nulls().to_numpy()
    parts = int(np.median(counts))
    if parts < 2:
        return [Part("characters", None, -length) for length in range(1, _LONGEST_ENDING + 1)]
    starts = [Part("parts", None, -dropped) for dropped in range(1, min(parts, _MOST_PARTS))]
    return starts + [Part("parts", at, at + 1) for at in range(1, min(parts, _MOST_PARTS))]


def _ending_counts(column: pl.Series, start: Part, codes: Ints) -> bool:
    """Whether the rest of the id numbers the rows of each thing. That of a plain counter takes every value."""
    assert start.stop is not None
    endings = layout.sizes(codes_of(Part("characters", start.stop, None).of(column)))
    return bool(len(endings) < 10**-start.stop and endings.max() >= _MOSTLY * (codes.max() + 1))


def codes_of(values: pl.Series) -> Ints:
    return (values.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
