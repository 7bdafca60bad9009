"""How often `heldout compare` promotes. Run: python -m benchmarks.promotion"""

from tests.simulated.promotion import autocorrelated, grouped, heavy_tailed, independent, promotions

if __name__ == "__main__":
    print("| Errors | Shared variance | True gain | Promoted |\n|---|--:|--:|--:|")
    cells = [(errors, 0.5, 0) for errors in (independent, heavy_tailed, grouped, autocorrelated)]
    for errors, shared, gain in [*cells, (independent, 0.5, 0.1), (independent, 0, 0.1)]:
        share = promotions(errors, gain, 300, shared)
        print(f"| {errors.__name__.replace('_', '-')} | {shared:.0%} | {gain:.0%} | {share:.1%} |")
