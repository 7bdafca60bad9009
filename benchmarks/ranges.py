"""How often ranges and quantiles raise an alarm, on 1,000 simulated test rows.

Run: python -m benchmarks.ranges [RUNS]
"""

import sys

import numpy as np
import polars as pl
from scipy import stats

import heldout

ROWS = 1000


def table(noise, seed):
    """Rows, their settings, and a function that gives each row's true quantile."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(ROWS, 3))
    columns = {f"x{at}": x[:, at] for at in range(3)} | {"region": random.choice(list("abcdef"), ROWS)}
    middle, settings = 20 + x @ [3, -2, 0], {}
    truth = {
        "growing": stats.norm(middle, np.exp(x[:, 0] / 2)),
        "skewed": stats.lognorm(1, middle),
        "counts": stats.poisson(np.exp(x[:, 0])),
    }.get(noise, stats.norm(middle))
    y = truth.rvs(random_state=random)
    if noise == "lingering":
        shocks = y - middle
        for row in range(1, ROWS):
            shocks[row] = 0.8 * shocks[row - 1] + 0.6 * shocks[row]
        y, settings = middle + shocks, {"time": "day"}
        columns["day"] = np.arange(ROWS)
    return pl.DataFrame(columns | {"y": y.astype(float)}), settings, truth.ppf


def alarms(rule, frame, **settings):
    report = heldout.audit(frame, target="y", prediction="p", **settings)
    return next(finding.is_alarm for finding in report.findings if finding.rule == rule)


def ranges(noise, covers, seed):
    frame, settings, at = table(noise, seed)
    frame = frame.with_columns(p=at(0.5), low=at(0.5 - covers / 2), high=at(0.5 + covers / 2))
    return alarms("missed-coverage", frame, lower="low", upper="high", level=0.9, **settings)


def quantile(noise, covers, seed):
    frame, settings, at = table(noise, seed)
    return alarms("biased-errors", frame.with_columns(p=at(covers)), quantile=0.9, **settings)


def main(runs=200):
    print(
        "| Noise | True 90% ranges | They cover 80% | True 90% quantile | It is the 80% one |\n|---|---|---|---|---|"
    )
    for noise in ("normal", "growing", "skewed", "lingering", "counts"):
        counts = (
            sum(trial(noise, covers, seed) for seed in range(runs))
            for trial in (ranges, quantile)
            for covers in (0.9, 0.8)
        )
        print(f"| {noise} | {' | '.join(f'{count / runs:.1%}' for count in counts)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
