"""Time and peak memory of auditing a partitioned prediction log: python -m benchmarks.partitions [ROWS]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import run

ROWS_A_FILE = 1_000_000


def write_log(folder, rows):
    """Ten columns: the target, its prediction, a time, a customer, a region and five numbers."""
    for index in range(rows // ROWS_A_FILE):
        random = np.random.default_rng(index)
        x = random.standard_normal((5, ROWS_A_FILE), dtype=np.float32)
        predicted = 50 + 3 * x[0] - 2 * x[1]
        columns = {f"x{at}": column for at, column in enumerate(x)}
        columns |= {"y": predicted + random.normal(size=ROWS_A_FILE), "p": predicted}
        columns |= {"second": index * ROWS_A_FILE + np.arange(ROWS_A_FILE)}
        columns |= {"customer": random.integers(rows // 3, size=ROWS_A_FILE)}
        columns |= {"region": pl.Series(list("nesw")).gather(random.integers(4, size=ROWS_A_FILE))}
        pl.DataFrame(columns).write_parquet(folder / f"part-{index}.parquet", compression="lz4")


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 50_000_000
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        log.mkdir()
        write_log(log, rows)
        audit = [sys.executable, "-m", "heldout", "audit", log, "--target", "y", "--prediction", "p"]
        audit += ["--html", Path(scratch, "report.html")]
        cases = {
            "Every row a test row": "",
            "With a time split, twins and a cost": "--split time --time second --same customer --cost abs(actual-p)",
        }
        for name, flags in cases.items():
            seconds, megabytes = run([*audit, *flags.split()])
            print(f"| {name} | {rows:,} | {seconds:.0f} s | {megabytes:,.0f} MB |", flush=True)
