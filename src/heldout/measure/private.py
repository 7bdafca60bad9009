"""A record without the values of key and text columns, for when `examples` is off.

It is made after all is measured and before any rule reads it. So no figure changes, and no sentence, chart or
file can hold what it lacks.
"""

import re
from collections.abc import Hashable
from typing import Any, TypeVar

from heldout.measure.column_names import names_a_person, names_a_row, names_a_thing
from heldout.measure.honest.entities import key_columns
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.measure.wrong.conditions import label_of
from heldout.schema.audit import Measurements
from heldout.schema.base import Record
from heldout.schema.data import Period
from heldout.schema.drift import ColumnShift
from heldout.schema.learning import Effect
from heldout.schema.piles import Spike
from heldout.schema.privacy import HIDDEN, alias, without_literals
from heldout.schema.settings import Settings
from heldout.schema.slices import Condition
from heldout.tables.kinds import FEW_LEVELS
from heldout.tables.table import Table, fold_name

M = TypeVar("M", bound=Measurements)

_ROWS_A_LEVEL = 10  # on average, in an ordinary category


def without_private(measured: M, study: Study) -> M:
    if study.settings.examples:
        return measured
    return _Hider(study, _private_columns(measured, study), measured.split.ordered_by).report(measured)


def _private_columns(measured: Measurements, study: Study) -> set[str]:
    """Keys, whether declared or found, ids, text, and categories that may well be keys."""
    table = study.table
    found = {*study.settings.twin_columns, *study.settings.series, *id_columns(study), *key_columns(study)}
    for twins in (measured.twins, *measured.other_twins):
        found.update(twins.columns if twins and twins.source == "key" else ())
    found.update(name for name in table.types if _looks_private(table, name))
    return found - {study.target}


def _looks_private(table: Table, name: str) -> bool:
    """The search for keys needs evidence, and finds none where each person's rows are unalike."""
    column, kind = table.column(name), table.types[name]
    if kind == "text" or names_a_row(name) or names_a_person(name):
        return True
    if kind != "category":
        return False
    levels = column.drop_nulls().unique()
    is_many = len(levels) > min(FEW_LEVELS, len(column) / _ROWS_A_LEVEL)
    return is_many or names_a_thing(name) or levels.str.contains(r"\w@\w").any()


class _Hider:
    def __init__(self, study: Study, private: set[str], time: str | None) -> None:
        self._table, self._private, self._time = study.table, private, time
        self._aliases: dict[Hashable, str] = {}

    def report(self, measured: M) -> M:
        hidden: M = self._walk(measured)
        fields: dict[str, Any] = {
            "settings": self._settings(measured.settings),
            "effects": {name: self._effect(name, effect) for name, effect in measured.effects.items()},
        }
        if measured.settings.split_column in self._private:
            fields["folds"] = tuple(
                fold.model_copy(update={"fold": at}) for at, fold in enumerate(measured.folds)
            )
        return hidden.model_copy(update=fields)

    def _walk(self, part: Any) -> Any:
        """Finds slices, periods and the like wherever a record keeps them."""
        if isinstance(part, tuple):
            return tuple(map(self._walk, part))
        if isinstance(part, dict):
            return {key: self._walk(item) for key, item in part.items()}
        if not isinstance(part, Record):
            return part
        return part.model_copy(update={name: self._walk(item) for name, item in part} | self._changes(part))

    def _changes(self, part: Record) -> dict[str, Any]:
        fields = dict(part)
        match part:
            case Condition() if self._has_private_value(part):
                value = part.value if part.kind != "range" else (part.low, part.high)
                return {"value": self._alias(part.column, value), "low": None, "high": None}
            case Period() if self._time in self._private:
                return {end: self._alias(self._time, fields[end]) for end in ("first", "last")}
            case ColumnShift() if part.column in self._private:
                bins = (b if b in {"other", "missing"} else self._alias(part.column, b) for b in part.bins)
                # The mean of a side that holds one thing is that thing's key.
                return {"bins": tuple(bins), "train_mean": None, "test_mean": None}
            case Spike() if part.column in self._private:
                return dict.fromkeys(("value", "low", "high"))
        return self._slice(fields) if "label" in fields and {"columns", "conditions"} & set(fields) else {}

    def _slice(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Of any record that has a `label` made from its `conditions`, or else about its `columns`."""
        label, conditions, named = fields["label"], fields.get("conditions", ()), fields.get("named")
        changes = {"named": self._formula(named)} if named else {}
        if any(map(self._has_private_value, conditions)):
            in_order = sorted(conditions, key=lambda condition: condition.kind == "range")
            changes["label"] = " and ".join(map(self._in_words, in_order))
        elif label == named:
            changes["label"] = changes["named"]
        elif not (conditions or named) and self._private.intersection(fields.get("columns", ())):
            changes["label"] = f"{' and '.join(fields['columns'])} is {self._alias(None, label)}"
        return changes

    def _in_words(self, condition: Condition) -> str:
        if not self._has_private_value(condition):
            return label_of([condition], self._table)
        verb = "is in the range" if condition.kind == "range" else condition.kind
        return f"{condition.column} {verb} {self._changes(condition)['value']}"

    def _has_private_value(self, condition: Condition) -> bool:
        return condition.column in self._private and condition.kind not in {"missing", "present"}

    def _effect(self, name: str, effect: Effect) -> Effect:
        if name not in self._private:
            return effect
        # An ordered curve cannot be drawn without its values.
        points = () if effect.is_ordered else effect.curve
        curve = tuple(point.model_copy(update={"label": self._alias(name, point.label)}) for point in points)
        return effect.model_copy(update={"curve": curve})

    def _settings(self, settings: Settings) -> Settings:
        """The user's own conditions may name a key's values too."""
        limits = {}
        for (name, value), limit in zip(settings.limit.items(), settings.limits, strict=True):
            limits[name.replace(limit.where, self._formula(limit.where)) if limit.where else name] = value
        fields: dict[str, Any] = {"limit": limits, "slice": tuple(map(self._formula, settings.slice))}
        for name in ("cost", "miss_cost", "false_alarm_cost"):
            if formula := getattr(settings, name):
                fields[name] = self._formula(formula)
        if settings.test_from and settings.time in self._private:
            fields["test_from"] = HIDDEN
        return settings.model_copy(update=fields)

    def _formula(self, text: str) -> str:
        is_column = fold_name(text.strip().strip('"')) in map(fold_name, self._table.types)
        names = (rf"(?<![^\W_]){re.escape(fold_name(name))}(?![^\W_])" for name in self._private)
        if is_column or not any(re.search(name, fold_name(text)) for name in names):
            return text
        return without_literals(text, lambda literal: self._alias(None, literal))

    def _alias(self, column: str | None, value: Hashable) -> str:
        return self._aliases.setdefault((column, value), alias(len(self._aliases) + 1))
