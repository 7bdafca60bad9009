"""How often `heldout compare` promotes. Run: python -m benchmarks.promotion [classes [RUNS]]"""

import sys
from contextlib import suppress

import numpy as np
from scipy.special import expit

from heldout.measure.wrong.cost import MeanCost
from heldout.models.classes import Answers
from heldout.stats.intervals import Resampler
from heldout.stats.paired import cautious_difference
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import ByRow
from heldout.tasks.classification.metrics import metrics_for
from tests.simulated.promotion import autocorrelated, grouped, heavy_tailed, independent, promotions

# Test rows, by how much the log odds are lowered, and the challenger's noise.
CASES = {
    "200 rows": (200, 0, 1),
    "1,000 rows": (1000, 0, 1),
    "1,000 rows, 3% positive": (1000, 5, 1),
    "Better": (1000, 0, 0),
}
METRICS = metrics_for(None, Answers(), None)
MISS = 10  # false alarms


def numbers():
    print("| Errors | Shared variance | True gain | Promoted |\n|---|--:|--:|--:|")
    cells = [(errors, 0.5, 0) for errors in (independent, heavy_tailed, grouped, autocorrelated)]
    for errors, shared, gain in [*cells, (independent, 0.5, 0.1), (independent, 0, 0.1)]:
        share = promotions(errors, gain, 300, shared)
        print(f"| {errors.__name__.replace('_', '-')} | {shared:.0%} | {gain:.0%} | {share:.1%} |")


def wins(runs, rows, rarity, blur):
    """How often the paired interval favours the challenger. Each side sees the true log odds through its own noise."""
    by, won = ByRow(None, Resampler(np.arange(rows))), dict.fromkeys([*METRICS, "cost"], 0)
    for seed in range(runs):
        random = np.random.default_rng([5, seed])
        odds = 2 * random.normal(size=rows) - rarity
        sides = [expit(odds + noise * random.normal(size=rows)) for noise in (blur, 1)]
        actual = np.asarray(random.random(rows) < expit(odds), np.float64)
        for name, metric in METRICS.items():
            with suppress(UndefinedError):
                found = cautious_difference(*(metric.score(actual, side, by) for side in sides))
                won[name] += found.low > 0 if metric.higher_is_better else found.high < 0
        costs = (np.where(side >= 1 / (1 + MISS), 1 - actual, MISS * actual) for side in sides)
        won["cost"] += cautious_difference(*(MeanCost(by.tally(each)) for each in costs)).high < 0
    return {name: count / runs for name, count in won.items()}


def classes(runs=500):
    columns = [wins(runs, *case) for case in CASES.values()]
    print(f"| Decided by | {' | '.join(CASES)} |\n|---|{'--:|' * len(CASES)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.1%}' for column in columns)} |")


if __name__ == "__main__":
    classes(*map(int, sys.argv[2:])) if sys.argv[1:2] == ["classes"] else numbers()
