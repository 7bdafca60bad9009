"""heldout's whole audit beside skore's checks, inspection and HTML, as whole processes.

python -m benchmarks.peers [--peers FOLDER] [--rows N ...] [--models KIND ...] [--runs 3]

skore is installed into an environment of its own. Both sides read the same Parquet file, split off a fifth, fit the
same scikit-learn model, and write a page. Each keeps its defaults: heldout shuffles 30 times, skore 5. They take
turns, and the speed-up is the median of the turns' ratios. For a classifier, the highest fifth of the target is the
positive class.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.processes import run

CLASSIFIERS = ("logistic", "boosted-classifier")
MODELS = ("linear", "boosted", *CLASSIFIERS)
MODEL = """
import sys
path, kind, page = sys.argv[1:]
if kind == "linear":
    from sklearn.linear_model import LinearRegression
    model = LinearRegression()
elif kind == "logistic":
    from sklearn.linear_model import LogisticRegression
    model = LogisticRegression()
elif kind == "boosted-classifier":
    from sklearn.ensemble import HistGradientBoostingClassifier
    model = HistGradientBoostingClassifier(random_state=0)
else:
    from sklearn.ensemble import HistGradientBoostingRegressor
    model = HistGradientBoostingRegressor(random_state=0)
"""
HELDOUT = """
import heldout
report = heldout.audit(path, target="y", model=model)
assert not report.broken
report.save(page)
"""
SKORE = """
import pandas, skore
table = pandas.read_parquet(path)
report = skore.evaluate(model, table.drop(columns="y"), table["y"], splitter=0.2)
report.metrics.summarize().frame()
report.checks.summarize()
report.inspection.permutation_importance(seed=0).frame()
if kind in ("linear", "logistic"):
    report.inspection.coefficients().frame()
open(page, "w", encoding="utf-8").write(report._repr_html_())
"""
# What neither can do without.
BARE = """
import pandas
from sklearn.model_selection import train_test_split
train, test = train_test_split(pandas.read_parquet(path), test_size=0.2, random_state=0)
model.fit(train.drop(columns="y"), train["y"]).predict(test.drop(columns="y"))
"""


def write_table(path, rows, columns, kind):
    random = np.random.default_rng(0)
    x = random.normal(size=(columns, rows))
    y = np.linspace(2, 0.2, 10) @ x[:10] + np.sin(2 * x[0]) + 0.5 * x[1] * x[2] + random.normal(size=rows)
    if kind in CLASSIFIERS:
        y = (y > np.quantile(y, 0.8)).astype(np.int8)
    pl.DataFrame({**{f"x{at}": column for at, column in enumerate(x)}, "y": y}).write_parquet(path)


def peer_python(folder):
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "skore", "pandas", "pyarrow"], check=True)
    return python


def first_run(command):
    """Seconds, when no kernel has been compiled and matplotlib has not yet listed the fonts."""
    with (
        tempfile.TemporaryDirectory() as empty,
        patch.dict(os.environ, NUMBA_CACHE_DIR=empty, MPLCONFIGDIR=empty),
    ):
        return run(command)[0]


def cell(runs):
    seconds, megabytes = zip(*runs, strict=True)
    return f"{median(seconds):.1f} s, {max(megabytes):,.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="skore's environment")
    parser.add_argument("--rows", type=int, nargs="+", default=(10_000, 1_000_000))
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    sides = [(sys.executable, HELDOUT), (peer_python(options.peers), SKORE), (sys.executable, BARE)]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a side would compile its modules in every run
    print("| Table | Model | heldout | skore | Speed-up | The model alone | heldout's first run |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        path, page = Path(scratch, "table.parquet"), Path(scratch, "page.html")

        def commands(rows, kind):
            write_table(path, rows, options.columns, kind)
            return [[python, "-c", MODEL + script, path, kind, page] for python, script in sides]

        for kind in options.models:  # Once unmeasured, so that neither pays for compiling.
            for command in commands(10_000, kind):
                run(command)
        for rows in options.rows:
            for kind in options.models:
                each = commands(rows, kind)
                turns = [[run(command) for command in each] for _ in range(options.runs)]
                ours, theirs, bare = zip(*turns, strict=True)
                ratios = sorted(their[0] / our[0] for our, their, _ in turns)
                print(
                    f"| {rows:,} × {options.columns} | {kind} | {cell(ours)} | {cell(theirs)} "
                    f"| {median(ratios):.1f}× ({ratios[0]:.1f} to {ratios[-1]:.1f}) "
                    f"| {median(seconds for seconds, _ in bare):.1f} s | {first_run(each[0]):.1f} s |",
                    flush=True,
                )
