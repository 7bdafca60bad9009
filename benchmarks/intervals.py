"""How often the 95% intervals hold the true score. Run: python -m benchmarks.intervals [own]

With `own`, the metrics are given as functions, as a user gives them.
"""

import sys

from tests.simulated.intervals import autocorrelated, coverage, grouped, heavy_tailed, normal, own_coverage

if __name__ == "__main__":
    is_own = sys.argv[1:] == ["own"]
    names = ["RMSE", "MAE", *(["90th percentile of the miss", "Correlation"] if is_own else [])]
    print(f"| Errors | Test rows | {' | '.join(names)} |\n|---|--:|{'--:|' * len(names)}")
    cells = [(case, 400) for case in (normal, heavy_tailed, grouped, autocorrelated)]
    for case, rows in [*cells, (heavy_tailed, 85), (heavy_tailed, 20_000)]:
        found = (own_coverage if is_own else coverage)(case, rows, runs=1000)
        shares = " | ".join(f"{share:.1%}" for share in found.values())
        print(f"| {case.__name__.replace('_', '-')} | {rows:,} | {shares} |", flush=True)
