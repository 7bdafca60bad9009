"""A fitted model without its table, so that it can be sent to other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.build import build_model
from heldout.models.builtin import BuiltinModel
from heldout.models.class_outputs import read_answers
from heldout.models.model import Model
from heldout.models.outputs import as_numbers
from heldout.models.scales import SCALES, Rescaled
from heldout.models.shares import are_shares
from heldout.models.user import UserModel
from heldout.models.voice import Voice
from heldout.tables.table import Table


@dataclass(frozen=True)
class Portable:
    fitted: Any  # the user's own object, or a built-in model with an empty table
    columns: tuple[str, ...]
    levels: dict[str, list[str]]
    scale: str | None
    voice: Voice | None = None  # of the user's classifier

    @property
    def is_builtin(self) -> bool:
        return isinstance(self.fitted, BuiltinModel)

    def predict(self, table: Table, rows: Ints) -> Floats:
        model: Model
        if self.is_builtin:
            model = _on(self.fitted, replace(table, known_levels=self.levels))
        else:
            model = build_model(self.fitted, table, self.columns, seed=0, voice=self.voice)
            if isinstance(model, UserModel):  # A few rows may well hold only new levels.
                model = replace(model, feed=replace(model.feed, faults=()))
                if (
                    (voice := self.voice)
                    and voice.is_heard
                    and voice.form == "probabilities"
                    and not voice.is_regressor
                ):
                    return _unclipped(model, voice, rows)
        predicted = model.predict(rows)
        return SCALES[self.scale].back(predicted) if self.scale else predicted


def portable(model: Model, table: Table, inputs: tuple[str, ...]) -> Portable:
    """`inputs` are the columns that the model was built with."""
    scale = None
    if isinstance(model, Rescaled):
        scale, model = model.scale, model.inner
    if isinstance(model, UserModel):
        return Portable(model.adapter.model, inputs, {}, scale, model.voice)
    assert isinstance(model, BuiltinModel)
    levels = {name: table.levels(name) for name in model.columns if table.types[name] == "category"}
    return Portable(_on(model, table.take(np.arange(0))), inputs, levels, scale)


def _unclipped(model: UserModel, voice: Voice, rows: Ints) -> Floats:
    """A function's probabilities for test rows may not stray, even if those of the sample did not."""
    values = model.raw(rows)
    predicted = read_answers(values, model.name, voice)
    if not are_shares(numbers := as_numbers(values)):
        raise model.stray_error(numbers, rows, may_be_scores=False)
    return predicted


def _on(model: BuiltinModel, table: Table) -> BuiltinModel:
    assert model.fitted is not None
    return replace(model, table=table, fitted=replace(model.fitted, table=table))
