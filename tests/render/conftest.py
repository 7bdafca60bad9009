import numpy as np
import polars as pl
import pytest
from helpers import AWKWARD, audit, linear_table

import heldout


@pytest.fixture(scope="session")
def cars_report():
    cost = {"cost": "12000/predicted - 12000/actual", "cost_unit": "gallons", "volume": 100}
    study = {
        "time": "model year",
        "test_from": 80,
        "same": ["car name", "displacement"],
        "expect": {"weight": "up"},
    }
    return audit(heldout.datasets.cars(), target="mpg", unit="mpg", **study, **cost)


@pytest.fixture(scope="session")
def awkward_report():
    """Markup and other awkward text in the target, the inputs, their values and the unit."""
    level = pl.Series(AWKWARD).gather(np.arange(600) % len(AWKWARD))
    table = linear_table(600).with_columns(level=level, y=pl.col("y") + 9 * (level == AWKWARD[0]).cast(int))
    table = table.with_columns(
        [(pl.col("y") / 4 + pl.col("c").shuffle(at) * 3).alias(f"{name}.") for at, name in enumerate(AWKWARD)]
    )
    return audit(table.drop("c").rename({"y": AWKWARD[1]}), target=AWKWARD[1], unit="$<u>", slice="level")
