"""How a model did on each of a benchmark's items."""

from typing import Any

import numpy as np
import polars as pl

from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.harness_logs import find_logs
from heldout.contamination.reading.logged_items import logged_results
from heldout.contamination.reading.model_results import (
    column_named,
    numbers_in,
    read_with_names,
    refuse,
    texts_in,
)
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables.cells import listed


def read_item_results(source: Any, score: str | None, benchmark: Benchmark) -> tuple[pl.DataFrame, list[str]]:
    """`model`, which may be null, `row` and `correct`."""
    items = len(benchmark.texts)
    logs, notes = find_logs(source)
    if logs:
        results = logged_results(logs, score, benchmark, notes)
    else:
        is_bare = isinstance(source, list | tuple | np.ndarray | pl.Series) and np.ndim(source) == 1
        is_bare = is_bare and len(source) > 0 and not isinstance(source[0], dict)
        results = _from_table({"correct": source} if is_bare else source, items)
    if stray := results.filter(~pl.col("row").is_in(np.arange(items, dtype=float)).fill_null(False)).height:
        raise HeldoutError(
            f"In `results`, {words.count(stray, 'row is', 'rows are')} for no item. "
            f"Number the items from 0 to {items - 1}."
        )
    if len(again := results.filter(pl.struct("model", "row").is_duplicated())):
        raise HeldoutError(
            f"`results` has item {again['row'][0]:.0f} twice for one model. Give one result for each, on one benchmark."
        )
    for model, size in results.group_by("model", maintain_order=True).len().rows():
        if size < items:
            notes.append(
                f"The results{f' of {model}' if model else ''} cover {size:,} of the {items:,} items."
            )
    return results.cast({"row": pl.Int64}), list(dict.fromkeys(notes))


def _from_table(source: Any, items: int) -> pl.DataFrame:
    table = read_with_names(source, Reading())
    column, model, row = (column_named(table, *names) for names in (["correct"], ["model"], ["row", "docid"]))
    if column is None:
        raise HeldoutError(
            f"{table.source} has no column 'correct', only {listed(list(table.types))}. Add one."
        )
    correct = numbers_in(table, column)
    refuse(table, ~correct.is_between(0, 1), f"'{column}' must be true or false, or from 0 to 1")
    models = texts_in(table, model) if model else pl.repeat(None, len(table), dtype=pl.String, eager=True)
    results = pl.DataFrame({"model": models, "correct": correct})
    if row:
        return results.with_columns(row=numbers_in(table, row))
    if sizes := set(results.group_by("model").len()["len"]) - {items}:
        raise HeldoutError(
            f"{table.source} has {words.count(min(sizes), 'result')} for {words.count(items, 'item')}. "
            "Give one for each, in order, or a column 'row' that counts the items from 0."
        )
    return results.with_columns(row=pl.int_range(pl.len()).over("model").cast(pl.Float64))
