"""The time and memory for ten million new rows of 20 columns, as a whole process.

Run: python -m benchmarks.monitoring.speed
"""

import sys
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import run

FILES, ROWS_A_FILE, REFERENCE_ROWS = 20, 500_000, 20_000


def rows(count, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(18, count))
    frame = pl.DataFrame({f"x{at}": column for at, column in enumerate(x)})
    mean = x[:5].sum(axis=0)
    return frame.with_columns(
        region=pl.Series(list("abcdefgh")).gather(random.integers(8, size=count)),
        day=date(2025, 1, 1) + pl.duration(days=pl.Series(random.integers(365, size=count))),
        amount=mean + np.exp(x[0] / 3) * random.normal(size=count),
        amount_predicted=mean,
        churn=pl.Series(mean + random.logistic(size=count) > 0).cast(pl.Int8),
        churn_predicted=1 / (1 + np.exp(-mean)),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        reference, new = Path(folder, "reference.parquet"), Path(folder, "new")
        new.mkdir()
        rows(REFERENCE_ROWS, FILES).write_parquet(reference)
        for at in range(FILES):
            rows(ROWS_A_FILE, at).drop("amount", "churn").write_parquet(new / f"{at}.parquet")
        for target, other, task in (("amount", "churn", "regression"), ("churn", "amount", "classification")):
            command = [
                sys.executable,
                "-m",
                "heldout",
                "monitor",
                reference,
                new,
                "--time",
                "day",
                "--task",
                task,
            ]
            command += [
                "--target",
                target,
                "--prediction",
                f"{target}_predicted",
                "--html",
                Path(folder, "report.html"),
            ]
            seconds, megabytes = run([*command, "--drop", other, "--drop", f"{other}_predicted"])
            print(f"{task}: {seconds:.1f} s, {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
