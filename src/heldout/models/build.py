"""From the `model` setting to a model."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heldout._arrays import Ints
from heldout.models.adapter import Adapter, Needs, classifier_error, library
from heldout.models.boosters import bare_booster, is_bare
from heldout.models.builtin import BUILTIN_MODELS, builtin_model
from heldout.models.classes import Classes
from heldout.models.columns import match_columns
from heldout.models.estimators import Estimator, declared_needs
from heldout.models.feed import build_feed
from heldout.models.kinds import is_method, only_classifies
from heldout.models.levels import known_levels
from heldout.models.matching import matched_share
from heldout.models.model import Model
from heldout.models.probes import with_guessed_levels, with_known_spellings, with_labels_if_read
from heldout.models.saved import import_named, load_model
from heldout.models.statistical import statistical
from heldout.models.user import UserModel
from heldout.models.voice import Voice, voice_of
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tables.table import Table


def build_model(
    spec: Any,
    table: Table,
    inputs: Sequence[str],
    *,
    seed: int,
    trust: bool = False,
    may_import: bool = False,
    groups: Ints | None = None,
    classes: Classes | None = None,
    voice: Voice | None = None,
    quantile: float | None = None,
) -> Model:
    """`spec` is a built-in name, a path, module:name, or the user's object. It may read any of `inputs`.

    `trust` allows whatever runs code. `may_import` allows only module:name. `groups` has a label for each row.
    `voice` is how the model spoke of the classes on another table. A built-in model aims at the `quantile`.
    """
    if isinstance(spec, str) and spec in BUILTIN_MODELS:
        return builtin_model(spec, table, inputs, seed=seed, classes=classes, quantile=quantile)
    spec = find_model(spec, trust=trust, may_import=may_import)
    adapter = _adapt(spec, table)
    if classes is None and voice is None and only_classifies(spec):
        raise classifier_error(adapter.name)
    labels = match_columns(adapter.name, adapter.needs, table, inputs)
    columns = tuple(name for name, label in labels.items() if label not in adapter.needs.ignored)
    names = list(labels)
    levels = known_levels(
        adapter.model, list(labels.values()), lambda at, values: matched_share(table, names[at], values)
    )
    sure = {at: known for at, known in levels.items() if not known.is_guess}
    voice = voice or (voice_of(adapter, classes) if classes else None)
    model = UserModel(
        adapter, table, build_feed(table, labels, adapter.needs, sure), columns, seed, groups, voice=voice
    )
    return with_labels_if_read(with_guessed_levels(with_known_spellings(model, sure), levels))


def find_model(spec: Any, *, trust: bool, may_import: bool) -> Any:
    """The object that a path or a module:name stands for. Anything else is itself."""
    if not isinstance(spec, str | os.PathLike) or spec in BUILTIN_MODELS:
        return spec
    return _find(os.fspath(spec), trust, may_import)


def _find(spec: str, trust: bool, may_import: bool) -> Any:
    if os.path.isfile(path := os.path.expanduser(spec)):  # noqa: PTH111, PTH113 - these never raise
        return load_model(Path(path), trust=trust)
    if re.fullmatch(r"[\w.-]+:[\w.]+", spec):
        return import_named(spec, "model", allowed=trust or may_import)
    if re.search(r"[./\\]", spec):
        raise HeldoutError(f"There is no `model` file '{spec}'. Check the path.")
    raise HeldoutError(
        f"There is no `model` '{spec}'. {suggestion(spec, BUILTIN_MODELS)} "
        "It can also be the path of a saved model, or module:name."
    )


def _adapt(model: Any, table: Table) -> Adapter:
    if isinstance(model, type):
        raise HeldoutError(f"`model` is the class {model.__name__}. Give an instance: {model.__name__}().")
    if library(model) == "statsmodels":
        return statistical(model, table.types)
    if is_bare(model):
        return bare_booster(model)
    asked = [name for name in ("predict", "predict_proba") if hasattr(model, name)]
    if hasattr(model, "fit") and (asked or hasattr(type(model), "predict")):
        return Estimator(model)
    if asked:
        return Adapter(model, getattr(model, asked[0]), declared_needs(model))
    if is_method(model):
        # Its owner knows the order of its columns.
        owner = _adapt(model.__self__, table)
        owner.can_refit, owner.is_fitted = False, True
        owner.method = None if owner.form else model.__name__
        return owner
    if callable(model):
        return Adapter(model, model, Needs())
    raise HeldoutError(
        f"`model` is of type {type(model).__name__}, which cannot predict. Give a built-in name, a saved "
        "model, an estimator or a function. For predictions already made, use `prediction`."
    )
