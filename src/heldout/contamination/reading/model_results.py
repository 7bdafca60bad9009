"""Language models' results, from per-item rows, counts, logs or ready-made gaps, as one row for each model."""

from dataclasses import replace
from typing import Any

import polars as pl

from heldout.contamination.gap.record import GapSettings
from heldout.contamination.reading.harness_logs import find_logs
from heldout.contamination.reading.logged_sets import logged_counts, logged_sets
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables.markers import without_markers
from heldout.tables.read import read_cells, read_table
from heldout.tables.table import Table, column_of, fold_name

_TOTALS = ("total", "n", "count", "items")
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_ARRAY_COLUMNS = ["x0", "x1"]  # what two columns of an array, which has no header, are called
_FEWEST_ITEMS = 10  # fewer fractions than this are the accuracies of a few runs, and not partial credit


def read_results(source: Any, settings: GapSettings) -> tuple[pl.DataFrame, list[str]]:
    """`model`, with `drop` or else `public`, `fresh` and their `_size`; `family` and `loglikelihood` if given."""
    logs, notes = find_logs(source)
    if logs:
        tasks = logged_sets(
            logs, [(settings.public or "public").lower(), (settings.fresh or "fresh").lower()]
        )
        sets = _two_sets(list(tasks), settings)
        counts = logged_counts(logs, {name: tasks[name] for name in sets.values()}, settings.score, notes)
        return _side_by_side(counts, sets, list(tasks), notes), notes
    table = _read(source, "gap")
    notes = list(table.notes)
    has_gaps = column_named(table, "gap", "drop") or table.frame.columns == _ARRAY_COLUMNS
    if has_gaps and column_named(table, "set") is None:
        models = _value_of_each(table, ("gap", "drop"), notes).rename({"value": "drop"})
        if (models["drop"].abs() > 1).any():
            raise HeldoutError(
                f"The gaps in {table.source} must be shares from -1 to 1. Write 5 points as 0.05 or 5%."
            )
        is_public = table.frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    else:
        counts = _counts(table)
        names = counts["set"].str.to_lowercase().unique(maintain_order=True).to_list()
        sets, is_new = _two_sets(names, settings), _first_counts(table, counts, notes)
        models = _side_by_side(counts.filter(is_new), sets, names, notes)
        is_public = is_new & (counts["set"].str.to_lowercase() == sets["public"])
    return models.join(_extras(table, is_public), "model", maintain_order="left"), notes


def _extras(table: Table, is_public: pl.Series) -> pl.DataFrame:
    """Each model's family, and its mean log-likelihood over the rows that speak of the public set."""
    rows = pl.DataFrame({"model": texts_in(table, _model_column(table)), "is_public": is_public})
    extras = []
    if name := column_named(table, "family"):
        rows = rows.with_columns(family=table.column(name))
        extras.append(pl.col("family").drop_nulls().first())
    if name := column_named(table, "loglikelihood"):
        values = table.column(name).cast(pl.Float64, strict=False)
        refuse(table, values.is_null() & table.column(name).is_not_null(), f"'{name}' is not a number")
        rows = rows.with_columns(loglikelihood=values)
        extras.append(pl.col("loglikelihood").filter("is_public").mean())
    return rows.group_by("model").agg(extras)


def read_loglikelihoods(source: Any, notes: list[str]) -> pl.DataFrame:
    table = _read(source, "loglikelihood")
    return _value_of_each(table, ("loglikelihood",), notes).rename({"value": "loglikelihood"})


def _read(source: Any, second_column: str) -> Table:
    """Two columns with no header are a model and its figure."""
    try:
        return read_with_names(source, Reading())
    except HeldoutError as error:
        if "`names`" not in str(error):
            raise
        return read_with_names(source, Reading(names=("model", second_column)))


def read_with_names(source: Any, reading: Reading) -> Table:
    """A table whose names stay as they were typed: as numbers, the models 3.1 and 3.10 would be one."""
    table = read_table(source, reading)
    names = [column_named(table, name) for name in ("model", "set", "family")]
    if table.frame.width == 2 and names[0] is None and column_named(table, "correct") is None:
        names[0] = table.frame.columns[0]
    if misread := [name for name in names if name and table.types[name] in ("number", "time")]:
        typed = read_cells(source, reading).frame
        texts = {
            name: without_markers(column_of(typed, name).cast(pl.String).str.strip_chars())
            for name in misread
        }
        return replace(table, frame=table.frame.with_columns(**texts))
    return table


def column_named(table: Table, *names: str) -> str | None:
    by_name = {fold_name(column).replace(" ", "").replace("-", ""): column for column in table.types}
    return next((by_name[name] for name in names if name in by_name), None)


def _model_column(table: Table) -> str:
    return (
        table.frame.columns[0]
        if table.frame.width == 2 and not column_named(table, "model")
        else _needed(table, "model")
    )


def _needed(table: Table, name: str) -> str:
    if column := column_named(table, name):
        return column
    raise HeldoutError(
        f"{table.source} has no column '{name}'. Results need model, set and correct, or model and gap; "
        f"it has {words.listing(list(table.types), 8)}."
    )


def refuse(table: Table, is_bad: pl.Series, what: str) -> None:
    if (is_bad := is_bad.fill_null(True)).any():
        raise HeldoutError(
            f"{table.source} {table.places.describe(is_bad.arg_true()[0])}: {what}. Mend that row."
        )


