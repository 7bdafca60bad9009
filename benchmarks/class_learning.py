"""How often the rules on what a classifier learned raise an alarm: python -m benchmarks.class_learning [RUNS]

Classes are drawn from a logistic model, and the last fifth of the rows is the test. Runs cycle through the sizes,
the shares of the positive class and the built-in models.
"""

import sys
from collections import Counter
from itertools import product
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import expit

import heldout
from heldout.measure.stages import GOOD, confirmation_stage, learned_stages
from heldout.tasks.classification import stages
from heldout.tasks.classification.measure.drift import measure_drift
from heldout.tasks.classification.measure.slices import SLICES

TRUTH = {"a": "up", "b": "down", "c": "matters", "noise": "irrelevant"}
SETUPS = list(product((400, 1500, 5000), (0.0, -2.0, -4.0), ("linear", "boosting", "forest")))
SOUND = ("independent", "wandering in time", "new groups", "four classes")
FAULTS = ("share changed", "relation reversed", "wrong direction")
LEARNING = [
    *(stage for stage in GOOD if stage.field in ("metrics", "baselines")),
    *learned_stages(measure_drift),
    confirmation_stage(SLICES),
]


def case(kind, rows, level, seed):
    """A table, and the settings that it needs."""
    random = np.random.default_rng(seed)
    a, b, c, noise, wander = random.normal(size=(5, rows))
    is_test = np.arange(rows) >= 0.8 * rows
    columns = {"a": a, "b": b, "c": c, "like_a": a + random.normal(size=rows) / 2, "noise": noise}
    settings = {"split": "column:part", "expect": TRUTH}
    odds = a * (-1 if kind == "wrong direction" else 1) - 0.7 * b + 0.6 * c
    if kind == "wandering in time":
        odds += lfilter([0.3], [1, -0.95], wander)
        columns["day"], settings["time"] = np.arange(rows), "day"
    elif kind == "new groups":
        columns["shop"], settings["same"] = np.arange(rows) // 20, "shop"
        odds += wander[columns["shop"]]
    elif kind == "share changed":
        odds += 1.5 * is_test
    elif kind == "relation reversed":
        odds -= 2 * a * is_test
    target = np.where(random.random(rows) < expit(level + odds), "yes", "no")
    if kind == "four classes":
        target = np.char.add(target, np.where(random.random(rows) < expit(c), " high", " low"))
        settings["expect"] = {"c": "matters", "noise": "irrelevant"}
    else:
        settings["positive"] = "yes"
    return pl.DataFrame({**columns, "y": target, "part": np.where(is_test, "test", "train")}), settings


def alarms(kind, run):
    rows, level, model = SETUPS[run % len(SETUPS)]
    table, settings = case(kind, rows, level, run)
    report = heldout.audit(table, target="y", model=model, repeats=10, **settings)
    assert not report.broken
    return {finding.rule for finding in report.findings if finding.is_alarm and finding.question == "learned"}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2 * len(SETUPS)
    print("| Case | Runs with an alarm | By rule |\n|---|--:|---|")
    with patch.object(stages, "STAGES", LEARNING):
        for kind in (*SOUND, *FAULTS):
            found = [alarms(kind, run) for run in range(runs)]
            by_rule = Counter(rule for rules in found for rule in rules)
            print(f"| {kind} | {sum(map(bool, found))} of {runs} | {dict(by_rule)} |", flush=True)
