"""The rows of a script, as tables."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from narwhals.dependencies import get_pandas, is_pandas_dataframe

from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.schema.reading import Reading
from heldout.scripts.rows import Lineage
from heldout.scripts.values import Array, array_of, joined
from heldout.tables import read_table
from heldout.tracing.log import Snapshot

_MOST_CELLS = 20_000_000  # of a sparse matrix, which a table holds in full
_MOST_UNREAD = 50


class Side(NamedTuple):
    inputs: Any  # None if they make no table
    names: list[str]
    target: Array
    unread: dict[str, pl.Series]  # the other columns of these rows as they were read, such as ids and dates
    column: str | None = None  # that the target was made from
    as_read: Array | None = None  # its values

    def table(self, more: dict[str, Any]) -> Any:
        """A frame stays the user's own kind, since their model may count on its types."""
        if is_pandas_dataframe(self.inputs):
            columns = {name: np.asarray(values) for name, values in more.items()}
            return self.inputs.reset_index(drop=True).assign(**columns)
        if isinstance(self.inputs, pl.DataFrame):
            return self.inputs.with_columns(pl.Series(name, values) for name, values in more.items())
        return more if self.inputs is None else dict(zip(self.names, self.inputs.T, strict=True)) | more


def side_of(lineage: Lineage, inputs: Snapshot, target: Snapshot) -> Side:
    data, own_name = _tabular(inputs.data), getattr(target.data, "name", None)
    names = [] if data is None else lineage.column_names(inputs)
    side = Side(data, names, array_of(target.data), {}, own_name if isinstance(own_name, str) else None)
    origins = lineage.origins(inputs, target)
    if origins and (origins.rows >= 0).all() and hasattr(origins.read.table.data, "columns"):
        with suppress(HeldoutError, CannotMeasureError):
            column = lineage.target_column(origins, target)
            frame = read_table(origins.read.table.data, Reading()).frame
            others = [name for name in frame.columns if name not in {str(column), *names}][:_MOST_UNREAD]
            side = side._replace(unread={name: frame[name].gather(origins.rows) for name in others})
            if column in frame.columns:
                side = side._replace(column=column, as_read=array_of(frame[column].gather(origins.rows)))
    return side


def _tabular(data: Any) -> Any:
    if is_pandas_dataframe(data) or isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "toarray"):
        return data.toarray() if np.prod(data.shape) <= _MOST_CELLS else None
    return np.asarray(data).reshape(len(data), -1)


def stacked(sides: Sequence[Side]) -> Side:
    first, inputs = sides[0], [side.inputs for side in sides]
    concat: Any = np.concatenate
    if not isinstance(first.inputs, np.ndarray):
        concat = pl.concat if isinstance(first.inputs, pl.DataFrame) else get_pandas().concat
    unread = {name: pl.concat([side.unread[name] for side in sides]) for name in unread_in_all(sides)}
    return Side(concat(inputs), first.names, joined([side.target for side in sides]), unread, first.column)


def unread_in_all(sides: Sequence[Side]) -> list[str]:
    return [name for name in sides[0].unread if all(name in side.unread for side in sides)]
