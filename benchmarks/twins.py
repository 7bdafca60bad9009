"""Time and memory of row matching on tables of 20 columns: python -m benchmarks.twins [ROWS ...]"""

import resource
import sys
import timeit
from functools import partial

import numpy as np
import polars as pl

from heldout.match import copy_groups, near_groups, twin_groups
from heldout.schema.reading import Reading
from heldout.tables import read_table


def make_table(rows):
    """A tenth of the rows are twins of others, with another spelling and slightly different numbers."""
    random = np.random.default_rng(0)
    source = np.arange(rows)
    source[-rows // 10 :] = random.integers(rows // 2, size=rows // 10)
    shops = random.integers(rows // 50, size=rows)[source]
    columns = {
        "shop": [f"Shop {shop}" if row % 2 else f"shop-{shop}" for row, shop in enumerate(shops)],
        "price": random.lognormal(3, 1, rows)[source] * random.uniform(0.995, 1.005, rows),
        "lat": random.uniform(30, 50, rows)[source] + random.uniform(0, 0.005, rows),
        "lon": random.uniform(-120, -70, rows)[source] + random.uniform(0, 0.005, rows),
    }
    columns |= {f"x{index}": random.normal(size=rows) for index in range(16)}
    return read_table(pl.DataFrame(columns), Reading())


def make_jittered(rows):
    """A tenth of the rows are others with a little noise in every column."""
    random = np.random.default_rng(0)
    source = np.arange(rows)
    source[-rows // 10 :] = random.integers(rows // 2, size=rows // 10)
    columns = {f"x{at}": random.normal(size=rows)[source] + random.normal(0, 0.01, rows) for at in range(20)}
    return read_table(pl.DataFrame(columns), Reading())


def measure(rows):
    table, jittered = make_table(rows), make_jittered(rows)
    *inputs, target = table.types
    place = {"lat": "0.01", "lon": "0.01"}
    jobs = {
        "a key and three tolerances": partial(twin_groups, table, ["shop"], {"price": "2%", **place}),
        "two tolerances, no key": partial(twin_groups, table, [], place),
        "one loose tolerance": partial(twin_groups, table, [], {"price": "50%"}),
        "identical rows": partial(twin_groups, table.take(np.zeros(rows, dtype=int)), ["shop"], place),
        "copies, none there": partial(copy_groups, table, inputs, target),
        "near twins, none there": partial(near_groups, table, inputs, 0),
        "near twins": partial(near_groups, jittered, list(jittered.types), 0),
    }
    for name, job in jobs.items():
        groups = job()
        seconds = min(timeit.repeat(job, number=1, repeat=2))
        joined = 0 if groups is None else int((groups != np.arange(rows)).sum())
        yield f"{rows:>10,}  {name:<28}{seconds:6.2f} s  {joined:>9,} rows joined"


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [100_000, 1_000_000]):
        print(*measure(size), sep="\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"Peak memory, tables included: {peak / 1e9:.2f} GB")
