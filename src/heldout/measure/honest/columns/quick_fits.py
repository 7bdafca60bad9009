"""The small refits that decide whether a suspect matters."""

from collections.abc import Collection, Sequence

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.stats.trimmed_fit import clipped
from heldout.tables.table import Table

_MOST_COLUMNS = 30  # of numbers, and again of categories


def other_inputs(study: Study, rows: Ints, without: Collection[str], target: Floats) -> list[str]:
    """Of very many, the numbers that go most with `target`, a value for each of `rows`."""
    numbers, categories = (
        [name for name in study.inputs_of(kind) if name not in without] for kind in ("number", "category")
    )
    if len(numbers) > _MOST_COLUMNS:
        links = np.abs(clipped(study.table.matrix(numbers, rows).T) @ clipped(target))
        numbers = [numbers[at] for at in np.argsort(-links)[:_MOST_COLUMNS]]
    return numbers + categories[:_MOST_COLUMNS]


def quick_predictions(
    study: Study, table: Table, columns: Sequence[str], train: Ints, target: Floats, test: Ints
) -> Floats:
    """A row of predictions from each of the task's plain models. `target` is that of `train`."""
    models = (study.plain_model(kind, columns, table) for kind in study.task.challengers)
    return np.array([model.fit(train, target, None).predict(test) for model in models])
