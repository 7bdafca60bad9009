"""A user's own model, behind the Model interface."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import blank
from heldout.models.adapter import Adapter, Training
from heldout.models.class_outputs import as_array, heard, read_answers
from heldout.models.classes import Classes
from heldout.models.feed import Feed
from heldout.models.model import Donors, Model
from heldout.models.outputs import RepeatedLabelsError, read_output
from heldout.models.shares import stray_error
from heldout.models.slopes import measure_slopes
from heldout.models.threads import users_threads
from heldout.models.voice import Voice, as_taught, labels_to_teach, voice_of
from heldout.schema.exceptions import HeldoutError, ModelError, contained, describe
from heldout.tables.cells import listed
from heldout.tables.table import Table

_FEW_COLUMNS = 100


@dataclass(frozen=True)
class UserModel:
    adapter: Adapter
    table: Table
    feed: Feed
    columns: tuple[str, ...]
    seed: int
    groups: Ints | None = None  # a label for each row of the table
    other_luck: bool = False
    voice: Voice | None = None  # if the target has classes
    # Per blinded column, the row whose value all rows get.
    held: Mapping[str, int] = field(default_factory=dict)
    # How its output had to be read. They gather as it predicts, and its refits add to them.
    output_notes: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.adapter.name

    @property
    def classes(self) -> Classes | None:
        return self.voice.classes if self.voice else None

    @property
    def is_fitted(self) -> bool:
        return self.adapter.is_fitted

    @property
    def can_refit(self) -> bool:
        return self.adapter.can_refit

    @property
    def takes_weights(self) -> bool:
        return self.adapter.takes_weights

    def fit(self, rows: Ints, target: Floats, weights: Floats | None, without: Sequence[str] = ()) -> Model:
        if not self.can_refit:
            raise HeldoutError(
                f"The model {self.name} cannot be fitted again. "
                "Say which rows it has not seen, with `test` or `split`."
            )
        held = {name: _typical_row(self.table, name, rows) for name in without if name in self.columns}
        data = replace(self, held=held).data(rows, {})
        groups = None if self.groups is None else self.groups[rows]
        if voice := self.voice:
            positions = voice.classes.decode(target)
            taught = labels_to_teach(voice, self.adapter.model, np.unique(positions))
            target = as_taught(taught, positions)
        with self._blamed("while it was fitted"):
            adapter = self.adapter.fit(data, Training(target, weights, groups, self.seed, self.other_luck))
        if voice:
            voice = replace(voice_of(adapter, voice.classes, taught).speaking_like(voice), is_guess=False)
        # Only once it is fitted does a pipeline tell which columns it throws away.
        columns = tuple(name for name in self.columns if name not in adapter.needs.ignored)
        feed = replace(self.feed, guessed=(), faults=(), notes=())  # the copy learned from this very feed
        return replace(self, adapter=adapter, feed=feed, columns=columns, held=held, voice=voice)

    def data(self, rows: Ints, donors: Donors) -> Any:
        """What the user's object is given."""
        return self.feed.take(
            rows, {**donors, **{name: np.full(len(rows), row) for name, row in self.held.items()}}
        )

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        if not len(rows):
            return self.classes.encode(rows) if self.classes else np.empty(0)
        try:
            return self._ask(rows, donors or {})
        except RepeatedLabelsError:
            if len(np.unique(rows)) == len(rows):
                raise
        # It reorders its rows, so it must get each row at most once in a call.
        turns, predictions = _occurrences(rows), blank(len(rows), self.predict(rows[:0]))
        for turn in range(turns.max() + 1):
            own = turns == turn
            predictions[own] = self._ask(rows[own], {name: at[own] for name, at in (donors or {}).items()})
        return predictions

    def raw(self, rows: Ints, donors: Donors | None = None) -> Any:
        """A classifier's answers, before they are read."""
        assert self.voice
        output = self._output(rows, donors or {})
        values, notes = as_array(
            output, len(rows), self.name, lambda: self.data(rows, donors or {}), self.voice
        )
        self.output_notes.update(notes)
        return values

    def stray_error(self, numbers: Floats, rows: Ints, *, may_be_scores: bool) -> HeldoutError:
        what, places = f"The predictions of {self.name}", self.table.places
        return stray_error(numbers, what, lambda at: places.describe(rows[at]), may_be_scores=may_be_scores)

    def _ask(self, rows: Ints, donors: Donors) -> Floats:
        if voice := self.voice:
            values = self.raw(rows, donors)
            return read_answers(
                values, self.name, voice if voice.form else heard(voice, values, 0.5, self.name)[0]
            )
        output = self._output(rows, donors)
        predictions, notes = read_output(output, len(rows), self.adapter, lambda: self.data(rows, donors))
        self.output_notes.update(notes)
        return predictions

    def _output(self, rows: Ints, donors: Donors) -> Any:
        if self.feed.guessed:
            raise HeldoutError(
                f"The model {self.name} knows the levels of {listed(self.feed.guessed)} only by number, as "
                "XGBoost did before 3.1, so it could take one for another. Give a pandas frame with the "
                "categorical types of its training, or give its predictions as `prediction`."
            )
        if fault := next(iter(self.feed.faults), self.voice and self.voice.fault):
            raise HeldoutError(f"The model {self.name} cannot be used as it stands. {fault}")
        method = self.voice and self.voice.method
        with self._blamed("while it predicted"):
            ask = getattr(self.adapter.model, method) if method else self.adapter.predict
            return ask(self.data(rows, donors))

    def slopes(self) -> Mapping[str, float] | None:
        is_linear = self.is_fitted and self.adapter.may_be_linear and not self.classes
        return measure_slopes(self, self.table) if is_linear else None

    @contextmanager
    def _blamed(self, when: str) -> Iterator[None]:
        try:
            with nullcontext() if self._is_a_short_line else users_threads(), contained():
                yield
        except Exception as error:
            hint = self._hint(str(error))
            raise ModelError(f"The model {self.name} failed {when}. {describe(error)}{hint}") from error

    @property
    def _is_a_short_line(self) -> bool:
        """Threads would only change its last digits."""
        home = type(self.adapter.model).__module__
        return home.startswith("sklearn.linear_model") and len(self.columns) <= _FEW_COLUMNS

    def _hint(self, error: str) -> str:
        if self.groups is None and "groups" in error:
            return " Name the groups with `same`."
        if re.search(r"early stopping|'eval_set'", error):
            return " It gets no rows to stop on. Fit it first, or set its number of rounds and no early stop."
        odd = self.feed.unusual_numbers
        return f" It was given decimals or durations in {listed(odd)}." if odd else ""


def _occurrences(rows: Ints) -> Ints:
    """For each entry, how many earlier ones are the same row."""
    order = np.argsort(rows, kind="stable")
    counts = np.empty_like(rows)
    counts[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return counts


def _typical_row(table: Table, name: str, rows: Ints) -> int:
    """One that holds the column's median, and not a missing value if there is any other."""
    values = table.numbers(name)[rows]
    middle = np.count_nonzero(~np.isnan(values)) // 2
    return int(rows[np.argpartition(values, middle)[middle]])
