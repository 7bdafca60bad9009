"""How often the 95% intervals hold the true score. Run: python -m benchmarks.intervals [own | classes | paired]

With `own`, the metrics are given as functions, as a user gives them. `classes` is for classifiers, and `paired`
for the difference between two of them and the gain of one on the other.
"""

import sys

from tests.simulated.class_intervals import CASES, class_coverage
from tests.simulated.intervals import autocorrelated, coverage, grouped, heavy_tailed, normal, own_coverage

RUNS = 1000


def numbers(is_own):
    names = ["RMSE", "MAE", *(["90th percentile of the miss", "Correlation"] if is_own else [])]
    print(f"| Errors | Test rows | {' | '.join(names)} |\n|---|--:|{'--:|' * len(names)}")
    cells = [(case, 400) for case in (normal, heavy_tailed, grouped, autocorrelated)]
    for case, rows in [*cells, (heavy_tailed, 85), (heavy_tailed, 20_000)]:
        found = (own_coverage if is_own else coverage)(case, rows, runs=RUNS)
        shares = " | ".join(f"{share:.1%}" for share in found.values())
        print(f"| {case.__name__.replace('_', '-')} | {rows:,} | {shares} |", flush=True)


def classes(paired):
    for at, case in enumerate(CASES):
        found = class_coverage(case, RUNS, paired=paired)
        if at == 0:
            print(f"| Case | {' | '.join(found['value'])} |\n|---|{'--:|' * len(found['value'])}")
        for figure in ("difference", "gain") if paired else ("value",):
            shares = " | ".join(f"{100 * found[figure][name]:.1f}" for name in found["value"])
            print(f"| {case}{f': {figure}' * paired} | {shares} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] in (["classes"], ["paired"]):
        classes(paired=sys.argv[1] == "paired")
    else:
        numbers(is_own=sys.argv[1:] == ["own"])
