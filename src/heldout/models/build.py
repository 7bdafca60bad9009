"""From the `model` setting to a model."""

from collections.abc import Sequence
from typing import Any

from heldout.models.builtin import builtin_model
from heldout.models.model import Model
from heldout.tables.table import Table


def build_model(
    spec: Any,
    table: Table,
    inputs: Sequence[str],
    *,
    seed: int,
    trust: bool = False,
    may_import: bool = False,
) -> Model:
    return builtin_model(spec, table, inputs, seed=seed)
