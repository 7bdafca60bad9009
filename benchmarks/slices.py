"""How often the slice search is right, and how long it takes.

python -m benchmarks.slices [RUNS [ROWS] | classes [RUNS [ROWS]] | speed]
"""

import sys
import time

import numpy as np
import polars as pl
from scipy.signal import lfilter

from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_column, with_verdict_metric
from heldout.measure.wrong.conditions import meets
from heldout.rules.wrong.weak_slice import weak_slice
from heldout.schema.audit import Measurements
from heldout.schema.settings import Settings
from heldout.tasks.regression.measure.error_growth import measure_error_growth
from heldout.tasks.regression.measure.slices import SLICES
from tests.simulated import class_slices

SHAPES = {"Two classes": {}, "A rare class": {"rarity": 4.0}, "Five classes": {"classes": 5}}
SOUND = [
    "normal",
    "t(3)",
    "skewed",
    "counts",
    "growing",
    "growing and skewed",
    "grouped",
    "autocorrelated",
    "shifted",
]
FAULTY = [
    "3x noise, level",
    "3x noise, range",
    "3x noise, main input",
    "3x noise, pair",
    "2x noise",
    "bias of 1 sd",
]


def make_study(case, rows, seed, width=8):
    """Predictions that know the true mean, and which rows were made weak."""
    random = np.random.default_rng(seed)
    x, errors = random.normal(size=(width, rows)), random.normal(size=rows)
    level, extra, settings = random.integers(10, size=rows), {}, {}
    if case == "grouped":
        group = np.arange(rows) // 20
        x[:4], level, errors = x[:4, group], level[group], errors + random.normal(size=rows)[group]
        extra, settings = {"group": group}, {"same": ["group"]}
    if case == "autocorrelated":
        x[:4], errors = (lfilter([0.19**0.5], [1, -0.9], series) for series in (x[:4], errors))
        extra, settings = {"day": np.arange(rows)}, {"time": "day"}
    mean = np.exp(1 + 0.6 * x[0] + 0.3 * x[1])
    planted = {
        "3x noise, range": x[2] > 1.28,
        "3x noise, main input": x[0] > 1.28,
        "3x noise, pair": (x[2] > 0.48) & (x[3] < -0.48),
    }.get(case, level == 3)
    skewed = random.lognormal(size=rows) - np.exp(0.5)
    errors = {
        "t(3)": random.standard_t(3, rows),
        "skewed": skewed,
        "counts": random.poisson(mean) - mean,
        "growing": mean * errors,
        "growing and skewed": mean * skewed,
        "shifted": errors + 2,
        "bias of 1 sd": errors + planted,
    }.get(case, errors * (1 + planted * (int(case[0]) - 1)) if "x noise" in case else errors)
    columns = {f"x{index}": values for index, values in enumerate(x)}
    frame = pl.DataFrame(
        {**columns, **extra, "level": np.array(list("abcdefghij"))[level], "p": mean, "y": mean + errors}
    )
    study = split_study(
        *load(frame, NOTHING, Settings(target="y", prediction="p", **settings)), has_predictions=True
    )
    return with_column(study, "p")[0], planted


def run(case, rows, seed):
    """Whether a slice was reported, whether it was the planted one, and whether the rule warned."""
    return judge(*make_study(case, rows, seed))


def judge(study, planted):
    slices = SLICES.measure(study)
    masks = [meets(found.conditions, study.table, study.scored.rows) for found in slices]
    outcomes = weak_slice.outcomes(
        Measurements.model_construct(settings=study.settings, slices=slices, **study.task.described(study)),
        weak_slice.threshold,
    )
    right = any((mask & planted).sum() > (mask | planted).sum() / 2 for mask in masks)
    return bool(slices), right, any(outcome.status == "warn" for outcome in outcomes)


def rates(runs=100, rows=1000):
    print("| Errors | Any slice | The planted slice | `warn` |\n|---|---|---|---|")
    for case in SOUND + FAULTY:
        some, right, warned = np.mean([run(case, rows, seed) for seed in range(runs)], axis=0)
        print(
            f"| {case} | {some:.1%} | {f'{right:.1%}' if case in FAULTY else ''} | {warned:.1%} |", flush=True
        )


def make_class_study(case, rows, seed, **shape):
    frame, settings, stated, planted = class_slices.make_case(case, rows, seed, **shape)
    stated = stated[:, 1] if stated.shape[1:] == (2,) else stated
    if stated.ndim == 1:
        frame, given = frame.with_columns(p0=stated), {"prediction": "p0"}
    else:
        frame = frame.with_columns(**{f"p{at}": column for at, column in enumerate(stated.T)})
        given = {"probability": {str(at): f"p{at}" for at in range(stated.shape[1])}}
    settings = Settings(target="y", task="classification", **given, **settings)
    study = split_study(*load(frame, NOTHING, settings), has_predictions=True)
    return with_verdict_metric(with_column(study, "p0")[0]), planted


def class_rates(runs=100, rows=1000):
    """A sound case counts any `warn`, and a faulty one a `warn` with the planted slice."""
    print(f"| Predictions | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
    for case in class_slices.SOUND + class_slices.FAULTY:
        cells = []
        for shape in SHAPES.values():
            _, right, warned = np.array(
                [judge(*make_class_study(case, rows, seed, **shape)) for seed in range(runs)]
            ).T
            cells.append(f"{np.mean(warned & (right | (case in class_slices.SOUND))):.0%}")
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


def speed():
    for rows, width in [(2_000, 19), (2_000, 499), (1_000_000, 19)]:
        for case in ["normal", "3x noise, main input"]:
            study, _ = make_study(case, rows, 0, width)
            _ = study.scored
            start = time.process_time()
            measure_error_growth(study), SLICES.measure(study)
            print(f"{rows:>9,} test rows x {width + 1:<4}{case:<22}{time.process_time() - start:.2f} s")


if __name__ == "__main__":
    if sys.argv[1:2] == ["classes"]:
        class_rates(*map(int, sys.argv[2:]))
    else:
        speed() if sys.argv[1:] == ["speed"] else rates(*map(int, sys.argv[1:]))
