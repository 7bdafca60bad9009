"""Series with a planted truth, and audits of them that make only some measurements."""

import numpy as np
import pandas as pd
from helpers import audit, skipping

from heldout.tasks.regression.stages import STAGES

FORECAST = {"time": "day", "series": "shop", "horizon": 7}


def shops(series=6, steps=120, freq="D", season=7, seed=0):
    """Sales `y` of shops of very different sizes, with a season and a planned price. `p` is their true mean."""
    random = np.random.default_rng(seed)
    size = np.geomspace(20, 2000, series)[:, None]
    price = random.uniform(0.9, 1.1, (series, steps))
    mean = size * (1 + 0.4 * np.sin(np.arange(steps) * 2 * np.pi / season)) / price**2
    return pd.DataFrame(
        {
            "shop": np.repeat([f"shop {at}" for at in range(series)], steps),
            "day": np.tile(pd.date_range("2023-01-02", periods=steps, freq=freq), series),
            "price": price.ravel(),
            "y": (mean * (1 + 0.08 * random.normal(size=mean.shape))).ravel(),
            "p": mean.ravel(),
        }
    )


def backtest(frame, cutoffs=(-29, -22, -18, -8), horizon=7):
    """As Nixtla's cross-validation gives it. The third window overlaps the second."""
    days = np.sort(frame.day.unique())
    windows = [frame[frame.day.isin(days[at + 1 :][:horizon])].assign(cutoff=days[at]) for at in cutoffs]
    return pd.concat(windows, ignore_index=True)


def only(*fields):
    """The score and the baselines are always measured."""
    return skipping(*{stage.field for stage in STAGES} - {"metrics", "baselines", *fields})


def forecast(frame, *fields, **settings):
    with only(*fields):
        return audit(frame, **{**FORECAST, "prediction": "p", "split": "time", **settings})
