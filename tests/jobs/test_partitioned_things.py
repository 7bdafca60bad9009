"""Copies and undeclared things get the verdict on partitions that they get in memory, though the sample parts them."""

import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table, skipping
from sklearn.tree import ExtraTreeRegressor

from heldout.jobs.partitions import audit as partitioned
from heldout.jobs.partitions import group_sample, plan, things
from heldout.tasks import TASKS

ROWS = 4000
NEEDED = {"twins", "other_twins", "inflation", "metrics"}
ONLY_TWINS = {stage.field for stage in TASKS["regression"]().stages} - NEEDED


@pytest.fixture(autouse=True)
def too_large(monkeypatch):
    """The random sample is 150 rows, and each of whole groups 600."""
    monkeypatch.setattr(plan, "IN_MEMORY_CELLS", 0)
    monkeypatch.setattr(partitioned, "SAMPLE_CELLS", 1500)
    monkeypatch.setattr(group_sample, "_ROWS", 600)
    monkeypatch.setattr(group_sample, "_GROUP_ROWS", 15)
    with skipping(*ONLY_TWINS):
        yield


def visits(size, effect=3.0):
    """Each thing has `size` rows, a number, a steady measurement and a level of its own."""
    random = np.random.default_rng(0)
    thing = random.permutation(ROWS) // size
    x, noise = random.normal(size=(2, ROWS))
    height, level = random.normal(size=(2, ROWS))[:, thing]
    number = random.permutation(7 * ROWS)[thing]
    return pl.DataFrame({"x": x, "number": number, "height": height, "y": x + effect * level + noise / 4})


def on_disk(table, folder, files=2, **settings):
    folder.mkdir(exist_ok=True)
    for index, part in enumerate(table.iter_slices(len(table) // files + 1)):
        part.write_parquet(folder / f"{index}.parquet")
    return in_memory(folder, **settings)


def in_memory(data, **settings):
    return audit(data, model=ExtraTreeRegressor(random_state=0), **settings)


def told(report):
    found = finding(report, "twins-across-split")
    return found.status, found.observed, report.twins.source, report.twins.groups


def test_a_thing_with_few_rows_is_found_among_keys_that_mean_nothing(tmp_path):
    decoys = np.random.default_rng(1).integers(ROWS // 3, size=(2, ROWS))
    table = visits(4).with_columns(ticket=decoys[0], user=decoys[1])
    settings = {"inputs": ["number", "height"]}
    report = on_disk(table, tmp_path, **settings)
    assert told(report) == told(in_memory(table, **settings))
    assert (told(report)[0], report.other_twins) == ("warn", ())
    assert report.sampled.rows < 250  # Other estimates keep their random sample.


def test_keys_that_mean_nothing_stay_quiet(tmp_path):
    table = visits(4, effect=0).drop("height")
    assert told(on_disk(table, tmp_path)) == told(in_memory(table)) == ("pass", 0, "none", 0)


def test_two_columns_that_name_a_thing_together_are_found(tmp_path):
    thing = pl.col("number").rank("dense")
    steady = {f"kind{at}": pl.col("number").hash(at) % 7 for at in range(2)}
    table = visits(5).select(
        "y", shop=(thing // 40).cast(str) + "s", shelf=(thing % 40).cast(str) + "f", **steady
    )
    twins = on_disk(table, tmp_path, inputs=list(steady)).twins
    assert (set(twins.columns), twins.groups) == ({"shop", "shelf"}, ROWS // 5)


def test_a_part_of_an_id_is_found(tmp_path):
    table = visits(4).select("height", "y", file=pl.format("P{}_{}", "number", pl.int_range(pl.len())))
    twins = on_disk(table, tmp_path, inputs=["height"]).twins
    assert (twins.part, twins.groups) == ("parts[:-1]", ROWS // 4)


def test_a_tiny_test_side_brings_its_groups(tmp_path):
    side = pl.when(pl.int_range(pl.len()) < 24).then(pl.lit("test")).otherwise(pl.lit("train"))
    report = on_disk(visits(10).drop("x").with_columns(side=side), tmp_path, split="column:side")
    assert told(report)[:2] == ("warn", 24)
    assert report.inflation[0].test_rows >= 20


def test_copies_are_worth_what_they_are_in_memory(tmp_path):
    table = pl.concat([linear_table(ROWS // 2, noise=10)] * 2)
    ours, theirs = on_disk(table, tmp_path), in_memory(table)
    assert told(ours) == told(theirs)
    assert ours.inflation[0].hidden.value == pytest.approx(theirs.inflation[0].hidden.value, abs=0.1)


@pytest.mark.parametrize(("times", "source"), [(1, "none"), (2, "copies")])
def test_a_coarse_table_has_copies_only_if_it_was_appended_to_itself(tmp_path, monkeypatch, times, source):
    monkeypatch.setattr(partitioned, "SAMPLE_CELLS", 10_000)
    monkeypatch.setattr(group_sample, "_ROWS", 200)
    a, b = np.random.default_rng(0).integers(120, size=(2, ROWS // times))
    table = pl.concat([pl.DataFrame({"a": a, "b": b, "y": a * b % 17})] * times)
    with skipping(*ONLY_TWINS, "inflation"):
        assert on_disk(table, tmp_path).twins.source == in_memory(table).twins.source == source


def test_a_huge_group_keeps_its_share_however_the_rows_are_partitioned(tmp_path, monkeypatch):
    samples = []
    monkeypatch.setattr(things, "_is_new_thing", lambda sample, *_: samples.append(sample.table.frame))
    table = visits(4).select("y", number=pl.when(pl.col("x") < 0).then("number").otherwise(-1))
    for files in (2, 5):
        on_disk(table, tmp_path / str(files), files)
    first, second = samples
    assert first.equals(second)
    assert len(first) <= 600
    assert (first["number"] == -1).mean() == pytest.approx(0.5, abs=0.08)
    small = first.filter(pl.col("number") >= 0)
    assert len(table.join(small, on="number", how="semi")) == len(small)


def test_keys_that_were_not_searched_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(group_sample, "_MOST_KEYS", 1)
    table = visits(4, effect=0).select("y", "number", user=pl.col("number").shuffle(0))
    notes = " ".join(on_disk(table, tmp_path).data.notes)
    assert "Rows that share a value of number were not drawn together" in notes


@pytest.mark.parametrize("rows_a_day", [1, 700])
def test_a_cut_in_time_that_is_narrowed_in_steps_is_that_of_memory(tmp_path, monkeypatch, rows_a_day):
    monkeypatch.setattr(plan, "_MOST_TIMES", 1)
    table = visits(1).select("x", "y", day=pl.int_range(pl.len()).shuffle(0) // rows_a_day)
    with skipping(*ONLY_TWINS, *NEEDED - {"metrics"}):
        ours, theirs = on_disk(table, tmp_path, time="day"), in_memory(table, time="day")
    assert (ours.split.kind, ours.split.train_rows) == ("time", theirs.split.train_rows)
