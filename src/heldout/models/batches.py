"""Ask a model about many rows, in calls of a size that keeps memory small."""

from collections.abc import Iterator, Mapping

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Model

_CELLS_A_CALL = 1 << 21  # 16 MB of float64, of which a model may hold a few copies
_ROWS_A_CALL = 1 << 19


def rows_a_call(width: int) -> int:
    """The most rows of `width` columns that a model is asked about at once."""
    return max(1, min(_ROWS_A_CALL, _CELLS_A_CALL // max(1, width)))


def slices(count: int, step: int) -> list[slice]:
    step = max(1, step)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def moved_predictions(model: Model, rows: Ints, moves: Mapping[str, Ints]) -> Iterator[tuple[str, Floats]]:
    """Yield each column with the predictions for its moves. Many columns' moves share one call.

    A column's moves, and its predictions, have the shape (moves, rows): the row whose value each row takes.
    With three classes or more, the predictions have a last axis for those.
    """
    names = list(moves)
    for batch in slices(len(names), rows_a_call(len(model.columns)) // (4 * len(rows))):
        some = names[batch]
        ends = np.cumsum([moves[name].size for name in some])
        parts = {name: slice(end - moves[name].size, end) for name, end in zip(some, ends, strict=True)}
        own = np.tile(rows, ends[-1] // len(rows))
        donors = {name: own.copy() for name in some}
        for name, part in parts.items():
            donors[name][part] = moves[name].ravel()
        after = model.predict(own, donors)
        for name, part in parts.items():
            yield name, after[part].reshape(-1, len(rows), *after.shape[1:])
