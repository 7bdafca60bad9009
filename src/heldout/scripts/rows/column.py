"""One column as numbers, so that the same cell is the same number in every library and type."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Floats, Ints

_WORDS = {"True": 1.0, "False": 0.0, "None": np.nan, "<NA>": np.nan, "NaT": np.nan}


def rounded(values: NDArray[Any]) -> NDArray[np.float32]:
    """What survives a change to float32, with one kind of zero and one kind of gap."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32) + np.float32(0)
    narrow[np.isnan(narrow)] = np.nan
    return narrow


def _number(label: str) -> float:
    try:
        return _WORDS[label] if label in _WORDS else float(label)
    except ValueError:
        # The bits of a float32 far beyond ordinary numbers.
        code = zlib.crc32(label.encode(errors="replace"))
        return float((2**23 + code % 2**23) * 2.0 ** (20 + (code >> 23) % 64))


@dataclass(eq=False)
class Column:
    cells: NDArray[Any]
    labels: dict[float, str] = field(default_factory=dict)  # the text that a number stands for

    @classmethod
    def of_labels(cls, codes: Ints, labels: Sequence[Any]) -> "Column":
        """A code of -1 is a gap."""
        texts = [str(label) for label in labels]
        numbers = [_number(text) for text in texts]
        words = {number: text for number, text in zip(numbers, texts, strict=True) if number >= 2.0**43}
        return cls(np.array([*numbers, np.nan])[codes], words)

    @property
    def values(self) -> Floats:
        return np.asarray(self.cells, dtype=float)

    @cached_property
    def _tally(self) -> tuple[Floats, Ints]:
        values = np.ascontiguousarray(self.values)
        return np.unique(values[~np.isnan(values)], return_counts=True)

    @property
    def levels(self) -> Floats:
        """Its distinct values in order, without gaps."""
        return self._tally[0]

    @cached_property
    def counts(self) -> Ints:
        """Of each level, and last of gaps."""
        return np.append(self._tally[1], len(self.cells) - self._tally[1].sum())

    @property
    def has_gaps(self) -> bool:
        return bool(self.counts[-1])

    @cached_property
    def codes(self) -> Ints:
        """Each row's place in `counts`."""
        if len(self.levels) < 1000:
            return np.searchsorted(self.levels, self.values)
        return np.unique(self.values, return_inverse=True)[1]

    @cached_property
    def ordinal(self) -> "Column":
        """With text as its place among the sorted labels, as encoders number it."""
        if not self.labels:
            return self
        order = np.argsort([self.labels.get(level, str(level)) for level in self.levels.tolist()])
        return Column(np.append(np.argsort(order), np.nan)[self.codes])
