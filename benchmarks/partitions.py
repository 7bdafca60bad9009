"""Time and peak memory of auditing a partitioned prediction log: python -m benchmarks.partitions [ROWS] [--cluster]

With --cluster, one audit runs without Dask, and then on a local cluster that loses a worker. The reports must agree.
"""

import argparse
import json
import math
import os
import shutil
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import run

ROWS_A_FILE = 1_000_000
BYTES_A_ROW = 80  # half for the log, and half for the hashes by which the audit counts twins
CASES = {
    "Every row a test row": "",
    "With a time split, twins and a cost": "--split time --time second --same customer --cost abs(actual-p)",
    "With a random split, and customers that heldout must find": "--split random",
}
ON_CLUSTER = "--split random --cost abs(actual-p)"
OF_THE_RUN = {"scheduler"}  # fields of the report that are no figures


def write_file(folder, rows, first):
    """Ten columns: the target, its prediction, a time, a customer, a region and five numbers."""
    random, count = np.random.default_rng(first), min(ROWS_A_FILE, rows - first)
    *x, noise = random.standard_normal((6, count), dtype=np.float32)
    customer = random.integers(rows // 3, size=count, dtype=np.uint32)
    habit = pl.Series(customer).hash().to_numpy() / 2.0**64  # which the predictions recall
    predicted = (50 + 3 * x[0] - 2 * x[1] + 10 * habit).astype(np.float32)
    columns = {f"x{at}": column for at, column in enumerate(x)}
    columns |= {"y": predicted + noise, "p": predicted, "customer": customer}
    columns |= {"second": first + np.arange(count)}
    columns |= {"region": pl.Series(list("nesw")).gather(random.integers(4, size=count))}
    pl.DataFrame(columns).write_parquet(folder / f"part-{first // ROWS_A_FILE:05}.parquet", compression="lz4")


def write_log(folder, rows):
    """Two files at a time, so that memory does not grow with the rows."""
    if shutil.disk_usage(folder.parent).free < rows * BYTES_A_ROW:
        sys.exit(f"This needs {rows * BYTES_A_ROW / 1e9:.0f} GB of disk. Name another folder in TMPDIR.")
    folder.mkdir()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(write_file, folder, rows), range(0, rows, ROWS_A_FILE)))


def audit(log, flags):
    """Seconds, megabytes and the report."""
    command = [sys.executable, "-m", "heldout", "audit", log, "--target", "y", "--prediction", "p"]
    saved = log.with_name("report.json")
    measured = run([*command, *flags.split(), "--html", saved.with_suffix(".html"), "--json", saved])
    report = json.loads(saved.read_text())
    if report["broken"] or not report["sampled"]:
        sys.exit(f"Checks broke, or the log is so small that it was read whole: {report['broken']}")
    if flags and report["twins"]["columns"] != ["customer"]:
        sys.exit("The audit missed the customers on both sides of the split.")
    return *measured, report


def on_disk(log, rows):
    for name, flags in CASES.items():
        seconds, megabytes, _ = audit(log, flags)
        print(f"| {name} | {rows:,} | {seconds:.0f} s | {megabytes:,.0f} MB |", flush=True)


def on_cluster(log, rows):
    from distributed import Client, LocalCluster

    seconds, _, alone = audit(log, ON_CLUSTER)
    print(f"| No cluster | {rows:,} | {seconds:.0f} s |", flush=True)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": log.parent}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        ended = threading.Event()
        # By then it is past the first pass over the files, and holds results that are still needed.
        killing = pool.submit(kill_a_worker, client, 4 * math.ceil(rows / ROWS_A_FILE), ended)
        try:
            seconds, _, shared = audit(log, f"{ON_CLUSTER} --scheduler {cluster.scheduler_address}")
        finally:
            ended.set()
        if not (tasks := killing.result()):
            sys.exit("The audit ended before a worker was killed.")
    print(f"| Two workers, one killed after {tasks:,} tasks and restarted | {rows:,} | {seconds:.0f} s |")
    ours, theirs = dict(leaves(alone)), dict(leaves(shared))
    if differing := sorted(at for at in ours | theirs if not agree(ours.get(at), theirs.get(at))):
        sys.exit(f"{len(differing):,} values differ, such as {differing[:10]}.")
    print(f"All {len(ours):,} values of the two reports agree, numbers to 1e-9.")


def kill_a_worker(client, after, ended):
    """Kills one of the cluster's own processes in the middle of a task, and gives how many it had done."""

    def progress(dask_worker):
        return os.getpid(), dask_worker.state.executed_count, dask_worker.state.executing_count

    while not ended.wait(0.1):
        for process, done, is_busy in client.run(progress).values():
            if done >= after and is_busy:
                os.kill(process, signal.SIGKILL)
                return done
    return 0


def leaves(value, at=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in OF_THE_RUN:
                yield from leaves(inner, f"{at}/{key}")
    else:
        yield at, value


def agree(ours, theirs):
    are_numbers = isinstance(ours, float) and isinstance(theirs, float)
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12) if are_numbers else ours == theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=50_000_000)
    parser.add_argument("--cluster", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_log(Path(scratch, "log"), asked.rows)
        (on_cluster if asked.cluster else on_disk)(Path(scratch, "log"), asked.rows)
