"""A user's own model, behind the Model interface."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.adapter import Adapter, classifier_error
from heldout.models.feed import Feed
from heldout.models.model import Donors, Model
from heldout.models.slopes import measure_slopes
from heldout.schema.exceptions import HeldoutError, ModelError, contained, describe
from heldout.tables.cells import listed
from heldout.tables.table import Table


@dataclass(frozen=True)
class UserModel:
    adapter: Adapter
    table: Table
    feed: Feed
    columns: tuple[str, ...]
    seed: int
    held: Mapping[str, int] = field(
        default_factory=dict
    )  # per blinded column, the row whose value all rows get

    @property
    def name(self) -> str:
        return self.adapter.name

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
        with self._blamed("while it was fitted"):
            adapter = self.adapter.fit(data, target, weights, self.seed)
        # Only once it is fitted does a pipeline tell which columns it throws away.
        columns = tuple(name for name in self.columns if name not in adapter.needs.ignored)
        feed = replace(self.feed, guessed=())  # the copy learned this feed's numbering
        return replace(self, adapter=adapter, feed=feed, columns=columns, held=held)

    def data(self, rows: Ints, donors: Donors) -> Any:
        """What the user's object is given."""
        return self.feed.take(
            rows, {**donors, **{name: np.full(len(rows), row) for name, row in self.held.items()}}
        )

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        if not len(rows):
            return np.empty(0)
        if self.feed.guessed:
            raise HeldoutError(
                f"The model {self.name} knows the levels of {listed(self.feed.guessed)} only by number, as "
                "XGBoost did before 3.1, so it could take one for another. Give a pandas frame with the "
                "categorical types of its training, or give its predictions as `prediction`."
            )
        data = self.data(rows, donors or {})
        with self._blamed("while it predicted"):
            output = np.asarray(self.adapter.predict(data))
        if output.shape not in ((len(rows),), (len(rows), 1)):
            raise HeldoutError(
                f"The model {self.name} returned shape {output.shape} for {len(rows)} rows. "
                "It must return one number for each row."
            )
        if output.dtype == bool or isinstance(output.flat[0], str):
            raise classifier_error(self.name)
        with self._blamed("as its predictions were read as numbers"):
            return output.astype(np.float64).ravel()

    def slopes(self) -> Mapping[str, float] | None:
        return measure_slopes(self, self.table) if self.is_fitted and self.adapter.may_be_linear else None

    @contextmanager
    def _blamed(self, when: str) -> Iterator[None]:
        try:
            with contained():
                yield
        except Exception as error:
            raise ModelError(f"The model {self.name} failed {when}. {describe(error)}") from error


def _typical_row(table: Table, name: str, rows: Ints) -> int:
    """One that holds the column's median, and not a missing value if there is any other."""
    values = table.numbers(name)[rows]
    middle = np.count_nonzero(~np.isnan(values)) // 2
    return int(rows[np.argpartition(values, middle)[middle]])
