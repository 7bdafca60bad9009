"""How often `heldout compare` promotes. Run: python -m benchmarks.promotion [classes [RUNS]]"""

import sys

from tests.simulated.promotion import (
    autocorrelated,
    class_promotions,
    grouped,
    heavy_tailed,
    independent,
    promotions,
)

BY_COST = {"decide_by": "cost", "miss_cost": 10, "false_alarm_cost": 1, "cutoff": 1 / 11}
DECIDERS = {
    name: {"metric": name} for name in ("brier", "log_loss", "auc", "average_precision", "accuracy", "f1")
}


def numbers():
    print("| Errors | Shared variance | True gain | Promoted |\n|---|--:|--:|--:|")
    cells = [(errors, 0.5, 0) for errors in (independent, heavy_tailed, grouped, autocorrelated)]
    for errors, shared, gain in [*cells, (independent, 0.5, 0.1), (independent, 0, 0.1)]:
        share = promotions(errors, gain, 300, shared)
        print(f"| {errors.__name__.replace('_', '-')} | {shared:.0%} | {gain:.0%} | {share:.1%} |")


def classes(runs=200):
    print("| Decided by | No better | No better, 3% positive | Better |\n|---|--:|--:|--:|")
    for name, settings in (DECIDERS | {"cost": BY_COST}).items():
        shares = (class_promotions(runs, **case, **settings) for case in ({}, {"rarity": 5}, {"gain": 1}))
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    classes(*map(int, sys.argv[2:])) if sys.argv[1:2] == ["classes"] else numbers()
