"""The noise floor against a planted noise of 1: python -m benchmarks.floor [SEEDS]"""

import sys

import numpy as np
import polars as pl

from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_model
from heldout.measure.good.floor import measure_floor
from heldout.schema.settings import Settings


def friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


# Each kind's number of columns, and its signal.
KINDS = {
    "linear": (20, lambda x: np.linspace(1, 6, len(x)) @ x),
    "waves": (2, lambda x: 4 * np.sin(8 * x[0]) * np.cos(5 * x[1])),
    "Friedman": (10, friedman),
    "steps": (6, lambda x: 5 * (x[0] > 0.5) + 4 * (x[1] > 0.3) * (x[2] > 0.6) + np.floor(4 * x[3])),
    "categories": (5, lambda x: 3 * np.sin(7 * np.floor(12 * x[0])) + 3 * x[2] * np.floor(4 * x[1])),
    "irrelevant columns": (30, friedman),
    "uneven noise": (5, lambda x: 6 * x[0] + 3 * np.sin(6 * x[1])),
}


def make_table(kind, rows, seed):
    random, (width, signal) = np.random.default_rng(seed), KINDS[kind]
    x = random.random((width, rows))
    columns = {f"x{index}": values for index, values in enumerate(x)}
    if kind == "categories":
        columns |= {f"x{at}": [f"level {int(count * v)}" for v in x[at]] for at, count in enumerate((12, 4))}
    spread = np.sqrt(3) * x[0] if kind == "uneven noise" else 1
    return pl.DataFrame({**columns, "y": signal(x) + spread * random.normal(size=rows)})


def floor_of(table):
    study = split_study(*load(table, NOTHING, Settings(target="y")), has_predictions=False)
    return measure_floor(with_model(study, "linear", may_import=False)[0])


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 20)
    print(
        "| Data | Columns | Rows | Median floor | Declared a bound | Interval holds 1 | Unflagged, 35% off |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for rows in (5000, 400):
        for kind, (width, _) in KINDS.items():
            floors = [floor_of(make_table(kind, rows, seed)) for seed in seeds]
            rates = np.mean(
                [
                    (f.is_bound, f.low <= 1 <= f.high, not f.is_bound and abs(f.rmse - 1) > 0.35)
                    for f in floors
                ],
                axis=0,
            )
            cells = [kind, width, f"{rows:,}", f"{np.median([f.rmse for f in floors]):.2f}"]
            print("|", " | ".join(map(str, [*cells, *(f"{rate:.0%}" for rate in rates)])), "|")
