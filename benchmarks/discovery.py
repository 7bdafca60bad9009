"""How long the searches for leaks take, before any refit: python -m benchmarks.discovery"""

import time

import numpy as np
import polars as pl

from heldout.jobs.draft import _study
from heldout.measure.honest import discovery, leaks, places
from heldout.schema.settings import Settings

LEVELS = (3, 5, 8, 12, 20, 30, 50, 100, 200, 400)


def table(rows):
    """Ten measurements, and ten columns of codes and categories that could each be a key."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(10, rows))
    codes = [random.integers(levels, size=rows) for levels in LEVELS]
    keys = [each if at % 2 else np.char.add("v", each.astype(str)) for at, each in enumerate(codes)]
    columns = {f"c{at}": column for at, column in enumerate([*keys, *numbers])}
    return pl.DataFrame(columns | {"y": numbers[:4].sum(axis=0) + 2 * random.normal(size=rows)})


def seconds(rows):
    study, start = _study(table(rows), Settings(target="y")), time.perf_counter()
    for search in (
        leaks.measure_leaks,
        discovery.groupings,
        discovery.categories,
        discovery.time_evidence,
        places.coordinates,
    ):
        search(study)
    return time.perf_counter() - start


if __name__ == "__main__":
    seconds(500)  # which imports what the searches need
    for size in (10_000, 200_000, 1_000_000):
        print(f"{size:,} × 20: {seconds(size):.1f} s")
