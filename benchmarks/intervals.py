"""How often the 95% intervals hold the true RMSE and MAE. Run: python -m benchmarks.intervals"""

from tests.simulated.intervals import autocorrelated, coverage, grouped, heavy_tailed, normal

if __name__ == "__main__":
    print("| Errors | Test rows | RMSE | MAE |\n|---|--:|--:|--:|")
    cells = [(case, 400) for case in (normal, heavy_tailed, grouped, autocorrelated)]
    for case, rows in [*cells, (heavy_tailed, 85), (heavy_tailed, 20_000)]:
        found = coverage(case, rows, runs=1000)
        print(f"| {case.__name__.replace('_', '-')} | {rows:,} | {found['rmse']:.1%} | {found['mae']:.1%} |")
