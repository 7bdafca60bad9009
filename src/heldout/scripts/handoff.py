"""The script's model and rows, as the ordinary audit takes them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe

from heldout.models.scales import SCALES
from heldout.schema.audit import AuditRecord
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.schema.reading import Reading
from heldout.scripts.case import Case
from heldout.scripts.evaluation import Trial
from heldout.tables import read_table
from heldout.tracing.log import CrossValidation, Snapshot

_PASSED_ON = {"accept", "threshold", "limit", "task", "positive", "unit", "title", "seed", "examples"}
_MOST_CELLS = 20_000_000  # of a sparse matrix, which a table holds in full
_MOST_UNREAD = 50


class _Side(NamedTuple):
    inputs: Snapshot
    target: Any
    unread: dict[str, pl.Series]  # the other columns of these rows as they were read, such as ids and dates


def hand_off(case: Case, audit: Callable[..., AuditRecord]) -> AuditRecord:
    """The model itself if the audit can run it, and else its predictions."""
    if not case.settings.audit:
        raise CannotMeasureError("`audit` is off.")
    task = "classification" if case.evaluation.is_classification else "regression"
    chosen = {"task": task} | case.settings.model_dump(include=_PASSED_ON, exclude_unset=True)
    reason = ""
    for data, settings in _ways(case):
        try:
            record = audit(data, **settings, **chosen)
        except HeldoutError as error:
            reason = reason or str(error)
            continue
        if "model" not in record.broken:
            return record
        reason = reason or record.broken["model"]
    raise CannotMeasureError(f"The script's rows could not be audited. {reason}")


def _ways(case: Case) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Of a loop over folds, each may have its own columns, so the last stands for all."""
    trial = case.evaluation.trials[-1]
    name = _target_name(case, trial)
    if isinstance(source := trial.source, CrossValidation):
        (table,), unread = _tables(case, name, _side(case, source.inputs, source.target))
        yield table, {"target": name, "drop": unread, "model": source.estimator, "split": source.folds}
    train, test = _side(case, trial.train, trial.train_target), _side(case, trial.test, trial.actual)
    scale = None if case.evaluation.is_classification else _scale_of(trial)
    if scale != "other":
        train = train._replace(target=SCALES[scale].back(train.target * 1.0)) if scale else train
        (first, second), unread = _tables(case, name, train, test)
        given = {"target": name, "drop": unread, "test": second}
        yield first, given | {"model": trial.model, "prediction_scale": scale}
        yield first, given | {"prediction": np.asarray(trial.predicted)}
    (alone,), unread = _tables(case, name, test)
    yield alone, {"target": name, "drop": unread, "prediction": np.asarray(trial.predicted)}


def _scale_of(trial: Trial) -> str | None:
    """That on which the model predicts, against that on which it is scored: None, one of `SCALES`, or "other"."""
    try:
        given, scored = (
            np.ravel(each) * 1.0 for each in (trial.model.predict(trial.test.data), trial.predicted)
        )
    except Exception:  # A bare booster takes only its own kind of matrix. The audit knows how to ask it.
        return None
    misses = {None: given} | {name: scale.inverse(given) for name, scale in SCALES.items()}
    name = min(misses, key=lambda name: np.nan_to_num(np.abs(misses[name] - scored).mean(), nan=np.inf))
    return name if np.abs(misses[name] - scored).mean() <= 0.1 * scored.std() else "other"


def _target_name(case: Case, trial: Trial) -> str:
    column = getattr(trial.actual.data, "name", None)
    with suppress(CannotMeasureError):
        if origins := case.lineage.origins(trial.test, trial.actual):
            column = case.lineage.target_column(origins, trial.actual) or column
    name = column if isinstance(column, str) and column else "target"
    return f"{name} (target)" if name in case.lineage.column_names(trial.test) else name


def _side(case: Case, inputs: Snapshot, target: Snapshot) -> _Side:
    unread, origins = {}, case.lineage.origins(inputs, target)
    if origins and (origins.rows >= 0).all() and hasattr(origins.read.table.data, "columns"):
        with suppress(HeldoutError, CannotMeasureError):
            own = {str(case.lineage.target_column(origins, target)), *case.lineage.column_names(inputs)}
            frame = read_table(origins.read.table.data, Reading()).frame
            names = [name for name in frame.columns if name not in own][:_MOST_UNREAD]
            unread = {name: frame[name].gather(origins.rows) for name in names}
    values = np.asarray(target.data)
    return _Side(inputs, values.ravel() if values.ndim == 2 and values.shape[1] == 1 else values, unread)


def _tables(case: Case, target: str, *sides: _Side) -> tuple[list[Any], list[str]]:
    """A table for each side, and the columns in them that the model does not read."""
    unread = [
        name for name in sides[0].unread if name != target and all(name in side.unread for side in sides)
    ]
    names = case.lineage.column_names(sides[0].inputs)
    tables = [
        _joined(
            side.inputs.data, names, {**{name: side.unread[name] for name in unread}, target: side.target}
        )
        for side in sides
    ]
    return tables, unread


def _joined(inputs: Any, names: list[str], more: dict[str, Any]) -> Any:
    """A frame stays the user's own kind, since their model may count on its types."""
    if is_pandas_dataframe(inputs):
        return inputs.reset_index(drop=True).assign(
            **{name: np.asarray(values) for name, values in more.items()}
        )
    if isinstance(inputs, pl.DataFrame):
        return inputs.with_columns(pl.Series(name, values) for name, values in more.items())
    if hasattr(inputs, "toarray"):
        if np.prod(inputs.shape) > _MOST_CELLS:
            raise CannotMeasureError("The model's inputs are a sparse matrix, too large to audit as a table.")
        inputs = inputs.toarray()
    matrix = np.asarray(inputs)
    return dict(zip(names, matrix.reshape(len(matrix), -1).T, strict=True)) | more
