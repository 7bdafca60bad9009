from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz import fuzz
from scipy.sparse.csgraph import connected_components

from heldout import HeldoutError
from heldout.match import candidates, twin_groups
from heldout.schema.reading import Reading
from heldout.tables import Places, Table, read_table

KEYS = {"Ab c": "abc", "a-bc": "abc", "d": "d", None: None}
NAMES = ["red lion", "Lion, Red", "red lions", "blue lion", "lion", "...", None]
TENTHS = st.none() | st.integers(-12, 12).map(lambda tenths: Fraction(tenths, 10))
ROWS = st.lists(st.tuples(st.sampled_from(list(KEYS)), st.sampled_from(NAMES), TENTHS, TENTHS), min_size=1)
AMOUNTS = st.sampled_from(["0", "0.1", "0.3", "5", "0%", "10%", "25%", "50%", "90%"])


@pytest.mark.parametrize(
    ("part", "cut"),
    [
        ("parts[:-1]", lambda text: text.split("_")[:-1]),
        ("Parts[1 : 2]", lambda text: text.split("_")[1:2]),
        ("parts[-2:]", lambda text: text.split("_")[-2:]),
        ("characters[:3]", lambda text: text[:3]),
        ("characters[2:-1]", lambda text: text[2:-1]),
    ],
)
def test_parts_of_ids_match_as_python_slices_do(part, cut):
    ids = ["a_b_1", "a_b_2", "ab_1", "ab_2", "c_b_1", "a_bc_1", "x_a_b_1", "a", "a", "b_1"]
    expected = [
        next((at for at, other in enumerate(ids) if cut(other) == cut(text) and cut(text)), row)
        for row, text in enumerate(ids)
    ]
    assert twin_groups(table_of(id=ids), (), {"id": part}).tolist() == expected


def test_a_part_that_no_id_has_is_an_error():
    with pytest.raises(HeldoutError, match=r"No value of 'id' has parts\[3:4\]"):
        twin_groups(table_of(id=["a_1", "a_2"]), (), {"id": "parts[3:4]"})


def table_of(**columns):
    frame = pl.DataFrame(columns)
    kinds = {pl.String: "text", pl.Datetime: "time"}
    types = {name: kinds.get(dtype.base_type(), "number") for name, dtype in frame.schema.items()}
    rows = np.arange(len(frame))
    return Table(frame, types, Places(("row",), 0 * rows, rows), "the frame")


def components(linked):
    labels = connected_components(linked, directed=False)[1].tolist()
    return [labels.index(label) for label in labels]


def within(a, b, text):
    if a is None or b is None:
        return False
    if isinstance(a, str):
        ours, theirs = (name.lower().replace(",", "").replace(".", "") for name in (a, b))
        return fuzz.token_set_ratio(ours, theirs) >= float(text[:-1])
    allowed = Fraction(text[:-1]) / 100 * max(abs(a), abs(b)) if "%" in text else Fraction(text)
    return abs(a - b) <= allowed


@settings(max_examples=300)
@given(
    ROWS,
    st.booleans(),
    st.fixed_dictionaries(
        {}, optional={"name": st.sampled_from(["60%", "100%"]), "a": AMOUNTS, "b": AMOUNTS}
    ),
)
def test_groups_equal_a_brute_force_search_in_exact_arithmetic(rows, keyed, close):
    keyed = keyed or not close
    key, name, a, b = zip(*rows, strict=True)
    columns = {"name": name, "a": a, "b": b}
    linked = np.zeros((len(rows),) * 2)
    for i, j in combinations(range(len(rows)), 2):
        same = not keyed or (key[i] is not None and KEYS[key[i]] == KEYS[key[j]])
        linked[i, j] = same and all(within(columns[c][i], columns[c][j], text) for c, text in close.items())
    a, b = (pl.Series([x if x is None else float(x) for x in each], dtype=pl.Float64) for each in (a, b))
    table = table_of(key=pl.Series(key, dtype=pl.String), name=pl.Series(name, dtype=pl.String), a=a, b=b)
    assert twin_groups(table, ["key"] if keyed else [], close).tolist() == components(linked)


def test_grids_and_chunks_lose_no_pair(monkeypatch):
    monkeypatch.setattr(candidates, "_PAIRS_AT_ONCE", 100)
    monkeypatch.setattr(candidates, "_PAIRS_A_ROW", 0)
    a, b, c = np.random.default_rng(0).integers(-100, 100, (3, 1500))
    linked = (abs(a - a[:, None]) <= 6) & (abs(b - b[:, None]) <= 9)
    linked &= 5 * abs(c - c[:, None]) <= np.maximum(abs(c), abs(c[:, None]))
    groups = twin_groups(table_of(a=a, b=b, c=c), [], {"a": "6", "b": "9", "c": "20%"})
    assert groups.tolist() == components(linked)
    assert 200 < len(set(groups)) < 1300


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1h", [0, 0, 2, 3]), ("59min", [0, 1, 2, 3]), ("0.5", [0, 0, 0, 3]), ("1w", [0] * 4)],
)
def test_times(text, expected):
    times = [datetime(2024, 3, 1, 7, 13) + timedelta(hours=hours) for hours in (0, 1, 13, 181)]
    assert twin_groups(table_of(at=times), [], {"at": text}).tolist() == expected


@pytest.mark.parametrize(
    ("column", "text"), [("a", "-1"), ("a", "100%"), ("a", "7d"), ("a", "nan"), ("name", "0.9"), ("at", "2%")]
)
def test_a_bad_tolerance_is_named(column, text):
    with pytest.raises(HeldoutError, match=f"`close` for '{column}'.*not '{text}'"):
        twin_groups(table_of(a=[1.0], name=["x"], at=[datetime(2024, 1, 1)]), [], {column: text})


def test_too_many_pairs_are_refused_unless_none_need_making():
    a, b = np.random.default_rng(0).random((2, 50_000))
    with pytest.raises(HeldoutError, match="1,249,975,000 pairs"):
        twin_groups(table_of(a=a, b=b), [], {"a": "1", "b": "1"})
    assert not twin_groups(table_of(a=a), [], {"a": "1"}).any()
    assert not twin_groups(table_of(a=0 * a, b=0 * b), [], {"a": "1", "b": "1"}).any()


def test_restaurants(public_data):
    both = pl.concat([pl.read_csv(public_data / name) for name in ("fodors.csv", "zagats.csv")])
    groups = twin_groups(read_table(both, Reading()), [], {"name": "90%", "phone": "90%"})
    ids = both["id"].to_numpy()
    found = {tuple(pair) for pair in ids[np.argwhere(np.triu(groups == groups[:, None], 1))]}
    right = found & set(pl.read_csv(public_data / "matches_fodors_zagats.csv").rows())
    assert len(right) >= max(100, 0.95 * len(found))
