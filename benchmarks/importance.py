"""Permutation importance beside scikit-learn's: python -m benchmarks.importance --help"""

import argparse
import time
import tracemalloc
from functools import partial
from unittest import mock

import joblib
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import inspection
from sklearn.base import is_classifier
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from heldout import permutation_importance
from heldout.importance.ensembles import ensemble
from heldout.importance.shuffles import Shuffles

COLUMNS, TRAINING_ROWS = 20, 5_000
# Models have their default size, except that the three slowest to predict have fewer trees.
# Each model, and the rows that it is scored on. Each of scikit-learn's processes has one core.
CASES = {
    "linear": (LinearRegression(), 200_000),
    "histogram": (HistGradientBoostingRegressor(max_iter=50, random_state=0), 20_000),
    "boosting": (GradientBoostingRegressor(random_state=0), 20_000),
    "forest": (RandomForestRegressor(30, random_state=0), 20_000),
    "lightgbm": (LGBMRegressor(n_estimators=50, n_jobs=1, verbose=-1), 20_000),
    "xgboost": (XGBRegressor(n_jobs=1), 20_000),
    "black-box": (MLPRegressor(learning_rate_init=0.01, tol=0.1, random_state=0), 20_000),
    "logistic": (LogisticRegression(), 200_000),
    "histogram-classes": (HistGradientBoostingClassifier(max_iter=50, random_state=0), 20_000),
    "boosting-classes": (GradientBoostingClassifier(random_state=0), 20_000),
    "forest-classes": (RandomForestClassifier(30, random_state=0), 20_000),
    "lightgbm-classes": (LGBMClassifier(n_estimators=50, n_jobs=1, verbose=-1), 20_000),
    "xgboost-classes": (XGBClassifier(n_jobs=1), 20_000),
}


def make_table(rows, seed, classes=None):
    """Friedman's function of five columns, and a little of each of the rest. Classes are equal cuts of it."""
    random = np.random.default_rng(seed)
    table = random.random((rows, COLUMNS))
    x = table.T
    signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    target = signal + x[5:].sum(axis=0) / 2 + random.normal(size=rows)
    return table, target.argsort().argsort() * classes // rows if classes else target


def classes_for(model, options):
    return options.classes if is_classifier(model) else None


def timed(job, options):
    clock = time.process_time if options.cpu else time.perf_counter
    start = clock()
    result = job()
    return clock() - start, result


def typical(job, options):
    """The first run warms the kernel. A short run is at the mercy of noise, so it gets the median of five."""
    job()
    seconds, result = timed(job, options)
    others = [timed(job, options)[0] for _ in range(4 if seconds < 1 else 0)]
    return np.median([seconds, *others]), result


def race(model, rows, options):
    table, target = make_table(options.rows or rows, 1, classes_for(model, options))
    settings = {"n_repeats": options.repeats, "n_jobs": options.cores, "scoring": options.scoring}
    given = model, table, target
    job = partial(permutation_importance, *given, random_state=0, **settings)
    ours, found = typical(job, options)
    if options.kernels:
        with mock.patch.object(ensemble, "may_fit", return_value=False):
            walking, _ = typical(job, options)
        return f"{ours:.2f} s | {walking:.2f} s | {walking / ours:.1f}×"
    shuffles = Shuffles(len(table), options.repeats, np.random.RandomState(0))
    shuffling, _ = typical(lambda: list(shuffles.blocks()), options)
    head = f"{len(table):,} | {found.path}"
    if options.alone:
        return f"{head} | | {ours:.2f} s | {shuffling:.2f} s | |"
    inspection.permutation_importance(model, table[:50], target[:50], n_jobs=options.cores)
    peer = partial(inspection.permutation_importance, *given, random_state=0, **settings)
    turns = []
    for _ in range(options.runs):  # by turns, so that a slow spell of the machine falls on both
        theirs, expected = timed(peer, options)
        turns.append((theirs, typical(job, options)[0]))
    theirs, ours = np.median(turns, axis=0)
    ratios = [their / our for their, our in turns]
    gap = np.abs(found.importances - expected.importances).max()
    return (
        f"{head} | {theirs:.1f} s | {ours:.2f} s | {shuffling:.2f} s "
        f"| {np.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f}) | {gap:.0e}"
    )


def extra_memory(model, options):
    """What Python and NumPy allocate, in one process."""
    table, target = make_table(1_000_000, 1, classes_for(model, options))
    permutation_importance(model, table[:50_000], target[:50_000])  # imports and compiles
    tracemalloc.start()
    found = permutation_importance(model, table, target, n_repeats=options.repeats, random_state=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{found.path} | {peak / 1e6:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--cores", type=int, default=joblib.cpu_count(), help="`n_jobs` for both sides")
    parser.add_argument("--repeats", type=int, default=30)
    parser.add_argument("--runs", type=int, default=3, help="turns that each side takes")
    parser.add_argument("--rows", type=int, help="in place of each case's own")
    parser.add_argument("--classes", type=int, default=2, help="for the classifiers")
    parser.add_argument("--scoring", help="by default R², or accuracy")
    parser.add_argument("--alone", action="store_true", help="leave out scikit-learn's side")
    parser.add_argument("--cpu", action="store_true", help="CPU time on one core, for a busy machine")
    parser.add_argument(
        "--kernels", action="store_true", help="with and without the kernel for small trees instead"
    )
    parser.add_argument(
        "--memory", action="store_true", help="measure extra memory at a million rows instead"
    )
    options = parser.parse_args()
    options.cores = 1 if options.cpu else options.cores
    heads = [
        "Model",
        "Rows",
        "Path",
        "scikit-learn",
        "heldout",
        "Shuffles alone",
        "Speed-up",
        "Largest difference",
    ]
    heads = ["Model", "With the look-up", "Walking only", "Gain"] if options.kernels else heads
    heads = ["Model", "Path", "Extra memory"] if options.memory else heads
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    with threadpool_limits(options.cores):
        for name in options.cases or CASES:
            model, rows = CASES[name]
            model.fit(*make_table(TRAINING_ROWS, 0, classes_for(model, options)))
            cells = extra_memory(model, options) if options.memory else race(model, rows, options)
            print(f"| {type(model).__name__} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
