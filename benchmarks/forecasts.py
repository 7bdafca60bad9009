"""The time and memory of auditing many series of 200 steps, as a whole process. Run: python -m benchmarks.forecasts"""

import sys
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import run

STEPS = 200


def panel(series):
    random = np.random.default_rng(0)
    week = 1 + 0.3 * np.sin(np.arange(STEPS) * 2 * np.pi / 7)
    price = random.uniform(0.8, 1.2, (series, STEPS))
    expected = np.exp(random.normal(3, 1, (series, 1))) * week / price
    days = pl.date_range(date(2024, 1, 1), date(2024, 7, 18), eager=True)
    columns = {
        "shop": np.repeat(np.arange(series), STEPS),
        "day": pl.concat([days] * series),
        "price": price.ravel(),
    }
    frame = pl.DataFrame(columns | {"sales": random.poisson(expected).ravel(), "forecast": expected.ravel()})
    sales = pl.col("sales")
    return frame.with_columns(
        shop=pl.format("shop {}", "shop"),
        weekday=pl.col("day").dt.weekday(),
        lag_7=sales.shift(7).over("shop"),
        lag_14=sales.shift(14).over("shop"),
        mean_28=sales.shift(7).rolling_mean(28).over("shop"),
    )


def main():
    ways = {
        "predictions": ["--prediction", "forecast", "--split", "time"],
        "linear model": ["--drop", "forecast"],
    }
    print("| Series | Given | Seconds | MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        data, page = Path(folder, "sales.parquet"), Path(folder, "report.html")
        command = [sys.executable, "-m", "heldout", "audit", data, "--html", page, "--target", "sales"]
        command += ["--time", "day", "--series", "shop", "--horizon", "7"]
        for series in (100, 1000, 10_000):
            panel(series).write_parquet(data)
            for name, flags in ways.items():
                seconds, megabytes = run([*command, *flags])
                print(f"| {series:,} | {name} | {seconds:.1f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
