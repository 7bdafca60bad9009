"""What tracing costs a script in time and memory, before any analysis. Each run is a process of its own.

Run: python -m benchmarks.tracing [NAME ...]. Exits 1 if tracing adds more than 15% and 2 s, or if a search
of four times the fits takes a tenth more memory.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import run

START = """
import numpy as np, pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def made(rows, columns=20):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    return x, x[:, 0] + random.normal(size=rows)
"""
LOOP = """
x, test, y, actual = train_test_split(*made(20_000))
for alpha in range(FITS):
    scaled = x * (1 + alpha / 1e6)
    mean_squared_error(actual, Ridge(alpha).fit(scaled, y).predict(test))
"""
GRID = """
GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": range(FITS // 5)}).fit(*made(2_000))
"""
SCRIPTS = {
    "forest": """
x, test, y, actual = train_test_split(*made(3_000))
RandomForestRegressor(50).fit(x, y).score(test, actual)
""",
    "million_rows": """
x, y = made(1_000_000)
x, test, y, actual = train_test_split(pd.DataFrame(x), pd.Series(y))
scaler = StandardScaler()
model = HistGradientBoostingRegressor(max_iter=20).fit(scaler.fit_transform(x), y)
mean_squared_error(actual, model.predict(scaler.transform(test)))
""",
    "array_row_by_row": """
x, y = made(20_000)
model = Ridge().fit(x, y)
mean_squared_error(y, [model.predict([row])[0] for row in x])
""",
    "frame_row_by_row": """
x, y = made(2_000)
x = pd.DataFrame(x).add_prefix("x")
model = Ridge().fit(x, y)
mean_squared_error(y, [model.predict(x.iloc[[row]])[0] for row in range(len(x))])
""",
    "small_models": """
x, y = made(3_100, 5)
for at in range(3_000):
    model = Ridge().fit(x[at : at + 80], y[at : at + 80])
    mean_squared_error(y[at + 80 : at + 100], model.predict(x[at + 80 : at + 100]))
""",
    "loop_200": "FITS = 200" + LOOP,
    "loop_800": "FITS = 800" + LOOP,
    "grid_200": "FITS = 200" + GRID,
    "grid_800": "FITS = 800" + GRID,
}
TRACED = """
import sys
from heldout.tracing.running import run_script
log, _ = run_script(sys.argv[1])
assert log.events and not log.faults, log.faults
"""
ALLOWED_SHARE, ALLOWED_SECONDS, ALLOWED_GROWTH = 0.15, 2, 0.1


def main(names):
    is_slow, peaks = False, {}
    print(f"{'script':18}{'plain s':>9}{'traced s':>10}{'added':>7}{'plain MB':>10}{'traced MB':>11}")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or SCRIPTS:
            path = Path(folder, f"{name}.py")
            path.write_text(START + SCRIPTS[name])
            plain, plain_peak = run([sys.executable, path])
            traced, peaks[name] = run([sys.executable, "-c", TRACED, path])
            is_slow |= traced > plain * (1 + ALLOWED_SHARE) + ALLOWED_SECONDS
            added = traced / plain - 1
            print(
                f"{name:18}{plain:9.1f}{traced:10.1f}{added:7.0%}{plain_peak:10.0f}{peaks[name]:11.0f}",
                flush=True,
            )
    pairs = [(f"{search}_200", f"{search}_800") for search in ("loop", "grid")]
    grows = any(
        peaks[long] > peaks[short] * (1 + ALLOWED_GROWTH)
        for short, long in pairs
        if {short, long} <= set(peaks)
    )
    return int(is_slow or grows)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
