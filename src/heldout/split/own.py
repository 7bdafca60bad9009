"""The user's own folds: from a scikit-learn splitter, from pairs of positions, or from a column."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from heldout._arrays import Bools, Floats, Ints
from heldout.schema import words
from heldout.schema.data import SplitKind
from heldout.schema.exceptions import HeldoutError, contained, describe
from heldout.schema.privacy import revealed
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.tables.table import Table

_MOST_FOLDS = 500
_ALWAYS_TRAINING = -1  # as in scikit-learn's PredefinedSplit


def split_by_column(table: Table, name: str) -> Split:
    values, what = table.numbers(name), f"The fold column '{name}'"
    if table.types[name] != "number":
        spelt = table.column(name).cast(str).cast(float, strict=False)
        if spelt.null_count() == table.column(name).null_count():  # numbers that were read as labels
            values = spelt.to_numpy()
    if len(missing := np.flatnonzero(np.isnan(values))):
        raise HeldoutError(
            f"{what} is empty at {table.places.describe(int(missing[0]))}. Give each row a fold, or "
            f"{_ALWAYS_TRAINING} for a row that is only trained on."
        )
    labels = np.setdiff1d(values, [_ALWAYS_TRAINING])
    if (labels % 1).any():
        raise HeldoutError(
            f"{what} holds {revealed(words.exact(labels[labels % 1 > 0][0]))}. Give whole numbers or labels."
        )
    _check_count(len(labels), what)
    folds = {
        int(label): Fold(np.flatnonzero(values != label), np.flatnonzero(values == label)) for label in labels
    }
    return _split("folds", folds, len(table), what)


def split_by_splitter(
    splitter: Any, table: Table, target: Floats | Ints, groups: Ints | None, kept: Bools
) -> Split:
    """`table` holds the rows that were `kept` of those that the user gave."""
    if isinstance(splitter, type):
        raise HeldoutError(
            f"`split` is the class {splitter.__name__}. Give an instance: {splitter.__name__}()."
        )
    what = f"The splitter {type(splitter).__name__}" if hasattr(splitter, "split") else "`split`"
    # These were made before any row was dropped, and so count in the user's own rows.
    is_fixed = not hasattr(splitter, "split") or hasattr(splitter, "test_fold")
    if not (hasattr(splitter, "split") or isinstance(splitter, Iterable)):
        raise HeldoutError(
            f"`split` is of type {type(splitter).__name__}. Give a name such as time, a scikit-learn splitter, "
            "or pairs of training and test positions. For a number of folds, use `folds`."
        )
    try:
        with contained():
            given = islice(_pairs(splitter, table, target, groups), _MOST_FOLDS + 1)
            pairs = [(train, test) for train, test in given]
    except Exception as error:
        hint = " Name the groups with `same`." if groups is None and "groups" in str(error) else ""
        if not hasattr(splitter, "split"):
            hint = " Give a list of (train, test) pairs. For a fold number a row, use folds:COLUMN."
        raise HeldoutError(f"{what} failed. {describe(error)}{hint}") from error
    _check_count(len(pairs), what)
    position, folds = np.cumsum(kept) - 1, {}
    for number, pair in enumerate(pairs):
        sides = [_positions(side, len(kept) if is_fixed else len(table), what) for side in pair]
        folds[number] = Fold(*(position[side[kept[side]]] if is_fixed else side for side in sides))
    return _split("splitter", folds, len(table), what)


def group_labels(table: Table, groups: Ints | None, keys: Sequence[str]) -> Ints | None:
    """Numbered in the order of their keys, so that a splitter deals them as it would the user's column."""
    if groups is None:
        return None
    firsts, members = np.unique(groups, return_inverse=True)
    order = np.lexsort([firsts, *(table.numbers(name)[firsts] for name in reversed(keys))])
    return np.argsort(order)[members]


def _pairs(splitter: Any, table: Table, target: Floats | Ints, groups: Ints | None) -> Any:
    if not hasattr(splitter, "split"):
        return splitter
    data: Any = table.frame
    # Ours need the columns as they were read, with the audit's `date_format`, and the time's unit and zone.
    if hasattr(splitter, "_in_audit"):
        data = table
    elif table.native and is_pandas_dataframe(table.native.data):
        data = table.native.data
    # scikit-learn's own warn when they get groups that they do not use.
    takes_groups = groups is not None and (
        not type(splitter).__module__.startswith("sklearn.") or "Group" in type(splitter).__name__
    )
    return splitter.split(data, target.copy(), *([groups] if takes_groups else []))


def _positions(given: Any, rows: int, what: str) -> Ints:
    side = np.asarray(given)
    if side.dtype == np.bool_ and side.shape == (rows,):
        return np.flatnonzero(side)
    if side.ndim != 1 or (
        len(side) and (side.dtype.kind not in "iu" or side.min() < 0 or side.max() >= rows)
    ):
        raise HeldoutError(f"{what} must give row positions from 0 to {rows - 1}, and gave {str(side)[:60]}.")
    return side.astype(np.int64)


def _check_count(count: int, what: str) -> None:
    if not 0 < count <= _MOST_FOLDS:
        raise HeldoutError(
            f"{what} gives {'too many' if count else 'no'} folds. Give from 1 to {_MOST_FOLDS}."
        )


def _split(kind: SplitKind, given: Mapping[int, Fold], rows: int, what: str) -> Split:
    """A row that several folds test has its prediction from the first, so that it counts once."""
    tested, folds, retests = np.zeros(rows, dtype=np.bool_), {}, {}
    for number, (train, test) in given.items():
        if not (len(train) and len(test)):
            raise HeldoutError(f"{what} leaves fold {number} no {'test' if len(train) else 'training'} rows.")
        if shared := len(np.intersect1d(train, test)):
            raise HeldoutError(
                f"{what} puts {words.count(shared, 'row')} on both sides of fold {number}. That is no test."
            )
        test = test[np.sort(np.unique(test, return_index=True)[1])]
        if len(new := test[~tested[test]]):
            folds[number] = Fold(train, new)
        if len(new) < len(test):
            retests[number] = Fold(train, test)
        tested[test] = True
    return Split(kind, tuple(folds.values()), tuple(folds), retests)
