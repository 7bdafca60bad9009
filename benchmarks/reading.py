"""Time and peak memory of reading a clean 1,000,000 × 20 CSV, beside polars.read_csv.

Run: python -m benchmarks.reading [ROWS]. Exits 1 if either is more than twice Polars'.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from heldout.schema.reading import Reading
from heldout.tables import read_table

READERS = {"polars": pl.read_csv, "heldout": lambda path: read_table(path, Reading(), target="c0")}
# Columns of decimals, of whole numbers, of categories and of dates.
TABLES = {"decimals": (20, 0, 0, 0), "mixed": (11, 5, 3, 1)}
REPEATS = 3
ALLOWED_RATIO = 2


def write(path, table, rows):
    decimals, whole, categories, dates = TABLES[table]
    rng = np.random.default_rng(0)
    levels = pl.Series([f"level {number}" for number in range(30)])
    columns = [rng.normal(0, 100, int(rows)).round(4) for _ in range(decimals)]
    columns += [rng.integers(0, 5000, int(rows)) for _ in range(whole)]
    columns += [levels.gather(rng.integers(0, 30, int(rows))) for _ in range(categories)]
    columns += [pl.Series(rng.integers(18000, 20000, int(rows))).cast(pl.Date) for _ in range(dates)]
    pl.DataFrame({f"c{place}": column for place, column in enumerate(columns)}).write_csv(path)


def measure(path, reader):
    def peak_megabytes():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    before, start = peak_megabytes(), time.perf_counter()
    READERS[reader](path)
    print(time.perf_counter() - start, peak_megabytes() - before)


def in_new_process(*arguments):
    """So that one step's peak memory does not hide another's."""
    done = subprocess.run([sys.executable, __file__, *arguments], check=True, stdout=subprocess.PIPE)
    return [float(figure) for figure in done.stdout.split()]


def main(rows="1000000"):
    worst = 0
    for table in TABLES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            in_new_process("write", path, table, rows)
            runs = [[in_new_process("measure", path, reader) for reader in READERS] for _ in range(REPEATS)]
        theirs, ours = np.min(runs, axis=0)
        ratios = ours / theirs
        worst = max(worst, *ratios)
        print(
            f"{table}: polars {theirs[0]:.2f} s, {theirs[1]:.0f} MB; heldout {ours[0]:.2f} s, "
            f"{ours[1]:.0f} MB; {ratios[0]:.2f}× the time, {ratios[1]:.2f}× the memory"
        )
    return int(worst > ALLOWED_RATIO)


if __name__ == "__main__":
    step = {"write": write, "measure": measure}.get(sys.argv[1]) if sys.argv[1:] else None
    sys.exit(step(*sys.argv[2:]) if step else main(*sys.argv[1:]))
