"""The noise floor against a planted noise of 1, and against planted probabilities of classes.

python -m benchmarks.floor [SEEDS]
"""

import sys

import numpy as np
import polars as pl
from scipy.special import softmax

import heldout
from benchmarks.stages import only_stages_of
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


def _line(x):
    return np.linspace(0.5, 3, len(x)) @ (x - 0.5)


# Each kind's number of columns, and its log odds: those of the second class, or a line for each of many.
CLASS_KINDS = {
    "logistic": (10, _line),
    "waves": KINDS["waves"],
    "Friedman": (10, lambda x: friedman(x) / 2 - 7),
    "steps": (6, lambda x: KINDS["steps"][1](x) / 2 - 2.5),
    "categories": (5, lambda x: KINDS["categories"][1](x) / 2 - 1),
    "crossed categories": (5, lambda x: 2.5 * np.sin(7 * np.floor(12 * x[0]) * (1 + np.floor(4 * x[1])))),
    "irrelevant columns": (40, lambda x: friedman(x) / 2 - 7),
    "4% positive": (10, lambda x: 0.4 * friedman(x) - 10.3),
    "nearly separable, straight": (10, lambda x: 8 * _line(x)),
    "nearly separable, curved": (10, lambda x: 3 * friedman(x) - 43),
    "4 classes, curved": (
        6,
        lambda x: [5 * x[0] - 2.5, 5 * x[1] - 2.5, 3 * np.sin(6 * x[2]), 8 * x[3] * (x[0] - 0.5)],
    ),
    "10 classes": (6, lambda x: 8 * np.sin(np.outer(np.arange(10) * 2.1, [1, 2, 3]) + 1) @ (x[:3] - 0.5)),
}


def _inputs(kind, x):
    columns = {f"x{index}": values for index, values in enumerate(x)}
    if "categories" in kind:
        columns |= {f"x{at}": [f"level {int(count * v)}" for v in x[at]] for at, count in enumerate((12, 4))}
    return columns


def make_table(kind, rows, seed):
    random, (width, signal) = np.random.default_rng(seed), KINDS[kind]
    x = random.random((width, rows))
    spread = np.sqrt(3) * x[0] if kind == "uneven noise" else 1
    return pl.DataFrame({**_inputs(kind, x), "y": signal(x) + spread * random.normal(size=rows)})


def floor_of(table):
    study = split_study(*load(table, NOTHING, Settings(target="y")), has_predictions=False)
    return measure_floor(with_model(study, "linear", may_import=False)[0])


def _chances(kind, rows, random):
    width, signal = CLASS_KINDS[kind]
    x = random.random((width, rows))
    odds = np.array(signal(x))
    return x, softmax(odds if odds.ndim == 2 else np.array([0 * odds, odds]), axis=0)


def best_brier(kind):
    """That of the true probabilities, on many new rows. Two classes are scored by one of them."""
    chances = _chances(kind, 200_000, np.random.default_rng(0))[1]
    return (chances * (1 - chances)).sum(axis=0).mean() / (2 if len(chances) == 2 else 1)


def class_floor(kind, rows, seed):
    random = np.random.default_rng([seed, *kind.encode()])
    x, chances = _chances(kind, rows, random)
    drawn = (random.random(rows) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
    table = pl.DataFrame({**_inputs(kind, x), "y": [f"class {each}" for each in drawn]})
    with only_stages_of(also=["floor"]):
        return heldout.audit(table, target="y").floor


def print_class_line(kind, seeds):
    truth, floors = best_brier(kind), [class_floor(kind, 5000, seed) for seed in seeds]
    counts = np.sum(
        [
            (
                f.is_bound,
                not f.is_bound and abs(f.brier / truth - 1) > 0.1,
                f.is_bound and f.brier < 0.9 * truth,
                f.brier_low <= truth <= f.brier_high,
            )
            for f in floors
        ],
        axis=0,
    )
    median = np.median([f.brier for f in floors]) / truth
    print(f"| {kind} | {truth:.3f} | {median:.2f} | {' | '.join(map(str, counts))} |", flush=True)


def print_classes(seeds):
    print(
        "| Data | Truth | Median floor over it | Bounds | Estimates 10% off | Bounds 10% under | Interval holds it |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for kind in CLASS_KINDS:
        print_class_line(kind, seeds)


def print_numbers(seeds):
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


if __name__ == "__main__":
    print_numbers(range(int(sys.argv[1]) if sys.argv[1:] else 20))
    print()
    print_classes(range(int(sys.argv[1]) if sys.argv[1:] else 8))
