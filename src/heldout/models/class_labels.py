"""Which of the target's classes a model, or a column of predictions, means by its own labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.classes import Classes, label_key
from heldout.models.matching import spelling
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed

Codes = tuple[int, ...]
"""The position of the class that 0, 1 and so on stand for. Empty where labels are the classes' own names."""


def position(label: Any, classes: Classes, codes: Codes = ()) -> int | None:
    if codes:
        number = spelling(label)
        return codes[int(number)] if number in range(len(codes)) else None
    if (at := classes.find(label)) is not None:
        return at
    return next((at for at, name in enumerate(classes.names) if spelling(name) == spelling(label)), None)


def sorted_codes(classes: Classes) -> Codes:
    """As scikit-learn's LabelEncoder numbers them."""
    return tuple(range(len(classes)))


def flag_codes(classes: Classes) -> Codes:
    """Of two classes, 1 or true flags the positive one."""
    return sorted_codes(classes)[:: -1 if classes.positive == 0 else 1]


def codes_of(labels: Collection[Any], classes: Classes) -> Codes | None:
    """How to read predictions that come with no list of classes. None if they are no labels."""
    for codes in ((), flag_codes(classes)):
        if all(position(label, classes, codes) is not None for label in labels):
            return codes
    return None


def certainties(positions: Ints, classes: Classes) -> Floats:
    """NaN where the position is negative."""
    values = classes.encode(positions)
    values[positions < 0] = np.nan
    return values


def columns_by_name(names: Sequence[Any], classes: Classes, what: str) -> list[int]:
    """The class of each column of a frame: `yes` or `p_yes`. Columns that are only numbered are in sorted order."""
    if [f"column_{name}" if isinstance(name, int) else name for name in names] == numbered_columns(
        len(classes)
    ):
        return list(sorted_codes(classes))
    found = [at for name in names if (at := _named_in(name, classes)) is not None]
    if len(set(found)) == len(names):
        return found
    raise HeldoutError(
        f"{what} has the columns {quoted(names)}, and the classes are {quoted(classes.names)}. "
        "Give one column for each class, under its name."
    )


def numbered_columns(count: int) -> list[str]:
    """As Polars names those of an array."""
    return [f"column_{at}" for at in range(count)]


def _named_in(name: Any, classes: Classes) -> int | None:
    """The class that a column's name is, or ends with."""
    text = label_key(name).rstrip(")]")
    ends = [] if text.startswith("column_") else [text[gap.end() :] for gap in re.finditer(r"[\W_]", text)]
    return next((at for label in (name, *ends) if (at := position(label, classes)) is not None), None)


def numbering(codes: Codes | Mapping[Any, int], classes: Classes) -> str:
    pairs = codes.items() if isinstance(codes, Mapping) else enumerate(codes)
    return words.listing([f"{label} for {classes.names[at]}" for label, at in pairs], 4)


def quoted(labels: Sequence[Any]) -> str:
    return revealed(words.listing([f"'{str(label)[:40]}'" for label in labels], 8))
