"""What a fresh report holds besides its record: the rows that were scored, and the fitted model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.measure.study import Study
from heldout.models.folds import OutOfFold
from heldout.models.model import Model
from heldout.models.portable import Portable, portable
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table


@dataclass(frozen=True)
class Live:
    """In place of either, the error says why there is none."""

    rows: pl.DataFrame | HeldoutError
    fitted: Any


@dataclass(frozen=True)
class FittedBuiltin:
    """One of the models that come with heldout."""

    _model: Portable = field(repr=False)
    _reading: Reading = field(repr=False)
    columns: tuple[str, ...]

    def predict(self, data: Any) -> Floats:
        """One prediction for each row of a frame or file that has the model's columns."""
        table = read_table(data, self._reading)
        for name in self.columns:
            if name not in table.types:
                raise HeldoutError(
                    f"The model reads the column '{name}', which {table.source} does not have."
                )
            if name not in self._model.levels and table.column(name).count():
                table.need_numbers(name, "input")
        return self._model.predict(table, np.arange(len(table)))


def live_parts(study: Study, **beside: Floats) -> Live:
    """`beside` holds further columns for the rows."""
    if study.failure:
        return Live(HeldoutError(study.failure), HeldoutError(study.failure))
    return Live(_rows(study, beside), fitted_model(study))


def _rows(study: Study, beside: dict[str, Floats]) -> pl.DataFrame | HeldoutError:
    if study.positions is None:
        return HeldoutError("The data was scored a partition at a time, so its rows were not kept.")
    scored, folds = study.scored, study.split.numbered
    columns = {
        "row": study.positions[scored.rows],
        "fold": np.repeat(list(folds), [len(fold.test) for fold in folds.values()]),
        "actual": study.task.as_given(scored.actual),
        "predicted": study.task.as_given(scored.predicted),
    }
    return pl.DataFrame(columns | beside)


def fitted_model(study: Study) -> Any:
    if study.model is None:
        return HeldoutError("Only predictions were given, so there is no fitted model.")
    if isinstance(study.model, OutOfFold):
        return [_own(study, model) for model in study.model.models]
    return _own(study, study.model)


def _own(study: Study, model: Model) -> Any:
    alone = portable(model, study.table, study.inputs)
    if not alone.is_builtin:
        return alone.fitted
    reading = Reading(**study.settings.model_dump(include=set(Reading.model_fields)))
    return FittedBuiltin(
        alone, reading.model_copy(update={"categorical": tuple(alone.levels)}), model.columns
    )
