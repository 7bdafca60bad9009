"""Settings for splitting that turned out to have no effect."""

import numpy as np

from heldout.schema.data import SplitKind
from heldout.schema.splitting import Splitting
from heldout.split.plan import Split
from heldout.split.times import cut_notes
from heldout.tables.table import Table


def split_notes(table: Table, settings: Splitting, split: Split) -> list[str]:
    has_gap = bool(settings.gap) and leaves_a_gap(table, settings, split)
    return setting_notes(table, settings, split.kind, has_gap=has_gap, has_folds=len(split.folds) > 1)


def leaves_a_gap(table: Table, settings: Splitting, split: Split) -> bool:
    times = table.numbers(settings.time or "")
    return any(
        np.count_nonzero(times < times[test].min()) > len(train) for train, test in split.folds if len(test)
    )


def setting_notes(
    table: Table, settings: Splitting, kind: SplitKind, *, has_gap: bool, has_folds: bool = False
) -> list[str]:
    """`has_gap` is whether some rows before the test side are not in training."""
    own = "the test table is your own" if kind == "given" else "the split is not by time"
    why: dict[str, str] = {}
    if settings.test_from and kind != "time":
        why["test_from"] = own
    if settings.gap and kind not in ("time", "splitter"):
        why["gap"] = own
    elif settings.gap and not has_gap and settings.gap.strip("0. "):
        why["gap"] = f"no row lies within {settings.gap}{_unit(table, settings)} before the test side"
    if "test_size" in settings.model_fields_set:
        if kind in ("given", "column"):
            why["test_size"] = "the test rows are your own"
        elif has_folds or (kind == "time" and settings.test_from):
            why["test_size"] = f"{'the folds choose' if has_folds else '`test_from` chooses'} the test rows"
    notes = cut_notes(table, settings) if kind == "time" else []
    return notes + [f"`{setting}` had no effect: {reason}." for setting, reason in why.items()]


def _unit(table: Table, settings: Splitting) -> str:
    """That of a plain number."""
    column = settings.time or ""
    if table.types[column] != "time" or not (settings.gap or "").replace(".", "").isdigit():
        return ""
    periods = table.clock(column).periods
    return f" {periods.unit}s" if periods else " days (write weeks as 2w, and months as 2mo)"
