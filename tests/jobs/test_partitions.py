"""Partitioned data gives the in-memory figures: from disk, and from a real scheduler with two workers."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, finding, linear_table, skipping, status
from sklearn.linear_model import Ridge

import heldout
from heldout.jobs.partitions import audit as partitioned
from heldout.jobs.partitions import group_sample
from heldout.jobs.partitions import plan as partitioned_plan

ROWS = 12_000
COMMON = {"weight": "w", "cost": "(actual - predicted) * w", "slice": ["region", "a > 1"], "repeats": 2}


def make_table():
    random, row = np.random.default_rng(1), pl.int_range(pl.len())
    region = pl.Series(["north", "south", "east"]).gather(random.integers(3, size=ROWS))
    table = linear_table(ROWS).with_columns(region=region, w=random.uniform(1, 2, ROWS), day=row // 7)
    spelling = pl.when(row % 2 == 0).then(pl.lit("Shop ")).otherwise(pl.lit("shop-"))
    return table.with_columns(
        shop=pl.when(row % 50 > 0).then(spelling + pl.Series(random.integers(9000, size=ROWS)).cast(str)),
        y=pl.when(row % 100 > 0).then(
            pl.col("y") + 30 + 3 * (pl.col("region") == "east") * pl.col("c").shuffle(1)
        ),
        p=pl.when(row % 333 > 0).then(3 * pl.col("a") - 2 * pl.col("b") + 29.9),
        side=pl.when(row % 3 == 0).then(pl.lit("test")).otherwise(pl.lit("train")),
    )


TABLE = make_table()


def write(table, folder):
    folder.mkdir()
    for index, part in enumerate(table.iter_slices(2500)):
        part.write_parquet(folder / f"part-{index}.parquet")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(TABLE, tmp_path_factory.mktemp("data") / "log")


@pytest.fixture
def too_large(monkeypatch):
    """Makes the table count as too large for memory, with a sample of a third of it."""
    monkeypatch.setattr(partitioned_plan, "IN_MEMORY_CELLS", 50_000)
    monkeypatch.setattr(partitioned, "SAMPLE_CELLS", 40_000)
    monkeypatch.setattr(group_sample, "_ROWS", 2000)


def exact_figures(report):
    figures = {name: score.value for name, score in report.metrics.items() if name != "medae"}
    figures |= {
        f"baseline {name}": report.metrics[name].baseline for name in ("rmse", "r2", "msle", "max_error")
    }
    figures |= {
        "bias": report.errors.bias,
        "under": report.errors.under_share,
        "worst": report.errors.worst[-1].actual,
    }
    figures |= {
        "net": report.cost.net,
        "gross": report.cost.gross,
        "baseline cost": report.cost.baseline_gross,
    }
    figures |= {"rows": report.data.rows, "train": report.split.train_rows, "test": report.split.test_rows}
    for piece in report.named_slices:
        figures |= {
            f"{piece.label} {name}": getattr(piece, name) for name in ("rows", "rmse", "bias", "cost_net")
        }
    if report.settings.same:
        figures |= report.twins.model_dump(include={"shared_groups", "test_rows", "groups", "largest_group"})
    return {name: value for name, value in figures.items() if value is not None}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"split": "column:side", "same": "shop"},
        {"split": "random", "same": "shop"},
        {"split": "time", "time": "day"},
    ],
    ids=["all", "column", "random", "time"],
)
@skipping(*REFITS)
def test_exact_figures_equal_those_in_memory(folder, too_large, settings):
    on_disk, in_memory = (audit(data, prediction="p", **COMMON, **settings) for data in (folder, TABLE))
    assert exact_figures(on_disk) == pytest.approx(exact_figures(in_memory), rel=1e-9)
    assert (on_disk.split.train_period, on_disk.split.test_period) == (
        in_memory.split.train_period,
        in_memory.split.test_period,
    )
    assert on_disk.sampled.rows < ROWS / 2
    assert "In a sample of" in finding(on_disk, "target-leak").summary
    ours, theirs = on_disk.metrics["rmse"], in_memory.metrics["rmse"]
    assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.3)
    assert on_disk.metrics["medae"].value == pytest.approx(in_memory.metrics["medae"].value, rel=0.12)
    weak = on_disk.slices[0]
    assert (weak.label, weak.rows) == ("region is east", on_disk.named_slices[0].rows)


@skipping(*REFITS)
def test_a_fitted_model_scores_every_row_of_a_test_table(tmp_path, too_large):
    known = TABLE.select("a", "b", "w", "region", "y").drop_nulls()
    train, test, model = known.head(4000), known.tail(7000), Ridge().fit(known.select("a", "b"), known["y"])
    on_disk = audit(
        write(train, tmp_path / "train"), test=write(test, tmp_path / "test"), model=model, **COMMON
    )
    assert exact_figures(on_disk) == pytest.approx(
        exact_figures(audit(train, test=test, model=model, **COMMON)), rel=1e-9
    )


@skipping(*REFITS)
def test_a_built_in_model_keeps_its_levels_in_every_partition(tmp_path, too_large):
    table = TABLE.select("a", "b", "c", "region", y=pl.col("y") + 50 * (pl.col("region") == "south")).sort(
        "region"
    )
    report = audit(write(table, tmp_path / "sorted"), repeats=1)
    assert report.metrics["rmse"].value == pytest.approx(
        audit(table, repeats=1).metrics["rmse"].value, rel=0.01
    )


def test_a_small_test_table_copied_from_training_is_caught(tmp_path, too_large):
    train = linear_table(40_000).with_columns(p=3 * pl.col("a") - 2 * pl.col("b"), id=pl.int_range(pl.len()))
    test = train.sample(300, seed=0).with_columns(pl.col("id") + 40_000, pl.col("p") + 1)
    report = audit(write(train, tmp_path / "train"), test=write(test, tmp_path / "test"), prediction="p")
    assert "300 of the 300 test rows have a twin" in finding(report, "twins-across-split").summary
    assert status(report, "twins-across-split") == "warn"
    assert report.sampled.rows < 4600


def test_copies_beside_a_declared_key_get_the_finding_that_they_get_in_memory(tmp_path, too_large):
    table = linear_table(12_000).with_columns(p=3 * pl.col("a") - 2 * pl.col("b"))
    table = pl.concat([table, table[:300]]).with_row_index("id")
    table = table.with_columns(
        side=pl.when(pl.col("id") < 10_000).then(pl.lit("train")).otherwise(pl.lit("test"))
    )
    on_disk, in_memory = (
        finding(audit(data, prediction="p", split="column:side", same="id"), "twins-across-split")
        for data in (write(table, tmp_path / "log"), table)
    )
    assert (on_disk.status, on_disk.observed) == (in_memory.status, 300)
    assert "300 of the 2,300 test rows have a twin" in on_disk.summary


@skipping(*REFITS)
def test_lost_rows_are_counted_as_in_memory_even_where_a_partition_is_lost_whole(tmp_path, too_large):
    row = pl.int_range(pl.len())
    table = TABLE.with_columns(
        p=pl.when(row == 7).then(np.inf).when((row // 2500 != 1) & (pl.col("region") != "east")).then("p")
    )
    settings = {"prediction": "p", "limit": {"mae where region": 5}}
    on_disk, in_memory = (audit(data, **settings) for data in (write(table, tmp_path / "log"), table))
    ours, theirs = (r.ledger.model_dump(exclude={"at_worst", "slices"}) for r in (on_disk, in_memory))
    assert (ours, on_disk.ledger.slices[0]) == (theirs, in_memory.ledger.slices[0])
    assert [piece.lost_rows for piece in on_disk.named_slices] == [
        piece.lost_rows for piece in in_memory.named_slices
    ]
    assert "region is east cannot be checked" in finding(on_disk, "over-limit").summary


@skipping(*REFITS)
def test_a_small_test_side_keeps_its_declared_twins(tmp_path, too_large):
    row = pl.int_range(pl.len())
    table = linear_table(20_000).with_columns(
        p=3 * pl.col("a"),
        key=row % 19_900,
        side=pl.when(row < 100).then(pl.lit("test")).otherwise(pl.lit("train")),
    )
    report = audit(write(table, tmp_path / "log"), prediction="p", split="column:side", same="key")
    assert report.sampled.split.test_rows == report.twins.test_rows == 100
    assert len(report.twins.pairs) == 5
    assert report.metrics["medae"].value == pytest.approx((table["y"] - table["p"])[:100].abs().median())


@pytest.mark.parametrize("levels", [2, 30])
def test_rows_that_are_equal_by_chance_give_a_fair_sample(tmp_path, too_large, levels):
    a, b, noise = np.random.default_rng(0).integers(levels, size=(3, 40_000))
    table = pl.DataFrame({"a": a, "b": b, "y": a + b + noise, "p": a + b + levels / 2})
    report = audit(write(table, tmp_path / "log"), prediction="p", split="random")
    assert report.sampled.rows == pytest.approx(4000, rel=0.05)
    assert status(report, "twins-across-split") == "pass"


@skipping(*REFITS)
def test_test_rows_with_no_baseline_are_treated_as_in_memory(tmp_path, too_large):
    table = TABLE.with_columns(old=pl.when(pl.int_range(pl.len()) % 9 > 0).then(pl.col("a") + 30))
    on_disk, in_memory = (
        audit(data, prediction="p", baseline="old", **COMMON)
        for data in (write(table, tmp_path / "log"), table)
    )
    assert exact_figures(on_disk) == pytest.approx(exact_figures(in_memory), rel=1e-9)
    ours, theirs = ([n for n in r.data.notes if n.startswith("Dropped")] for r in (on_disk, in_memory))
    assert ours == theirs


@skipping(*REFITS)
def test_no_thing_crosses_a_group_split(folder, too_large):
    report = audit(folder, prediction="p", same="shop", split="group")
    assert (report.twins.shared_groups, status(report, "twins-across-split")) == (0, "pass")
    assert report.split.test_rows == pytest.approx(0.2 * ROWS, rel=0.1)


@skipping(*REFITS)
def test_folders_named_for_a_column_give_that_column(tmp_path, too_large):
    TABLE.write_parquet(tmp_path / "log", partition_by="side")
    assert audit(tmp_path / "log", prediction="p", split="column:side").split.train_rows == 7920


def test_a_bad_partition_is_named(tmp_path):
    folder = write(TABLE, tmp_path / "log")
    TABLE.head(5).drop("c").write_parquet(folder / "part-3.parquet")
    with pytest.raises(heldout.HeldoutError, match=r"part-3\.parquet differ in the columns 'c'"):
        audit(f"{folder}/*.parquet", prediction="p")
    (folder / "part-3.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(heldout.HeldoutError, match=r"part-3\.parquet cannot be read"):
        audit(folder, prediction="p")


@pytest.mark.parametrize("cells", [50_000, 10**9], ids=["on disk", "in memory"])
@skipping(*REFITS)
def test_no_file_of_a_folder_is_left_out_silently(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(partitioned_plan, "IN_MEMORY_CELLS", cells)
    table = linear_table(13_000).with_columns(p=pl.col("a"))
    folder = write(table, tmp_path / "log")
    for index, ending in enumerate(["parquet.gzip", "parq", "pq"]):
        (folder / f"part-{index}.parquet").rename(folder / f"part-{index}.{ending}")
    for name in ("_SUCCESS", ".part-4.parquet.crc", "more.csv"):
        (folder / name).touch()
    report = audit(folder, test=write(table.tail(50), tmp_path / "test"), prediction="p")
    assert report.split.train_rows == 13_000
    assert any(note.endswith("Parquet name: 'more.csv'.") for note in report.data.notes)
    (tmp_path / "test" / "part-1.parquet.tmp").touch()
    with pytest.raises(heldout.HeldoutError, match=r"partly written: it holds 'part-1\.parquet\.tmp'"):
        audit(folder, test=tmp_path / "test", prediction="p")


@skipping(*REFITS)
def test_the_order_of_day_and_month_is_decided_once(tmp_path, too_large):
    def dated(rows_a_day):
        day = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()) // rows_a_day)
        return TABLE.with_columns(day=day.dt.strftime("%d/%m/%Y"))

    settings = {"prediction": "p", "split": "time", "time": "day"}
    on_disk, in_memory = audit(write(dated(300), tmp_path / "log"), **settings), audit(dated(300), **settings)
    assert on_disk.split.test_period == in_memory.split.test_period
    with pytest.raises(heldout.HeldoutError, match=r"part-0\.parquet row 1101, .* Set `date_format`"):
        audit(write(dated(1100), tmp_path / "short"), **settings)


def test_a_dask_partition_that_lacks_a_column_is_named():
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=3)
    frame = frame.map_partitions(
        lambda part: part.drop(columns="c") if part.index[0] == 4000 else part,
        meta=frame.head(0),
        enforce_metadata=False,
    )
    with pytest.raises(heldout.HeldoutError, match="partition 1 differ in the columns 'c'"):
        audit(frame, prediction="p")


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def test_an_unreachable_scheduler_is_named(folder):
    pytest.importorskip("distributed")
    with pytest.raises(heldout.HeldoutError, match="No Dask scheduler answers"):
        audit(folder, prediction="p", scheduler=free_address())


@skipping(*REFITS)
def test_a_dask_frame_is_audited_by_partition(too_large):
    frame = pytest.importorskip("dask.dataframe").from_pandas(TABLE.to_pandas(), npartitions=4)
    settings = {"prediction": "p", "split": "column:side", "same": "shop", **COMMON}
    assert exact_figures(audit(frame, **settings)) == pytest.approx(
        exact_figures(audit(TABLE, **settings)), rel=1e-9
    )


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler with two worker processes, all on loopback."""
    distributed, address = pytest.importorskip("distributed"), free_address()
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path, *loopback]
    commands = [["scheduler", "--port", address.rpartition(":")[2], *loopback], worker, worker]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command], stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@skipping("exposure", "challenge", "rematches", "floor")
