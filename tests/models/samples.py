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


def model_of(spec, data, reading=None, **permissions):
    table = read_table(data, reading or Reading())
    return build_model(spec, table, list(table.types), seed=0, **permissions)
