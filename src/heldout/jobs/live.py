"""What a fresh report holds besides its record: the rows that were scored, and the fitted model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout._rows import are_known, by_class
from heldout.measure.study import Study
from heldout.models.classes import Classes, unsquashed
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

    def predict(self, data: Any) -> Any:
        """One prediction for each row of a frame or file that has the model's columns."""
        return self._predicted(data)

    def _predicted(self, data: Any) -> Floats:
        table = read_table(data, self._reading)
        for name in self.columns:
            if name not in table.types:
                raise HeldoutError(
                    f"The model reads the column '{name}', which {table.source} does not have."
                )
            if name not in self._model.levels and table.column(name).count():
                table.need_numbers(name, "input")
        return self._model.predict(table, np.arange(len(table)))


@dataclass(frozen=True)
class FittedClassifier(FittedBuiltin):
    """One of the classifiers that come with heldout."""

    _classes: Classes = field(repr=False)
    _cutoff: float = field(repr=False)

    @property
    def classes_(self) -> Any:
        """As the target has them, in sorted order."""
        return np.array(self._classes.values)

    def predict(self, data: Any) -> Any:
        """The class of each row of a frame or file that has the model's columns, at the report's cutoff."""
        return self._classes.labels(self._predicted(data), self._cutoff)

    def predict_proba(self, data: Any) -> Floats:
        """A column for each of `classes_`."""
        return by_class(self._predicted(data))[:, :: -1 if self._classes.positive == 0 else 1]


def live_parts(study: Study, **beside: Study) -> Live:
    """`beside` holds other studies, whose predictions for the same rows are added."""
    if study.failure:
        return Live(HeldoutError(study.failure), HeldoutError(study.failure))
    return Live(_rows(study, beside), fitted_model(study))


def _rows(study: Study, beside: dict[str, Study]) -> pl.DataFrame | HeldoutError:
    if study.positions is None:
        return HeldoutError("The data was scored a partition at a time, so its rows were not kept.")
    scored, folds = study.scored, study.split.numbered
    columns = {
        "row": study.positions[scored.rows],
        "fold": np.repeat(list(folds), [len(fold.test) for fold in folds.values()]),
        "actual": _labels(study, scored.actual, 0.5) if study.task.classes else scored.actual,
    }
    columns |= _told(study, scored.predicted, "predicted", "")
    for name, other in beside.items():
        columns |= _told(other, other.predictions_at(scored.rows), name, f"{name}_")
    return pl.DataFrame(columns)


def _told(study: Study, predicted: Floats, name: str, prefix: str) -> dict[str, Any]:
    """Numbers as they are. Of classes, the one that is called, and the probabilities or scores behind it."""
    classes, answers = study.task.classes, study.task.answers
    if not (classes and answers):
        return {name: predicted}
    columns: dict[str, Any] = {name: _labels(study, predicted, answers.cutoff)}
    if answers.form == "labels":
        return columns
    kind, numbers = (
        ("score", unsquashed(predicted)) if answers.form == "scores" else ("probability", predicted)
    )
    if numbers.ndim == 1:
        return columns | {prefix + kind: numbers}
    return columns | {f"{prefix}{kind}_{each}": numbers[:, at] for at, each in enumerate(classes.names)}


def _labels(study: Study, values: Floats, cutoff: float) -> pl.Series:
    assert study.task.classes
    positions = pl.Series(study.task.classes.decode(values, cutoff))
    return pl.Series(study.task.classes.values, strict=False).gather(
        positions.scatter(np.flatnonzero(~are_known(values)), None)
    )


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
    reading = reading.model_copy(update={"categorical": tuple(alone.levels)})
    if (classes := study.task.classes) and (answers := study.task.answers):
        return FittedClassifier(alone, reading, model.columns, classes, answers.cutoff)
    return FittedBuiltin(alone, reading, model.columns)
