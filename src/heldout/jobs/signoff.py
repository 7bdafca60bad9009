"""What a reviewer needs to sign a report off: which models these were, and how to run it again."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import polars as pl

from heldout import datasets
from heldout.jobs.as_code import Writer, parameters_of, public_module
from heldout.jobs.given import Given
from heldout.jobs.live import FittedBuiltin, fitted_model
from heldout.jobs.versions import versions
from heldout.measure.study import Study
from heldout.schema.audit import Measurements
from heldout.schema.data import ModelInfo
from heldout.schema.options import is_object
from heldout.schema.recipe import Recipe

M = TypeVar("M", bound=Measurements)

_CARS = (392, 9)
_MOST_PARAMETERS = 300


def signed(measured: M, data: Any, given: Given, studies: Mapping[str, Study]) -> M:
    """`studies` holds that of each model, by the setting that gave it."""
    settings = measured.settings
    writer = Writer(lambda text: settings.examples or text in measured.data.columns)
    fields: dict[str, Any] = {"versions": versions()}
    objects = {"test": given.test, "split": given.splitter}
    for setting, study in studies.items():
        field = "champion" if setting == "champion" else "model"
        info, model = getattr(measured, field), _model(given.models.get(setting), study)
        with suppress(Exception):  # A model that cannot describe itself can still be audited.
            if model is not None and not info.is_column:
                fields[field] = _described(info, model, Writer(writer.may_quote))
                fields["versions"] |= _libraries(model)
        # One that stands as it was fitted is more than its parameters.
        objects[setting] = None if info.was_fitted and not info.was_refitted else given.models.get(setting)
    return measured.model_copy(update=fields | {"recipe": _recipe(measured, data, given, objects, writer)})


def _model(given: Any, study: Study) -> Any:
    """The user's own object, or what their file or name stood for."""
    if not isinstance(given, str | os.PathLike | None):
        return given
    if study.model is None or study.failure:
        return None
    fitted = fitted_model(study)
    fitted = fitted[0] if isinstance(fitted, list) else fitted
    return None if isinstance(fitted, FittedBuiltin) else fitted


def _described(info: ModelInfo, model: Any, writer: Writer) -> ModelInfo:
    parameters = {
        name: _class_name(value)
        if parameters_of(value) is not None
        else writer.code(value) or f"<{type(value).__name__}>"
        for name, value in _parameters(model).items()
    }
    return info.model_copy(update={"class_name": _class_name(model), "parameters": parameters})


def _parameters(model: Any) -> dict[str, Any]:
    """With those of its parts, as `step__name`. A booster of LightGBM keeps its own in `params`."""
    found = model.get_params() if hasattr(model, "get_params") else getattr(model, "params", None)
    return dict(list(found.items())[:_MOST_PARAMETERS]) if isinstance(found, dict) else {}


def _class_name(value: Any) -> str:
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{public_module(named) or named.__module__}.{named.__qualname__}"


def _libraries(model: Any) -> dict[str, str]:
    names = {type(part).__module__.partition(".")[0] for part in (model, *_parameters(model).values())}
    found = {
        name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(names - {"sklearn"})
    }
    return {name: str(version) for name, version in found.items() if version}


def _recipe(m: Measurements, data: Any, given: Given, objects: Mapping[str, Any], writer: Writer) -> Recipe:
    texts, code = {}, dict.fromkeys(_object_settings(m))
    for setting in code:
        with suppress(Exception):
            code[setting] = None if objects.get(setting) is None else writer.code(objects[setting])
    if given.metric_text:
        texts["metric"] = given.metric_text
    elif given.metric:
        code["metric"] = None
    if isinstance(data, str | os.PathLike):
        texts["data"] = os.fspath(data)
    else:
        is_cars = isinstance(data, pl.DataFrame) and data.shape == _CARS and data.equals(datasets.cars())
        code = {"data": "heldout.datasets.cars()" if is_cars else None, **code}
    imports = sorted(f"from {module} import {name}" for name, module in writer.imports.items())
    return Recipe(texts=texts, code=code, imports=tuple(imports))


def _object_settings(m: Measurements) -> Iterator[str]:
    for setting in ("model", "prediction", "lower", "upper", "champion", "challenger", "test", "split"):
        value = getattr(m.settings, setting, None)
        if is_object(value) and (value not in m.data.columns or value in {"<array>", f"<{setting}>"}):
            yield setting
    if any(map(is_object, m.settings.rules)):
        yield "rules"
