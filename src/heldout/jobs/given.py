"""The user's Python objects, which the settings only name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from heldout.schema.own import Metric


@dataclass(frozen=True)
class Given:
    test: Any = None
    models: Mapping[str, Any] = field(default_factory=dict)  # by setting, as the user gave each
    found: Mapping[str, Any] = field(default_factory=dict)  # the same, with files opened and names imported
    may_import: Collection[str] = ()  # the settings that may name a module
    arrays: Mapping[str, Any] = field(default_factory=dict)  # of predictions, by the column that each becomes
    splitter: Any = None
    metric: Metric | None = None
    metric_text: str | None = None  # the module:name that it was imported by


NOTHING = Given()
