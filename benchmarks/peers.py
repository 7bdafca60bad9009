"""heldout's whole audit beside skore's checks, inspection and HTML, as whole processes.

python -m benchmarks.peers [--peers FOLDER] [--rows N ...]

skore is installed into an environment of its own. Both sides read the same Parquet file, split off the same fifth,
fit the same scikit-learn model, and write a page. Each keeps its defaults: heldout shuffles 30 times, skore 5.
For a classifier, the highest fifth of the target is the positive class.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="skore's environment")
    parser.add_argument("--rows", type=int, nargs="+", help="only these sizes, with 20 columns")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--alone", action="store_true", help="run heldout only")
    options = parser.parse_args()
    shapes = [(rows, 20) for rows in options.rows or (10_000, 100_000, 1_000_000)] + [(10_000, 500)] * (
        not options.rows
    )
    sides = [(sys.executable, HELDOUT)] + ([] if options.alone else [(peer_python(options.peers), SKORE)])
    print("| Table | Model | heldout | skore | Speed-up |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        path, page = Path(scratch, "table.parquet"), Path(scratch, "page.html")
        write_table(path, 1000, 20, "linear")
        for python, script in sides:  # Once unmeasured, so that neither pays for compiling its modules.
            run([python, "-c", MODEL + script, path, "linear", page])
        for rows, columns in shapes:
            for kind in options.models if columns == 20 else options.models[:1]:
                write_table(path, rows, columns, kind)
                results = [run([python, "-c", MODEL + script, path, kind, page]) for python, script in sides]
                cells = " | ".join(f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in results)
                print(
                    f"| {rows:,} × {columns} | {kind} | {cells} | {results[-1][0] / results[0][0]:.1f}× |",
                    flush=True,
                )