def test_a_cluster_gives_the_same_figures_though_a_worker_dies(folder, too_large, cluster, tmp_path):
    address, workers = cluster
    started, marker = [worker.pid for worker in workers], str(tmp_path / "killed")

    def model(rows):
        """The first worker to score a whole partition's test rows is killed in the act."""
        if os.getpid() in started and 700 < len(rows) < 900:
            try:
                Path(marker).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return 3 * np.asarray(rows["a"]) - 2 * np.asarray(rows["b"]) + 30

    settings = {"model": model, "split": "column:side", "same": "shop", **COMMON}
    on_cluster = audit(folder, scheduler=address, **settings)
    assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    with skipping(*REFITS):
        in_memory = audit(TABLE, **settings)
    assert exact_figures(on_cluster) == pytest.approx(exact_figures(in_memory), rel=1e-9)
    on_disk = audit(folder, **settings)
    assert (on_cluster.importance, on_cluster.inflation) == (on_disk.importance, on_disk.inflation)


@skipping(*REFITS)
def test_a_limit_is_not_passed_on_a_slice_whose_lost_rows_the_sample_lacks(tmp_path, too_large):
    row = pl.int_range(pl.len())
    table = linear_table(100_000).with_columns(p=pl.when(row != 1).then(3 * pl.col("a")), rare=row < 20)
    report = audit(write(table, tmp_path / "log"), prediction="p", limit={"mae where rare": 50})
    assert "leaves out 1 row with no prediction" in " ".join(report.reasons)


def test_a_few_copied_rows_are_not_taken_for_most_of_the_test(tmp_path, too_large):
    table = linear_table(40_000).with_columns(p=3 * pl.col("a"))
    side = pl.when(pl.int_range(pl.len()) < 30_000).then(pl.lit("train")).otherwise(pl.lit("test"))
    table = pl.concat([table, table[:5000]]).with_columns(side=side)
    report = audit(write(table, tmp_path / "log"), prediction="p", split="column:side", same="a")
    assert status(report, "trained-on-test") != "fail"
