"""One small frame for the tests of users' models."""

import numpy as np
import pytest

from heldout.models import build_model
from heldout.schema.reading import Reading
from heldout.tables import read_table

NUMBERS = ["a", "b", "model year"]
ROWS = np.arange(120)


def sample():
    pd = pytest.importorskip("pandas")
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": random.normal(size=120).round(3),
            "b": random.normal(100, 20, 120).round(3),
            "model year": random.integers(70, 76, 120),
            "shop": random.choice(list("xyz"), 120),
            "note": [f"remark number {row}" for row in ROWS],
        }
    )
    signal = 3 * frame["a"] + frame["b"] / 10 + frame["model year"] + 6 * (frame["shop"] == "y")
    return frame, signal.to_numpy() + random.normal(size=120)


def booster(name, **settings):
    library, settings = pytest.importorskip(name), {"n_estimators": 8} | settings
    if name == "lightgbm":
        small = {"min_child_samples": 5, "min_data_per_group": 5, "random_state": 0}
        return library.LGBMRegressor(verbose=-1, n_jobs=1, **small | settings)
    if name == "xgboost":
        return library.XGBRegressor(enable_categorical=True, n_jobs=1, **settings)
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return library.CatBoostRegressor(**quiet, **{"learning_rate": 0.3} | settings)


def model_of(spec, data, reading=None, **permissions):
    table = read_table(data, reading or Reading())
    return build_model(spec, table, list(table.types), seed=0, **permissions)
