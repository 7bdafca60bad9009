"""Any name is a name, though Polars takes some for patterns."""

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, linear_table, skipping

from heldout.schema.reading import Reading
from heldout.tables import read_table, stack
from heldout.tables.formula import evaluate

RANDOM = np.random.default_rng(0)
TABLE = linear_table(120).with_columns(
    c=pl.when(pl.col("c") < 1.5).then("c"),
    kind=pl.Series(RANDOM.choice(["u", "v", "w"], 120)),
    who=pl.Series([f"p{row % 40}" for row in range(120)]),
    when=pl.Series([f"{2020 + row // 48}-{row // 4 % 12 + 1:02}" for row in range(120)]),
)
PATTERNS = {name: f"^{name}$" for name in TABLE.columns} | {"b": "*"}


def renamed(table):
    return pl.DataFrame([column.alias(PATTERNS[column.name]) for column in table])


@skipping(*REFITS)
def test_an_audit_is_the_same_under_any_names(tmp_path):
    def run(table, name):
        table.write_csv(tmp_path / "t.csv")
        columns = {"target": name("y"), "time": name("when"), "same": name("who"), "slice": name("kind")}
        return audit(tmp_path / "t.csv", repeats=1, drop_missing=True, **columns)

    plain, odd = run(TABLE, str), run(renamed(TABLE), PATTERNS.get)
    assert list(odd.data.columns) == list(PATTERNS.values())
    assert odd.metrics == plain.metrics
    assert odd.twins.model_dump(include={"test_rows"}) == plain.twins.model_dump(include={"test_rows"})


def test_a_formula_may_name_them():
    table, rows = read_table(renamed(TABLE), Reading()), np.arange(len(TABLE))
    value = evaluate(""" "^a$" * "*" + if("^kind$" = '"*"', 1, 0) """, "cost", table, rows, {})
    assert value.to_list() == (TABLE["a"] * TABLE["b"]).to_list()


@pytest.mark.parametrize("form", ["polars", "pandas", "arrow", "dict", "parquet", "ndjson"])
def test_every_source_keeps_such_names(tmp_path, form):
    source = renamed(TABLE)
    if form in ("parquet", "ndjson"):
        getattr(source, f"write_{form}")(source := tmp_path / "table")
    elif form != "polars":
        pytest.importorskip("pyarrow")
        source = getattr(source, f"to_{form}")()
    table = stack(read_table(source, Reading()), source)
    assert table.frame.columns == list(PATTERNS.values())
    assert table.frame.rows() == read_table(TABLE, Reading()).frame.rows() * 2