def texts_in(table: Table, column: str) -> pl.Series:
    refuse(table, table.column(column).is_null(), f"'{column}' is missing")
    texts = table.column(column).cast(pl.String).str.normalize("NFKC").str.strip_chars()
    # A name typed in two letter cases is one name, spelled as it first was.
    return texts.to_frame().select(pl.first().first().over(pl.first().str.to_lowercase())).to_series()


def numbers_in(table: Table, column: str) -> pl.Series:
    values = table.column(column)
    if not values.dtype.is_numeric():
        texts = values.cast(pl.String).str.to_lowercase()
        values = texts.replace_strict(
            _TRUTHS, default=texts.cast(pl.Float64, strict=False), return_dtype=pl.Float64
        )
    refuse(table, values.is_null(), f"'{column}' is missing, or is not a number")
    return values.cast(pl.Float64)


def _counts(table: Table) -> pl.DataFrame:
    texts = {name: texts_in(table, _needed(table, name)) for name in ("set", "model")}
    correct, totals = numbers_in(table, _needed(table, "correct")), column_named(table, *_TOTALS)
    total = numbers_in(table, totals) if totals else pl.repeat(1.0, len(table), eager=True)
    what = (
        f"'correct' must be a count from 0 to '{totals}'"
        if totals
        else "'correct' must be from 0 to 1, or a count beside a column 'total'"
    )
    refuse(table, (correct < 0) | (correct > total) | (total <= 0), what)
    counts = pl.DataFrame({**texts, "correct": correct, "total": total})
    # Counts worked out from accuracies can be off by a rounding error.
    is_fraction = (pl.col("correct") - pl.col("correct").round()).abs() > 1e-6
    is_lone = (is_fraction.all() & (pl.len() < _FEWEST_ITEMS)).over("model", "set")
    refuse(
        table,
        counts.select(is_lone | (is_fraction & (pl.col("total") > 1))).to_series(),
        "'correct' looks like an accuracy, but must be a count of right answers, beside a column 'total'",
    )
    return counts


def _first_counts(table: Table, counts: pl.DataFrame, notes: list[str]) -> pl.Series:
    """False for a line of counts that repeats another in every column. Single items are often alike."""
    is_new = counts["total"] <= 1
    if not is_new.all():
        is_new |= table.frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    if repeats := int((~is_new).sum()):
        notes.append(
            f"Dropped {words.count(repeats, 'repeated line')} from {table.source}. "
            "To add up equal counts, give a column that tells their lines apart."
        )
    return is_new


def _side_by_side(
    counts: pl.DataFrame, chosen: dict[str, str], sets: list[str], notes: list[str]
) -> pl.DataFrame:
    models = counts.select("model").unique(maintain_order=True)
    for role, name in chosen.items():
        sums = (
            counts.filter(pl.col("set").str.to_lowercase() == name)
            .group_by("model")
            .agg(pl.sum("correct", "total"))
        )
        side = sums.select(
            "model", (pl.col("correct") / pl.col("total")).alias(role), pl.col("total").alias(f"{role}_size")
        )
        models = models.join(side, "model", how="left", maintain_order="left")
    complete = models.drop_nulls()
    if complete.is_empty():
        raise HeldoutError(
            "No model has results on both sets. Check that the models' names agree: "
            f"{revealed(words.listing(models['model'].to_list()))}."
        )
    if lacking := sorted(set(models["model"]) - set(complete["model"])):
        notes.append(f"Left out for lack of results on both sets: {words.listing(lacking, 8)}.")
    if unused := [name for name in sets if name not in chosen.values()]:
        notes.append(f"Sets that were not used: {words.listing(unused, 8)}.")
    return complete


def _two_sets(sets: list[str], settings: GapSettings) -> dict[str, str]:
    """Naming one of two sets names the other too. Which is which is never guessed."""
    given = {"public": settings.public, "fresh": settings.fresh}
    chosen = {role: (name or role).lower() for role, name in given.items()}
    for role, other in (("public", "fresh"), ("fresh", "public")):
        if given[role] is None and chosen[role] not in sets and chosen[other] in sets and len(sets) == 2:
            chosen[role] = next(name for name in sets if name != chosen[other])
    for role, name in chosen.items():
        if name not in sets:
            raise HeldoutError(
                f"There is no set '{name}'. Name the {role} set with `{role}`. {suggestion(name, sets)}"
            )
    if chosen["public"] == chosen["fresh"]:
        raise HeldoutError("`public` and `fresh` name the same set. Give two.")
    return chosen


def _value_of_each(table: Table, names: tuple[str, ...], notes: list[str]) -> pl.DataFrame:
    model = _model_column(table)
    others = [name for name in table.types if name != model]
    column = column_named(table, *names) or (others[0] if len(others) == 1 else _needed(table, names[0]))
    rows = pl.DataFrame({"model": texts_in(table, model), "value": numbers_in(table, column)})
    distinct = rows.unique(maintain_order=True)
    if repeats := len(rows) - len(distinct):
        notes.append(f"Dropped {words.count(repeats, 'repeated line')} from {table.source}.")
    if (
        differing := distinct.filter(pl.col("model").is_duplicated())["model"]
        .unique(maintain_order=True)
        .to_list()
    ):
        notes.append(
            f"{table.source} gives several values for {words.listing(differing)}; their mean was used."
        )
    return distinct.group_by("model", maintain_order=True).mean()
